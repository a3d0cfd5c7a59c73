"""Matches a review's findings to the faults that were planted."""

import math
from typing import Any

from blockout import Fault

Finding = dict[str, Any]


def is_report_of(finding: Finding, fault: Fault) -> bool:
    if not finding["fingerprint"].startswith(fault["kind"] + ":"):
        return False
    if not all(set(names) & set(finding.get("entities") or []) for names in fault["names"]):
        return False
    position = finding.get("position")
    if "within" not in fault:
        return True
    return position is not None and math.dist(position, fault["position"]) <= fault["within"]


def match(faults: list[Fault], findings: list[Finding]) -> tuple[list[Finding | None], list[Finding]]:
    """The finding for each fault, and those left over. A second report of one fault is left over."""
    left, matches = list(findings), []
    for fault in faults:
        matches.append(next((it for it in left if is_report_of(it, fault)), None))
        left = [it for it in left if it is not matches[-1]]
    return matches, left


def why_not_mended(fault: Fault, finding: Finding, mends: list[dict[str, Any]], after: list[Finding]) -> str:
    """Empty if the fix says that it mended the fault, and the review `after` it agrees."""
    mend = next((it for it in mends if it["fingerprint"] == finding["fingerprint"]), None)
    if mend is None:
        return "the fix does not mention it"
    if not mend["mended"]:
        return str(mend.get("reason") or "no reason given")
    if any(is_report_of(it, fault) or it["fingerprint"] == finding["fingerprint"] for it in after):
        return "a fresh review still finds it"
    return ""


def describe_fault(fault: Fault) -> str:
    names = " and ".join("|".join(it) for it in fault["names"])
    return f"{fault['kind']}/{fault['variant']} ({names}) at {list(fault['position'])}"


def describe_finding(finding: Finding) -> str:
    return (
        f"{finding['fingerprint']} ({', '.join(finding.get('entities') or [])}) at {finding.get('position')}"
    )
