"""Measures how many planted faults `playcrew review` finds, and `playcrew fix` mends.

The program is the one that PLAYCREW names, or else the release build.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from generate import Truth, generate
from score import describe_fault, describe_finding, match, why_not_mended

RELEASE_BUILD = Path(__file__).resolve().parents[3] / "target/release/playcrew"


class CommandFailed(Exception):
    pass


@dataclass
class Result:
    truth: Truth
    found: int = 0
    mended: int = 0
    # Of the faulty level's review, and then of the twin's.
    seconds: list[float] = field(default_factory=list)
    inconclusive: int = 0
    missed: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    false_reports: list[str] = field(default_factory=list)
    unmended: list[str] = field(default_factory=list)
    # Findings that only the review after the fix has.
    broken: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def playcrew(folder: Path, *arguments: str, answer: str | None = None) -> dict[str, Any]:
    """A command with an `answer`, which is a key of its JSON, may exit with 1 or 3 to give a verdict."""
    program = os.environ.get("PLAYCREW", str(RELEASE_BUILD))
    done = subprocess.run(
        [os.path.abspath(program) if os.sep in program else program, *arguments, "--json"],
        cwd=folder,
        env={**os.environ, "PLAYCREW_RENDERER": "none"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    try:
        reply: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        reply = {}
    if done.returncode in (0, 1, 3) and answer in reply or answer is None and done.returncode == 0:
        return reply
    said = " ".join((done.stderr + done.stdout).split())[-300:]
    raise CommandFailed(f"{arguments[0]} exited with {done.returncode}: {said}")


def first_review(folder: Path, result: Result) -> list[dict[str, Any]]:
    playcrew(folder, "init", "project", "--from", "level.glb", *result.truth["flags"])
    started = time.monotonic()
    review = playcrew(folder / "project", "review", answer="findings")
    result.seconds.append(time.monotonic() - started)
    result.inconclusive += review["outcome"] == "inconclusive"
    (folder / "review.json").write_text(json.dumps(review, indent=2))
    return list(review["findings"])


def review_and_fix(folder: Path, result: Result, fixes: bool) -> None:
    faults, findings = result.truth["faults"], first_review(folder, result)
    matches, extra = match(faults, findings)
    found = [(fault, it) for fault, it in zip(faults, matches, strict=True) if it]
    result.found, result.extra = len(found), [describe_finding(it) for it in extra]
    result.missed = [describe_fault(fault) for fault, it in zip(faults, matches, strict=True) if not it]
    if not fixes:
        return
    fix = playcrew(folder / "project", "fix", "all", answer="mends")
    (folder / "fix.json").write_text(json.dumps(fix, indent=2))
    review = playcrew(folder / "project", "review", "--seed", "7", answer="findings")
    (folder / "review-after.json").write_text(json.dumps(review, indent=2))
    result.inconclusive += review["outcome"] == "inconclusive"
    after = review["findings"]
    for fault, finding in found:
        if reason := why_not_mended(fault, finding, fix["mends"], after):
            result.unmended.append(f"{finding['fingerprint']}: {reason}")
    result.mended = result.found - len(result.unmended)
    known = {it["fingerprint"] for it in findings}
    result.broken = [describe_finding(it) for it in after if it["fingerprint"] not in known]


def measure(seed: int, folder: Path, fixes: bool = True, twins: bool = True) -> Result:
    """Works in `folder/SEED` and `folder/SEED-twin`, which must not hold projects yet."""
    level, twin = folder / str(seed), folder / f"{seed}-twin"
    result = Result(generate(seed, level))
    try:
        review_and_fix(level, result, fixes)
    except CommandFailed as error:
        result.errors.append(str(error))
    if twins:
        generate(seed, twin, is_twin=True)
        try:
            result.false_reports = [describe_finding(it) for it in first_review(twin, result)]
        except CommandFailed as error:
            result.errors.append(f"on the twin, {error}")
    return result


def describe(result: Result, fixes: bool) -> str:
    truth, times = result.truth, " and ".join(f"{it:.0f} s" for it in result.seconds)
    head = f"{truth['seed']:>4} {truth['style']:<8} {truth['objects']} objects, "
    head += f"found {result.found} of {len(truth['faults'])}, " + f"mended {result.mended}, " * fixes
    notes = {
        "MISSED": result.missed,
        "EXTRA": result.extra,
        "IN THE TWIN": result.false_reports,
        "NOT MENDED": result.unmended,
        "NEW AFTER THE FIX": result.broken,
        "ERROR": result.errors,
    }
    parts = [f"{label} {it}" for label, items in notes.items() for it in items]
    return "; ".join([head + (f"reviewed in {times}" if times else "not reviewed"), *parts])


def totals(results: list[Result], fixes: bool, twins: bool) -> str:
    planted = sum(len(it.truth["faults"]) for it in results)
    found, mended = sum(it.found for it in results), sum(it.mended for it in results)
    extra, broken = sum(len(it.extra) for it in results), sum(len(it.broken) for it in results)
    lines = [f"Found: {found} of {planted} ({found / planted:.1%}). Extra findings: {extra}."]
    if fixes:
        lines.append(f"Mended: {mended} of {planted} ({mended / planted:.1%}). New findings after: {broken}.")
    if twins:
        counts = [len(it.false_reports) for it in results if it.false_reports]
        lines.append(f"False reports: {sum(counts)}, in {len(counts)} of {len(results)} sound twins.")
    if seconds := [it for result in results for it in result.seconds]:
        lines.append(f"Review time: median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s.")
    inconclusive, errors = sum(it.inconclusive for it in results), sum(len(it.errors) for it in results)
    return "\n".join([*lines, f"Inconclusive reviews: {inconclusive}. Commands that failed: {errors}."])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--levels", type=int, default=40)
    parser.add_argument("--no-fix", dest="fixes", action="store_false", help="only review")
    parser.add_argument("--no-twins", dest="twins", action="store_false", help="leave out the sound twins")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the levels and projects here")
    options = parser.parse_args()
    if options.levels < 1:
        parser.error("--levels must be 1 or more")
    seeds, results = range(options.first_seed, options.first_seed + options.levels), []
    if options.keep and any((options.keep / str(it)).exists() for it in seeds):
        parser.error(f"{options.keep} already holds some of these levels")
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(measure(seed, options.keep or Path(scratch), options.fixes, options.twins))
        print(describe(results[-1], options.fixes), flush=True)
    print(totals(results, options.fixes, options.twins))


if __name__ == "__main__":
    main()
