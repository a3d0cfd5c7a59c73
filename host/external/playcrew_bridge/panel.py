"""The button with which a person lets Playcrew into their own Blender."""

import json
from pathlib import Path
from typing import Any

import bpy

from . import findings_panel
from .bridge import Bridge

opened: Bridge | None = None


def is_open() -> bool:
    return opened is not None and opened.is_open


class PLAYCREW_OT_bridge(bpy.types.Operator):
    """While the bridge is open, Playcrew's agents can run Python in this Blender, with your rights"""

    bl_idname = "playcrew.bridge"
    bl_label = "Open or close the Playcrew bridge"

    def execute(self, _context: Any) -> set[str]:
        global opened
        if opened and opened.is_open:
            opened.close()
        else:
            settings = json.loads(Path(__file__).with_name("settings.json").read_bytes())
            opened = Bridge(Path(settings["address_file"]))
            opened.serve_between_frames()
        return {"FINISHED"}


class PLAYCREW_PT_bridge(bpy.types.Panel):
    bl_label = bl_category = "Playcrew"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, _context: Any) -> None:
        self.layout.operator("playcrew.bridge", text="Close the bridge" if is_open() else "Open the bridge")


register, remove_classes = bpy.utils.register_classes_factory(
    (PLAYCREW_OT_bridge, PLAYCREW_PT_bridge, *findings_panel.CLASSES)
)


def unregister() -> None:
    if opened:
        opened.close()
    remove_classes()
