"""Makes a level with several faults, or its sound twin, from a seed."""

import argparse
import json
import math
from pathlib import Path
from random import Random
from typing import TypedDict

import aloft
import walled
from blockout import Blockout, Fault, turned
from glb import export
from player import choose_player
from sites import NoRoom, choose_faults
from styles import STYLES

OBJECTS = range(100, 251)


class Truth(TypedDict):
    seed: int
    style: str
    flags: list[str]
    objects: int
    reach: float
    faults: list[Fault]


def design(rng: Random, style: walled.Walled | aloft.Aloft) -> Blockout:
    # The faults are chosen first, so that those which are hard to place are no rarer for it.
    player, faults = choose_player(rng), choose_faults(rng, style.variants)
    for _ in range(100_000):
        level = Blockout(rng, player)
        try:
            if isinstance(style, walled.Walled):
                walled.build(level, style, faults)
            else:
                aloft.build(level, style, faults)
        except NoRoom:
            continue
        in_both = sum(1 for it in level.pieces if it.faulty and it.sound)
        if in_both in OBJECTS and len(level.pieces) in OBJECTS:
            assert len(level.faults) == len(faults)
            return level
    raise NoRoom(faults)


def generate(seed: int, folder: Path, is_twin: bool = False) -> Truth:
    """Writes `level.glb` and `truth.json`. Seeds take the styles in turn."""
    rng, style = Random(seed), list(STYLES)[seed % len(STYLES)]
    level = design(rng, STYLES[style])
    yaw = rng.uniform(0, math.tau) if rng.random() < 0.35 else rng.randrange(4) * math.pi / 2
    for fault in level.faults:
        x, y, z = turned(fault["position"], yaw)
        fault["position"] = (round(x, 2), round(y, 2), round(z, 2))
    truth = Truth(
        seed=seed,
        style=style,
        flags=list(level.player.flags),
        objects=sum(1 for it in level.pieces if (it.sound if is_twin else it.faulty)),
        reach=round(level.player.reach(), 2),
        faults=[] if is_twin else level.faults,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "level.glb").write_bytes(export(level.pieces, is_twin, yaw, rng))
    (folder / "truth.json").write_text(json.dumps(truth, indent=2) + "\n")
    return truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True, help="the folder for level.glb and truth.json")
    parser.add_argument("--twin", action="store_true", help="leave the faults out")
    options = parser.parse_args()
    truth = generate(options.seed, options.out, options.twin)
    print(f"{truth['style']}, {truth['objects']} objects, flags: {' '.join(truth['flags']) or 'none'}")
    for fault in truth["faults"]:
        print(f"  {fault['kind']}/{fault['variant']} {fault['names']} at {fault['position']}")


if __name__ == "__main__":
    main()
