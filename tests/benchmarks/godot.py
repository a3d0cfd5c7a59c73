"""Compares a playtest of a Godot game with the same game run bare and headless.

Bare, it is timed with no input, and with a script that only presses the game's actions at random.
Each is timed at two lengths, so that starting up does not count.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TICKS_PER_SECOND = 60
BARE_TICKS = (600, 20_600)
RUNS = (4, 68)


def timed(command: list[str], folder: Path, **variables: str) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - began, done.stdout


def bare_rates(godot: str, game: Path, scratch: Path, inputs: list[str]) -> list[float]:
    """With the player at rest, and with it moving."""
    copy = shutil.copytree(game, scratch / "game")
    shutil.copy(Path(__file__).with_name("presser.gd"), copy)
    variables = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(scratch))
    timed([godot, "--headless", "--import"], copy, **variables)

    def rate(pressed: list[str]) -> float:
        command = [godot, "--headless", "--fixed-fps", str(TICKS_PER_SECOND), "--script", "presser.gd"]
        short, long = (
            timed([*command, "--quit-after", str(ticks), "--", *pressed], copy, **variables)[0]
            for ticks in BARE_TICKS
        )
        return (BARE_TICKS[1] - BARE_TICKS[0]) / (long - short)

    return [rate([]), rate([it for it in inputs if not it.startswith("key:")])]


def playtest_rate(playcrew: str, project: Path, threads: int) -> float:
    def play(runs: int) -> tuple[float, float]:
        command = [playcrew, "playtest", "--json", "--no-screenshots", "--runs", str(runs)]
        seconds, printed = timed(command, project, RAYON_NUM_THREADS=str(threads))
        report = json.loads((project / json.loads(printed)["files"]["report"]).read_text())
        return seconds, TICKS_PER_SECOND * sum(run["duration"] for run in report["runs"])

    # The first playtest also searches for moves.
    play(1)
    (short, few), (long, many) = (play(runs) for runs in RUNS)
    return (many - few) / (long - short)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", type=Path, nargs="?", default=ROOT / "examples/godot_game")
    parser.add_argument("--goal")
    parser.add_argument("--playcrew", default=str(ROOT / "target/release/playcrew"))
    given = parser.parse_args()
    game, playcrew = given.game.resolve(), str(Path(given.playcrew).resolve())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        goal = ["--goal", given.goal] if given.goal else []
        found = json.loads(timed([playcrew, "init", "qa", "--json", "--godot", str(game), *goal], scratch)[1])
        idle, moving = bare_rates(os.environ.get("PLAYCREW_GODOT", "godot"), game, scratch, found["inputs"])
        print(f"Bare: {idle:.0f} ticks a second at rest, and {moving:.0f} with input")
        for threads in sorted({1, os.cpu_count() or 1}):
            rate = playtest_rate(playcrew, scratch / "qa", threads)
            print(f"Playtest, {threads} at a time: {rate:.0f}, or {rate / idle:.0%} and {rate / moving:.0%}")


if __name__ == "__main__":
    main()
