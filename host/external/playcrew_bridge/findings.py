"""A review's findings, kept in the scene as markers, and the remedies that have been applied."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

import bpy

from . import edits
from .work import Json, Refusal

COLLECTION = "Playcrew findings"
# Both are the scene's custom properties, so that an undo and a saved file keep them right.
REPORT = "playcrew_report"
APPLIED = "playcrew_applied"
# A marker's custom property, which is the number of its finding.
FINDING = "playcrew_finding"
# Any import leaves out an object with this suffix, however the level was exported.
LEFT_OUT = "-noimp"


def read(path: Path) -> Json:
    """Only what the panel needs, since the rest of a report is large."""
    try:
        report = json.loads(path.read_bytes())
        wanted = ("fingerprint", "severity", "summary")
        findings: list[Json] = [
            {key: str(it[key]) for key in wanted}
            | {"position": it.get("position"), "remedy": it.get("remedy")}
            for it in report["findings"]
        ]
        for it in (it for it in findings if it["position"]):
            edits.point(it["position"], report["axes"])
        return {"findings": findings, "axes": report["axes"], "made_at": path.stat().st_mtime}
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        advice = "Choose the report.json beside the page that `playcrew review` names"
        raise Refusal(f"{path.name} is not a review. {advice}") from error


@functools.lru_cache(maxsize=1)
def parsed(text: str) -> Json:
    report: Json = json.loads(text)
    return report


def shown() -> Json:
    return parsed(bpy.context.scene.get(REPORT, '{"findings": []}'))


def markers() -> list[Any]:
    return [it for it in bpy.context.scene.objects if FINDING in it]


def clear() -> None:
    """The designer may have put objects of their own in the collection."""
    bpy.data.batch_remove(markers())
    bpy.context.scene.pop(REPORT, None)
    collection = bpy.context.scene.collection.children.get(COLLECTION)
    if collection and not collection.objects and not collection.children:
        bpy.data.collections.remove(collection)


def show(path: Path) -> None:
    report, scene = read(path), bpy.context.scene
    clear()
    collection = bpy.data.collections.get(COLLECTION) or bpy.data.collections.new(COLLECTION)
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    for number, finding in enumerate(report["findings"]):
        if finding["position"]:
            kind = finding["fingerprint"].partition(":")[0][:40]
            marker = bpy.data.objects.new(f"{number + 1} {kind}{LEFT_OUT}", None)
            marker.location = edits.point(finding["position"], report["axes"])
            marker.empty_display_type = "SPHERE"
            marker.empty_display_size = edits.point([0.5, 0, 0], report["axes"]).x
            marker.show_name = marker.show_in_front = True
            marker[FINDING] = number
            collection.objects.link(marker)
    scene[REPORT] = json.dumps(report)


def signature(finding: Json) -> str:
    """A later review that asks for the same move again has it at another position."""
    text = json.dumps([finding["position"], finding["remedy"]["edits"]], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_applied(finding: Json) -> bool:
    return signature(finding) in bpy.context.scene.get(APPLIED, "").split()


def apply(number: int) -> None:
    """Makes all of a remedy's edits, or none."""
    report, scene = shown(), bpy.context.scene
    if not 0 <= number < len(report["findings"]) or not report["findings"][number]["remedy"]:
        raise Refusal("That finding has no remedy")
    finding = report["findings"][number]
    if is_applied(finding):
        raise Refusal("That remedy is already applied")
    wanted, written = finding["remedy"]["edits"], scene.get(edits.WRITTEN, {})
    for name in (edits.shortened(it["entity"]) for it in wanted):
        if written.get(name, 0) > report["made_at"]:
            raise Refusal(f"`playcrew fix` has edited {name} since this review, so review the level again")
    for make in [edits.prepare(it, report["axes"]) for it in wanted]:
        make()
    scene[APPLIED] = f"{scene.get(APPLIED, '')} {signature(finding)}".strip()
