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
from random import Random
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


def review_again(project: Path, near: Vector | None, seed: int) -> str:
    """Moves a prop by 2 m, and times the next review. It is any prop, or the one nearest to a point."""
    scene = json.loads((project / "scenes/main.sky.json").read_text())
    props = [it for it in scene["entities"] if it["name"].startswith("Rock")]
    places = {it["name"]: it["components"]["transform"]["position"] for it in props}
    name = min(places, key=lambda it: math.dist(places[it], near)) if near else Random(seed).choice([*places])
    x, y, z = places[name]
    moved = {"transform": {"position": [x + 2, y, z]}}
    timed(project, "call", "entity_update", json.dumps({"entity": name, "components": moved}))
    review, cost = timed(project, "review")
    return f"{cost}; {review['summary']}"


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
        if name in ("small", "terrain"):
            print(f"{name} {seed}, after any prop has moved: {review_again(project, None, seed)}")
            on_the_way = json.loads((project / review["files"]["report"]).read_text())["route"]
            middle = on_the_way[len(on_the_way) // 2]["position"]
            print(f"{name} {seed}, after one on the route: {review_again(project, middle, seed)}", flush=True)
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
