"""Where a Blender that Playcrew starts begins."""

import json
import os
import shutil
import socket
from pathlib import Path

import bpy

from . import bridge, edits, files, work


def main(scratch: str) -> None:
    order = json.loads(Path(scratch, "order.json").read_bytes())
    if order["do"] == "install":
        answer = work.attempt(lambda _: install(order["address_file"]))
    else:
        files.clear()
        # Saving over a file would leave a .blend1 beside it.
        bpy.context.preferences.filepaths.save_version = 0
        # Neither is needed, and both draw in the window while work is under way.
        bpy.context.preferences.filepaths.file_preview_type = "NONE"
        bpy.context.preferences.view.show_splash = False
        if order["do"] == "serve":
            return serve(order["open"], Path(scratch, "bridge.json"))
        if order["do"] == "edit":
            answer = work.attempt(lambda _: edit_copy(order, Path(scratch, "made", "copy.blend")))
        else:
            answer = work.attempt(lambda output: work.perform(order["work"], scratch, output))
    Path(scratch, "answer.json").write_text(json.dumps(answer))


def edit_copy(order: work.Json, copy: Path) -> work.Json:
    """The copy goes beside the original, so it keeps the designer's layout and links as they are."""
    bpy.ops.wm.open_mainfile(filepath=order["open"], load_ui=True, use_scripts=False)
    is_from_later_blender = tuple(bpy.data.version[:2]) > tuple(bpy.app.version[:2])
    refusals = edits.write_back(order["edits"], order["axes"])
    copy.parent.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, relative_remap=False)
    return {"result": {"refusals": refusals, "is_from_later_blender": is_from_later_blender}}


def serve(first_file: str | None, address_file: Path) -> None:
    if first_file:
        files.open_file(Path(first_file))
    # A confined Blender can open no socket, so it is given one as its standard input.
    opened = bridge.Bridge(address_file, take_listener() if os.name == "posix" else None)
    if bpy.app.background:
        opened.serve_until_closed()
    else:
        opened.serve_between_frames()


def take_listener() -> socket.socket:
    listener = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return listener


def install(address_file: str) -> work.Json:
    package = Path(__file__).parent
    home = Path(bpy.utils.user_resource("SCRIPTS", path="addons", create=True), package.name)
    shutil.copytree(package, home, dirs_exist_ok=True)
    (home / "settings.json").write_text(json.dumps({"address_file": address_file}))
    addons = bpy.context.preferences.addons
    if package.name not in addons:
        addons.new().module = package.name
        bpy.ops.wm.save_userpref()
    return {"result": str(home), "scene": work.describe()}
