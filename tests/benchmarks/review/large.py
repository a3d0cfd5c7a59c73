"""Times a first run and a review of large levels, and checks that their planted faults are found.

The program is the one that PLAYCREW names, or else the release build.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import terrain
import town
from blockout import Vector
from run import RELEASE_BUILD

Level = tuple[bytes, dict[str, Vector]]
QUAKE_MAP = Path(os.environ.get("PLAYCREW_MAP", ""))
LEVELS: dict[str, Callable[[int], Level]] = {
    "small": lambda seed: terrain.generate(500 / math.sqrt(10), seed),
    "terrain": lambda seed: terrain.generate(500, seed),
    "town": lambda seed: town.generate(6, seed),
    "map": lambda _: (QUAKE_MAP.read_bytes(), {}),
}
# A finding within this many metres of a planted fault is that fault.
NEAR = 8


def timed(folder: Path, *arguments: str) -> tuple[dict[str, Any], str]:
    """A command's JSON, and what it cost."""
    program, started = os.path.abspath(os.environ.get("PLAYCREW", RELEASE_BUILD)), time.monotonic()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [program, *arguments, "--json"],
            cwd=folder,
            env={**os.environ, "PLAYCREW_RENDERER": "none"},
            stdout=output,
            stderr=subprocess.DEVNULL,
        )
        usage = os.wait4(process.pid, 0)[2]
        output.seek(0)
        reply: dict[str, Any] = json.load(output)
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return reply, f"{time.monotonic() - started:.1f} s, {cpu:.1f} CPU s, {megabytes:.0f} MB"


def measure(name: str, seed: int, audits: bool) -> None:
    data, faults = LEVELS[name](seed)
    with tempfile.TemporaryDirectory() as scratch:
        level, project = (
            Path(scratch, "level.map" if name == "map" else "level.glb"),
            Path(scratch, "project"),
        )
        level.write_bytes(data)
        timed(Path(scratch), "init", "project", "--from", level.name)
        played, cost = timed(project, "playtest", "--runs", "1")
        print(
            f"{name} {seed}, first run: {cost}; completion {played['metrics']['completion_rate']}", flush=True
        )
        review, cost = timed(project, "review")
        ground = f"{review['ground_reached']:.1%} of the ground"
        print(f"{name} {seed}, review: {cost}; {ground}; {review['summary']}")
        for kind, place in faults.items():
            own = [it for it in review["findings"] if it["fingerprint"].startswith(kind)]
            near = [it["summary"] for it in own if math.dist(it["position"], place) < NEAR]
            print(f"  {kind}: {near[0] if near else 'MISSED'}")
        print(f"  {len(review['findings'])} findings in all; left: {review['left']}", flush=True)
        if audits:
            audit, cost = timed(project, "audit")
            print(f"{name} {seed}, audit: {cost}; {audit['metrics']['cells_reached']:.1%} of the ground")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "levels", nargs="*", default=["small", "terrain", "town"], help="`map` is PLAYCREW_MAP"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--audit", action="store_true", help="also time a whole audit")
    options = parser.parse_args()
    for level_name in options.levels:
        measure(level_name, options.seed, options.audit)
