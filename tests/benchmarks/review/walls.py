"""One wall of a walled level. It runs across its place, whose floor is on the side behind it."""

import math

from blockout import Blockout, Box, Place, Span, around
from player import Player

THICKNESS = 0.4
DOORWAY = (2.4, 3.0)


def divider_height(player: Player) -> float:
    """A low wall between two parts of the way, which still cannot be climbed from the floor."""
    return player.climb + 0.5


def wall_height(player: Player) -> float:
    """It cannot be climbed even from a low divider."""
    return divider_height(player) + player.climb + 0.6


def panel(wall: Place, across: Span, up: Span) -> Box:
    return wall.box(around(0, THICKNESS), across, up)


def add_flanks(level: Blockout, wall: Place, opening: Span, up: Span) -> list[str]:
    sides = [(wall.across[0], opening[0]), (opening[1], wall.across[1])]
    return [level.add("Wall", panel(wall, it, up)) for it in sides]


def add_doorway(level: Blockout, wall: Place, up: Span) -> None:
    opening = around(0, DOORWAY[0])
    add_flanks(level, wall, opening, up)
    level.add("Lintel", panel(wall, opening, (DOORWAY[1], up[1])))


def add_faulty_wall(level: Blockout, site: str, wall: Place, up: Span, floors: list[str]) -> None:
    rng, player, variant = level.rng, level.player, site.split("/")[1]
    width = 3 if variant in ("low_wall", "crates") else rng.uniform(1.3, 2.2)
    opening = around(rng.uniform(-0.5, 0.5), width)
    names, whole = add_flanks(level, wall, opening, up), panel(wall, opening, up)
    if variant == "low_wall":
        names = [level.vary("Parapet", panel(wall, opening, (up[0], 0.75 * player.jump)), whole)]
    elif variant == "crates":
        height = divider_height(player)
        names = [level.add("Divider", panel(wall, opening, (up[0], height)))]
        count = math.ceil(height / (0.8 * player.jump))
        for it in range(1, count):
            crate = wall.moved(0.35 - 1.1 * (count - it), sum(opening) / 2).square(
                1.1, (0, height * it / count)
            )
            names.append(level.vary("Crate", crate, None))
    else:
        level.vary("Wall", None, whole)
        names += floors if variant == "drop" else []
    level.plant(site, [names], wall.point(0, sum(opening) / 2), within=6)
