"""Compares a playtest of a Godot game with the same game run bare and headless.

Bare, it is timed with the input that the bots gave, and with none. Each side is timed at two lengths,
so that starting up does not count. The sides take turns, and the best try of each length counts.
"""

import argparse
import base64
import json
import os
import shutil
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TICKS_PER_SECOND = 60
RUNS = (4, 68)

# The seconds that it took, and the ticks that were played.
Timing = tuple[float, int]


def timed(command: list[str], folder: Path, **variables: str) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=True
    )
    seconds = time.perf_counter() - began
    # A game whose scripts do not run would seem fast.
    assert "SCRIPT ERROR" not in done.stderr, done.stderr[:2000]
    return seconds, done.stdout


def playtest(playcrew: str, project: Path, threads: int, runs: int) -> Timing:
    command = [playcrew, "playtest", "--json", "--no-screenshots", "--runs", str(runs)]
    seconds, printed = timed(command, project, RAYON_NUM_THREADS=str(threads))
    report = project / json.loads(printed)["files"]["report"]
    shutil.copy(report.with_name("replays.jsonl"), project / f"{runs}.jsonl")
    return seconds, sum(run["ticks"] for run in recorded(project, runs))


def recorded(project: Path, runs: int) -> list[dict[str, int]]:
    """Each run's `ticks` and `inputs`, from the last playtest of this many."""
    replays = map(json.loads, (project / f"{runs}.jsonl").read_text().splitlines())
    return [
        it | {"inputs": json.loads(zlib.decompress(base64.b64decode(it["inputs"]), -zlib.MAX_WBITS))}
        for it in replays
    ]


def godot(copy: Path, *arguments: str) -> float:
    variables = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(copy.parent))
    return timed([os.environ.get("PLAYCREW_GODOT", "godot"), "--headless", *arguments], copy, **variables)[0]


def bare(copy: Path, project: Path, has_input: bool, runs: int) -> Timing:
    # Both lengths read the same file.
    (copy / "runs.json").write_text(json.dumps(recorded(project, max(RUNS))))
    ticks = sum(run["ticks"] for run in recorded(project, runs))
    script = ["--script", "replayer.gd"] if has_input else []
    return godot(copy, "--fixed-fps", str(TICKS_PER_SECOND), "--quit-after", str(ticks), *script), ticks


def rates(sides: dict[str, Callable[[int], Timing]], tries: int) -> dict[str, float]:
    timings = [{name: [side(runs) for runs in RUNS] for name, side in sides.items()} for _ in range(tries)]

    def rate(name: str) -> float:
        (short, few), (long, many) = (min(it[name][length] for it in timings) for length in (0, 1))
        return (many - few) / (long - short)

    return {name: rate(name) for name in sides}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", type=Path, nargs="?", default=ROOT / "examples/godot_game")
    parser.add_argument("--goal")
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--playcrew", default=str(ROOT / "target/release/playcrew"))
    given = parser.parse_args()
    game, playcrew = given.game.resolve(), str(Path(given.playcrew).resolve())
    with tempfile.TemporaryDirectory() as folder:
        project, copy = Path(folder) / "qa", shutil.copytree(game, Path(folder) / "game")
        goal = ["--goal", given.goal] if given.goal else []
        timed([playcrew, "init", "qa", "--godot", str(game), *goal], Path(folder))
        shutil.copy(Path(__file__).with_name("replayer.gd"), copy)
        godot(copy, "--import")
        # The first playtest also searches for moves.
        playtest(playcrew, project, 1, 1)
        sides: dict[str, Callable[[int], Timing]] = {
            f"Playtest, {threads} at a time": partial(playtest, playcrew, project, threads)
            for threads in sorted({1, os.cpu_count() or 1})
        }
        same, idle = "Bare, with the same input", "Bare, at rest"
        sides |= {same: partial(bare, copy, project, True), idle: partial(bare, copy, project, False)}
        found = rates(sides, given.tries)
        print("Ticks a second, and their shares of the bare game's with the same input and at rest")
        for name, rate in found.items():
            print(f"{name}: {rate:.0f}, {rate / found[same]:.0%}, {rate / found[idle]:.0%}")


if __name__ == "__main__":
    main()
