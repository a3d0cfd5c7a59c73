"""Makes a remedy's edits to the open scene. An edit is in world space, in metres, with Y up."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import bmesh
import bpy
from mathutils import Matrix, Vector

from .work import Json, Refusal

# The importer reads no role from the name of an object with this custom property.
ADDED_BOX = "playcrew_box"
# The scene's custom property that says when `playcrew fix` last edited each object.
WRITTEN = "playcrew_written"
MAX_NAME_BYTES = 63
# An import puts the script of a solid thing on an entity whose name ends so.
SENSOR = " sensor"


def direction(ours: list[float]) -> Any:
    x, y, z = ours
    return Vector((x, -z, y))


def point(ours: list[float], axes: Json) -> Any:
    """The units of another editor say nothing of those that its export has in Blender."""
    return direction(ours) * (axes["units_per_metre"] if axes["system"] == "z_up" else 1)


def shortened(name: str) -> str:
    return name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")


def editable(name: str) -> Any:
    found = bpy.context.view_layer.objects.get(name)
    if found is None:
        raise Refusal(f"{name} is not an object of this scene")
    if found.library:
        raise Refusal(f"{name} is linked from {found.library.filepath}")
    instanced = {it.instance_collection for it in bpy.context.view_layer.objects} - {None}
    if any(found in it.all_objects.values() for it in instanced):
        raise Refusal(f"{name} is in a collection that has instances, which would all change")
    return found


def is_animated(each: Any) -> bool:
    """Keyframes override a location and a scale, but not their deltas."""
    data = each.animation_data
    return bool(data and (data.action or data.nla_tracks or data.drivers))


def parent_space(each: Any) -> Any:
    """Blender does not work out `matrix_world` for what is disabled in viewports."""
    if each.parent is None:
        return Matrix.Identity(4)
    return parent_space(each.parent) @ each.parent.matrix_basis @ each.matrix_parent_inverse


def move(each: Any, by: Any) -> None:
    own = parent_space(each).to_3x3().inverted_safe() @ by
    if is_animated(each):
        each.delta_location += own
    else:
        each.location += own


def stretch(each: Any, toward: Any, anchor: Any, factor: float) -> None:
    """It scales the object and not its mesh, which other objects may share."""
    world = parent_space(each) @ each.matrix_basis
    ways = [it.normalized() for it in world.to_3x3().col]
    axis = max(range(3), key=lambda it: abs(ways[it].dot(toward)))
    (each.delta_scale if is_animated(each) else each.scale)[axis] *= factor
    move(each, ways[axis] * (world.translation - anchor).dot(ways[axis]) * (factor - 1))


def add_box(name: str, centre: Any, size: Any, yaw: float) -> None:
    mesh, cube = bpy.data.meshes.new(name), bmesh.new()
    bmesh.ops.create_cube(cube, size=1)
    cube.to_mesh(mesh)
    cube.free()
    made = bpy.data.objects.new(name, mesh)
    made.location, made.scale = centre, [abs(it) for it in size]
    made.rotation_euler.z = math.radians(yaw)
    made[ADDED_BOX] = made["solid"] = 1
    bpy.context.scene.collection.objects.link(made)


def set_param(each: Any, param: str, to: float) -> None:
    """An import reads a property's name in any case."""
    known = (it for it in each.keys() if it.lower() == param.lower())  # noqa: SIM118
    name = next(known, param)
    # A property that was a whole number would otherwise stay one.
    each.pop(name, None)
    each[name] = float(to)


def prepare(edit: Json, axes: Json) -> Callable[[], None]:
    """Returns what makes the edit, so that a remedy is refused before any of it is made."""
    name = edit["entity"]
    if edit["do"] == "add":
        name = shortened(name)
        if name in bpy.data.objects:
            raise Refusal(f"there is already an object named {name}")
        return partial(add_box, name, point(edit["position"], axes), point(edit["size"], axes), edit["yaw"])
    if edit["do"] == "set":
        owner = editable(name if name in bpy.data.objects else name.removesuffix(SENSOR))
        return partial(set_param, owner, edit["param"], edit["to"])
    if edit["do"] == "move":
        return partial(move, editable(name), point(edit["by"], axes))
    if edit["do"] == "stretch":
        toward, anchor = direction(edit["toward"]), point(edit["anchor"], axes)
        return partial(stretch, editable(name), toward, anchor, edit["factor"])
    raise Refusal(f"this add-on cannot `{edit['do']}`; install it again with `dcc_install_addon`")


def write_back(edits: list[Json], axes: Json) -> dict[str, str]:
    """Makes each edit that can be made, and says by name why the others cannot."""
    refusals, scene = {}, bpy.context.scene
    written = dict(scene.get(WRITTEN, {}))
    for edit in edits:
        try:
            prepare(edit, axes)()
            written[shortened(edit["entity"])] = time.time()
        except Refusal as refusal:
            refusals[edit["entity"]] = str(refusal)
    scene[WRITTEN] = written
    return refusals
