"""The part of the sidebar that lists a review's findings."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from . import findings
from .work import Json, Refusal

ICONS = {"critical": "CANCEL", "high": "ERROR"}
# About how many pixels wide a letter is, and how many the panel's margins take.
LETTER_WIDTH = 7
MARGINS = 60


def attempt(operator: Any, action: Callable[[], None]) -> set[str]:
    try:
        action()
    except Refusal as refusal:
        operator.report({"ERROR"}, str(refusal))
        return {"CANCELLED"}
    return {"FINISHED"}


class PLAYCREW_OT_open_review(bpy.types.Operator):
    """Show the findings in the report.json of `playcrew review`"""

    bl_idname = "playcrew.open_review"
    bl_label = "Open a review"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH")  # type: ignore[valid-type]
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})  # type: ignore[valid-type]

    def invoke(self, context: Any, _event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, _context: Any) -> set[str]:
        return attempt(self, lambda: findings.show(Path(bpy.path.abspath(self.filepath))))


class PLAYCREW_OT_close_review(bpy.types.Operator):
    """Remove the markers. The remedies that you applied stay"""

    bl_idname = "playcrew.close_review"
    bl_label = "Close the review"
    bl_options = {"UNDO"}

    def execute(self, _context: Any) -> set[str]:
        return attempt(self, findings.clear)


class PLAYCREW_OT_show_finding(bpy.types.Operator):
    """Turn the view to this finding's marker"""

    bl_idname = "playcrew.show_finding"
    bl_label = "Show"

    number: IntProperty()  # type: ignore[valid-type]

    def execute(self, context: Any) -> set[str]:
        marker = next((it for it in findings.markers() if it[findings.FINDING] == self.number), None)
        view = getattr(context.space_data, "region_3d", None)
        if marker is None or view is None:
            return {"CANCELLED"}
        view.view_location, view.view_distance = marker.location, 30 * marker.empty_display_size
        return {"FINISHED"}


class PLAYCREW_OT_apply_remedy(bpy.types.Operator):
    """Make this remedy's edits, as one undo step"""

    bl_idname = "playcrew.apply_remedy"
    bl_label = "Apply the remedy"
    bl_options = {"UNDO"}

    number: IntProperty()  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: Any) -> bool:
        """An undo in Edit Mode would bring back only the mesh."""
        return bool(context.mode == "OBJECT")

    def execute(self, _context: Any) -> set[str]:
        return attempt(self, lambda: findings.apply(self.number))


def draw_finding(box: Any, number: int, finding: Json, letters: int) -> None:
    title, remedy = box.row(), finding["remedy"]
    title.label(text=f"{number + 1}. {finding['severity']}", icon=ICONS.get(finding["severity"], "INFO"))
    if finding["position"]:
        title.operator(PLAYCREW_OT_show_finding.bl_idname).number = number
    lines = box.column(align=True)
    is_told = not remedy or remedy["summary"] in finding["summary"]
    for line in textwrap.wrap(finding["summary"] + ("" if is_told else f" {remedy['summary']}"), letters):
        lines.label(text=line)
    if remedy and findings.is_applied(finding):
        box.label(text="Applied", icon="CHECKMARK")
    elif remedy:
        box.operator(PLAYCREW_OT_apply_remedy.bl_idname).number = number


class PLAYCREW_PT_findings(bpy.types.Panel):
    bl_label = "Findings"
    bl_category = "Playcrew"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Any) -> None:
        buttons = self.layout.row()
        buttons.operator(PLAYCREW_OT_open_review.bl_idname, icon="FILEBROWSER")
        if findings.REPORT not in context.scene:
            return
        buttons.operator(PLAYCREW_OT_close_review.bl_idname, text="", icon="X")
        width = context.region.width / context.preferences.system.ui_scale
        listed = findings.shown()["findings"]
        if not listed:
            self.layout.label(text="The review found nothing wrong.")
        for number, finding in enumerate(listed):
            draw_finding(self.layout.box(), number, finding, max(16, int(width - MARGINS) // LETTER_WIDTH))


CLASSES = (
    PLAYCREW_OT_open_review,
    PLAYCREW_OT_close_review,
    PLAYCREW_OT_show_finding,
    PLAYCREW_OT_apply_remedy,
    PLAYCREW_PT_findings,
)
