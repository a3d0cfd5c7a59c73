"""Makes a Blender scene export as its designer sees it, and puts it back afterwards."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy

# The importer takes an object with this custom property to be hidden.
HIDDEN = "playcrew_hidden"
# A collection such as `Hazards` gives its objects a role, and the export has no collections.
COLLECTION = "playcrew_collection"


def cutters() -> set[Any]:
    """The objects that Boolean modifiers cut with."""
    found = set()
    for each in bpy.context.scene.objects:
        for modifier in (it for it in each.modifiers if it.type == "BOOLEAN"):
            is_one = modifier.operand_type == "OBJECT"
            found |= {modifier.object} if is_one else set(getattr(modifier.collection, "all_objects", []))
    return found


def layers(layer: Any) -> Iterator[Any]:
    yield layer
    for child in layer.children:
        yield from layers(child)


def rendered(layer: Any) -> set[Any]:
    """The objects that are in at least one collection that is rendered."""
    if layer.collection.hide_render:
        return set()
    return set(layer.collection.objects).union(*(rendered(it) for it in layer.children))


def hidden() -> list[Any]:
    """A cutter that is drawn as a wire is as good as hidden."""
    in_renders, cutting = rendered(bpy.context.view_layer.layer_collection), cutters()
    return [
        it
        for it in bpy.context.view_layer.objects
        if it.hide_render
        or it not in in_renders
        or not it.visible_get()
        or (it in cutting and it.display_type in ("WIRE", "BOUNDS"))
    ]


def mark_hidden(undo: contextlib.ExitStack) -> None:
    """Blender works out neither the place nor the modifiers of what is disabled in viewports."""
    for each in hidden():
        each[HIDDEN] = True
        undo.callback(each.pop, HIDDEN)
    collections = [it.collection for it in layers(bpy.context.view_layer.layer_collection)]
    for each in [it for it in (*bpy.context.scene.objects, *collections) if it.hide_viewport]:
        each.hide_viewport = False
        undo.callback(setattr, each, "hide_viewport", True)


def mark_collections(undo: contextlib.ExitStack) -> None:
    """An object in nested collections is marked with the innermost."""
    nested = [it.collection for it in layers(bpy.context.view_layer.layer_collection)][1:]
    homes = {each: it for it in nested for each in it.objects}
    for each, collection in homes.items():
        if homes.get(each.parent) != collection:
            each[COLLECTION] = collection.name
            undo.callback(each.pop, COLLECTION)


def size_empties(undo: contextlib.ExitStack) -> None:
    """An empty that is drawn as a box or a ball stands for that volume, and the export has only its scale."""
    for each in bpy.context.scene.objects:
        is_a_volume = each.type == "EMPTY" and each.empty_display_type in ("CUBE", "SPHERE")
        if is_a_volume and not each.children and not each.instance_collection:
            undo.callback(setattr, each, "scale", each.scale.copy())
            each.scale *= each.empty_display_size


def add_waypoints(undo: contextlib.ExitStack) -> None:
    """The exporter leaves out the line of a curve, so a curve that is a path gets waypoints as children."""
    objects = list(bpy.context.scene.objects)
    stated = [it.get(key) for it in objects for key in ("path", "waypoints", "target")]
    named = {getattr(it, "name", str(it)) for it in stated}
    for curve in (it for it in objects if it.type == "CURVE" and not it.children):
        mesh = curve.to_mesh()
        is_a_path = mesh and not mesh.polygons and (curve.name in named or "path" in curve.name.lower())
        points = [it.co.copy() for it in mesh.vertices] if is_a_path else []
        curve.to_mesh_clear()
        if any(it.use_cyclic_u for it in curve.data.splines):
            points += points[:1]
        for point in points:
            made = bpy.data.objects.new("Waypoint", None)
            undo.callback(bpy.data.objects.remove, made)
            bpy.context.scene.collection.objects.link(made)
            made.parent, made.location = curve, point


def has_geometry_nodes(each: Any) -> bool:
    return any(it.type == "NODES" for it in each.modifiers)


def add_instances(undo: contextlib.ExitStack) -> None:
    """The exporter leaves out the instances that Geometry Nodes make, so each becomes an object."""
    meshes: dict[int, Any] = {}
    found = []
    for it in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = it.parent.original if it.is_instance else None
        if owner and has_geometry_nodes(owner) and it.object.type == "MESH":
            key = it.object.data.as_pointer()
            if key not in meshes:
                meshes[key] = it.object.data.copy()
                undo.callback(bpy.data.meshes.remove, meshes[key])
            found.append((owner, it.object.original, meshes[key], it.matrix_world.copy()))
    for owner, source, mesh, matrix in found:
        made = bpy.data.objects.new(source.name, mesh)
        undo.callback(bpy.data.objects.remove, made)
        bpy.context.scene.collection.objects.link(made)
        made.parent, made.matrix_local = owner, owner.matrix_world.inverted_safe() @ matrix
        # A kit's pieces are usually hidden, and their instances are not.
        for name in (it for it in source.keys() if it not in (HIDDEN, COLLECTION)):  # noqa: SIM118
            made[name] = source[name]
        if HIDDEN in owner:
            made[HIDDEN] = True
        made.select_set(owner.select_get())


def drop_excluded(undo: contextlib.ExitStack) -> None:
    """An unticked collection is a draft or a kit's source, and the glTF exporter would take it."""
    everything = layers(bpy.context.view_layer.layer_collection)
    pairs = [
        (it.collection, child.collection)
        for it in everything
        for child in it.children
        if child.exclude and not it.exclude
    ]
    for parent, collection in pairs:
        parent.children.unlink(collection)
        undo.callback(link_excluded, parent, collection)


def link_excluded(parent: Any, collection: Any) -> None:
    parent.children.link(collection)
    for layer in layers(bpy.context.view_layer.layer_collection):
        if layer.collection == parent:
            layer.children[collection.name].exclude = True


@contextlib.contextmanager
def as_seen(is_for_gltf: bool, only_selected: bool) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        if not only_selected:
            drop_excluded(undo)
            bpy.context.view_layer.update()
        if is_for_gltf and not only_selected:
            mark_hidden(undo)
            mark_collections(undo)
            size_empties(undo)
            add_waypoints(undo)
        add_instances(undo)
        yield
