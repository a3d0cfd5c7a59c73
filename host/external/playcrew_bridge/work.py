"""One piece of work, in a job or in a session: open, edit, run a script, save."""

import contextlib
import io
import json
import linecache
import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

from . import files

Json = dict[str, Any]

SCRIPT = "<script>"
MAX_OUTPUT = 4000
MAX_RESULT = 4 << 20
MAX_NAMES = 100


class Refusal(Exception):
    """Its message is all that there is to say."""


class Tail(io.StringIO):
    """Keeps only the end of what is printed."""

    text = ""

    def write(self, more: str) -> int:
        self.text = (self.text + more)[-MAX_OUTPUT:]
        return len(more)


def attempt(action: Callable[[Tail], Json]) -> Json:
    output = Tail()
    try:
        answer = action(output)
    except BaseException as error:
        answer = {"error": explain(error), "is_denied": is_denial(error)}
    # A file's name may hold bytes that are not text.
    answer["output"] = output.text.strip().encode(errors="replace").decode()
    return answer


def is_denial(error: BaseException) -> bool:
    return isinstance(error, PermissionError) or "Permission denied" in str(error)


def explain(error: BaseException) -> str:
    """With the script's own lines, and none of ours or Blender's."""
    frames = [it for it in traceback.extract_tb(error.__traceback__) if it.filename == SCRIPT]
    if frames or isinstance(error, SyntaxError):
        lines = traceback.format_list(frames[-5:]) + traceback.format_exception_only(error)
        text = "the script failed:\n" + "".join(lines).rstrip()
    else:
        # An operator puts its whole traceback in the message.
        causes = re.findall(r"^\w*(?:Error|Exception): (.+)", str(error), re.MULTILINE)
        text = causes[-1] if causes else str(error) or type(error).__name__
    return text.encode(errors="replace").decode()


def perform(work: Json, scratch: str, output: Tail) -> Json:
    for step, action in (("open", files.open_file), ("add", files.add)):
        if work[step]:
            try:
                action(Path(work[step]))
            except Exception as error:
                raise Refusal(f"Blender cannot read {Path(work[step]).name}: {explain(error)}") from error
    edit(work["decimate"], work["scale"], work["origin"])
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        result = run(work["script"], work["args"]) if work["script"] is not None else None
    if work["save"]:
        save(work, Path(scratch, "made", work["save"]))
    return {"result": result, "scene": describe()}


def run(source: str, args: Json | None) -> Any:
    linecache.cache[SCRIPT] = (len(source), None, source.splitlines(keepends=True), SCRIPT)
    names = {"__name__": "__main__", "bpy": bpy, "args": args or {}}
    try:
        exec(compile(source, SCRIPT, "exec"), names)
    except SystemExit as leaving:
        if leaving.code:
            raise
    try:
        text = json.dumps(names.get("result"), default=plain, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise Refusal(f"the script ran, but its `result` is not JSON: {error}") from error
    if len(text) > MAX_RESULT:
        raise Refusal("the script ran, but its `result` is over 4 MiB")
    return json.loads(text)


def plain(value: Any) -> Any:
    """A vector becomes a list, and an object its name."""
    return value.name if isinstance(value, bpy.types.ID) else list(value)


def meshes() -> list[Any]:
    return [it for it in bpy.context.scene.objects if it.type == "MESH"]


def move_all(by: Any) -> None:
    for root in (it for it in bpy.context.scene.objects if it.parent is None):
        root.matrix_world = by @ root.matrix_world
    bpy.context.view_layer.update()


def edit(decimate: float | None, scale: float | None, origin: str | None) -> None:
    for each in meshes() if decimate else []:
        # glTF splits vertices at every seam, and thinning those would tear holes.
        each.modifiers.new("Weld", "WELD").merge_threshold = 1e-6 * max(each.dimensions)
        each.modifiers.new("Decimate", "DECIMATE").ratio = decimate
    bpy.context.view_layer.update()
    if scale:
        move_all(Matrix.Scale(scale, 4))
    if origin and meshes():
        corners = [it.matrix_world @ Vector(corner) for it in meshes() for corner in it.bound_box]
        low, high = (Vector([end(axis) for axis in zip(*corners, strict=True)]) for end in (min, max))
        point = (low + high) / 2
        point.z = low.z if origin == "bottom" else point.z
        move_all(Matrix.Translation(-point))


def named(what: str, name: str, among: Any) -> Any:
    if name not in among:
        raise Refusal(f"there is no {what} `{name}`; there are: {', '.join(among.keys()[:MAX_NAMES])}")
    return among[name]


def save(work: Json, path: Path) -> None:
    layer = bpy.context.view_layer
    layer.update()
    before = list(layer.objects.selected)
    chosen = [named("object", name, layer.objects) for name in work["objects"]]
    if work["collection"]:
        chosen += named("collection", work["collection"], bpy.data.collections).all_objects
    if work["selection"] and not chosen:
        chosen = before
    is_partial = bool(work["objects"] or work["collection"] or work["selection"])
    if not (chosen if is_partial else bpy.context.scene.objects):
        raise Refusal(
            "nothing is selected" if is_partial else "the scene is empty, so there is nothing to save"
        )
    try:
        if is_partial:
            select(set(chosen).union(*(it.children_recursive for it in chosen)))
        files.save(path, is_partial)
    finally:
        select(set(before))


def select(chosen: set[Any]) -> None:
    for each in bpy.context.view_layer.objects:
        each.select_set(each in chosen)


def describe() -> Json:
    objects = bpy.context.scene.objects
    return {
        "version": bpy.app.version_string,
        "file": bpy.data.filepath,
        "object_count": len(objects),
        "objects": objects.keys()[:MAX_NAMES],
        "selected": [it.name for it in bpy.context.view_layer.objects.selected if it][:MAX_NAMES],
    }
