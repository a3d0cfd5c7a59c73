"""Compares what two builds of the program spend on a playtest of levels that need only walks and jumps."""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

TRIES = 3


def play(program: Path, project: Path, runs: int) -> tuple[float, float]:
    """The CPU seconds of a playtest in a fresh copy of the project, and its completion rate."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(project, Path(scratch, "game"))
        flags = ["--json", "--no-screenshots", "--seconds=60", f"--runs={runs}"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [program.resolve(), "playtest", *flags],
            cwd=copy,
            env=os.environ | {"RAYON_NUM_THREADS": "1"},
            capture_output=True,
            check=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, json.loads(done.stdout)["metrics"]["completion_rate"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("later", type=Path)
    parser.add_argument("projects", type=Path, nargs="+")
    given = parser.parse_args()
    for project in given.projects:
        for runs in (1, 100):
            tries = [[play(it, project, runs) for it in (given.earlier, given.later)] for _ in range(TRIES)]
            earlier, later = (min(it) for it in zip(*tries, strict=True))
            print(
                f"{project.name}, {runs} runs: {later[0] / earlier[0]:.2f} times the cost"
                f" ({earlier[0]:.2f} to {later[0]:.2f} s; completion {earlier[1]} to {later[1]})",
                flush=True,
            )


if __name__ == "__main__":
    main()
