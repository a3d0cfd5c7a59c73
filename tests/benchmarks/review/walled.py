"""Levels of rooms on a grid, with walls round them and nothing underneath."""

import math
from dataclasses import dataclass
from random import Random

from blockout import Blockout, Place, Span, around
from dressing import add_scenery, coin_box, dress, out_of_reach
from floors import add_ledge, add_opening, add_pool
from player import HEIGHT
from sites import BYPASSED_SHARE, NoRoom, Sites
from walls import DOORWAY, THICKNESS, add_doorway, add_faulty_wall, panel, wall_height

Cell = tuple[int, int]
WAYS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
LEAKS = ["hole", "wall_gap", "low_wall", "pool"]
IN_OUTER_WALL = ("leak/wall_gap", "leak/low_wall")


@dataclass(frozen=True)
class Walled:
    floor: str
    hazard: str
    scenery: str
    # Rows of this width wind to and fro. With none, square rooms wander, and one has a locked door.
    row_width: float | None
    # What a straight stretch may have, where it has no fault.
    features: list[str]
    variants: dict[str, list[str]]


def winding_rows(rng: Random, count: int) -> list[Cell]:
    across = rng.randint(6, 8)
    cells = (divmod(it, across) for it in range(count))
    return [(across - 1 - column if row % 2 else column, row) for row, column in cells]


def wandering_rooms(rng: Random, count: int) -> list[Cell]:
    cells, way = [(0, 0)], 0
    while len(cells) < count:
        way = (way + rng.choice([0, 0, 0, 1, -1])) % 4
        cell = (cells[-1][0] + WAYS[way][0], cells[-1][1] + WAYS[way][1])
        if cell in cells:
            raise NoRoom
        cells.append(cell)
    return cells


def beside(cell: Cell) -> list[Cell]:
    return [(cell[0] + x, cell[1] + z) for x, z in WAYS]


def choose_sites(rng: Random, style: Walled, cells: list[Cell], faults: list[str]) -> Sites:
    sites, inner = Sites(rng, len(cells)), range(1, len(cells) - 1)
    straight = [it for it in inner if math.dist(cells[it - 1], cells[it + 1]) == 2]
    if faults[-1].startswith("shortcut"):
        far = [(a, b) for a in inner for b in inner if b - a - 1 >= BYPASSED_SHARE * len(cells)]
        sites.choose_bypass([(a, b) for a, b in far if cells[b] in beside(cells[a])])
    has_door = style.row_width is None and "unreachable/door" not in faults
    for site in ["door"] * has_door + [it for it in faults if not it.startswith("shortcut")]:
        outer = [it for it in inner if set(beside(cells[it])) - set(cells)]
        index = sites.put(site, outer if site in IN_OUTER_WALL else straight)
        if site.endswith("door"):
            sites.at |= {index - 1: "key", index + 1: "key"}
            sites.taken |= {index - 2, index + 2}
    for index in straight:
        if index not in sites.at and rng.random() < 0.6:
            sites.at[index] = rng.choice(style.features)
    return sites


def lay_rooms(level: Blockout, cells: list[Cell], sites: Sites, size: Span) -> list[Place]:
    """A room's origin is at the height at which it is entered."""
    rooms, height, rng = [], 0.0, level.rng
    for index, (x, z) in enumerate(cells):
        before, after = (cells[index - 1], (x, z)) if index else cells[:2]
        yaw = math.atan2(before[1] - after[1], after[0] - before[0])
        length, width = size if before[1] == after[1] else size[::-1]
        rooms.append(Place((x * size[0], height, z * size[1]), yaw, length, width))
        if (site := sites.at.get(index, "")) in ("ledge", "unreachable/ledge"):
            is_low = site == "ledge" and rng.random() < 0.4
            rise = 0.95 * level.player.hop if is_low else level.player.climb + rng.uniform(0.5, 0.9)
            # The part that a drop bypasses goes down.
            height += -rise if sites.is_bypassed(index) else rise
    return rooms


def add_door(level: Blockout, site: str, before: Place, room: Place, after: Place, up: Span) -> None:
    rng, colour = level.rng, level.rng.choice(["Red", "Blue", "Gold"])
    add_doorway(level, room, up)
    box = room.box(around(0, 0.2), around(0, DOORWAY[0]), (0, DOORWAY[1]))
    door = level.add(f"Door_{colour}", box, has_role=True)
    aside = rng.choice([-0.25, 0.25]) * room.width
    key = faulty = coin_box(before.moved(across=aside), 1)
    if site != "door":
        too_high = coin_box(before.moved(across=aside), out_of_reach(level.player) + HEIGHT)
        faulty = rng.choice([too_high, coin_box(after.moved(across=aside), 1)])
        level.plant(site, [[door]], room.origin)
    level.vary(f"Key_{colour}", faulty, key, has_role=True)


def build(level: Blockout, style: Walled, faults: list[str]) -> None:
    rng, player = level.rng, level.player
    cells = (winding_rows if style.row_width else wandering_rooms)(rng, rng.randint(28, 33))
    sites = choose_sites(rng, style, cells, faults)
    length = math.ceil(max(1.6 * player.reach() + 4.5, 2.1 * player.top_speed))
    size = (length, style.row_width or length)
    rooms = lay_rooms(level, cells, sites, size)
    heights = [it.origin[1] for it in rooms]
    base = min(heights) - player.climb - 2
    # Walls stand clear of the highest floor from which a player can jump at them.
    tops = [max(heights[max(it - 1, 0) : it + 3]) + wall_height(player) for it in range(len(rooms))]
    if sites.bypass:
        for index in range(sites.bypass[1] - 2, min(sites.bypass[1] + 3, len(rooms))):
            tops[index] = max(tops[index], tops[sites.bypass[0]])

    floors = {}
    for index, room in enumerate(rooms):
        site, up = sites.at.get(index, ""), (base - heights[index], tops[index] - heights[index])
        depth = -up[0] if "ledge" in style.features or site.endswith("pit") else 0.5
        if site.endswith(("pool", "/gap")):
            add_pool(level, site, room, style.floor, style.hazard, depth)
        elif site in ("ledge", "unreachable/ledge"):
            add_ledge(level, site, room, style.floor, heights[index + 1] - heights[index], depth)
        elif site.endswith(("pit", "hole")):
            add_opening(level, site, room, style.floor, depth)
        else:
            floors[index] = level.add(style.floor, room.box(room.along, room.across, (-depth, 0)))
        if site.endswith("door"):
            add_door(level, site, rooms[index - 1], room, rooms[index + 1], (0, up[1]))
        elif site == "corridor":
            for across in ((room.across[0], -1.6), (1.6, room.across[1])):
                level.add("Masonry", room.box(room.along, across, (0, up[1])))

    for index, (cell, room) in enumerate(zip(cells, rooms, strict=True)):
        leak = sites.at[index] if sites.at.get(index) in IN_OUTER_WALL else None
        for (x, z), neighbour in zip(WAYS, beside(cell), strict=True):
            other = cells.index(neighbour) if neighbour in cells else None
            deep, wide = size if x else size[::-1]
            wall = Place(room.origin, math.atan2(-z, x), 0, wide + THICKNESS).moved(deep / 2)
            up = (base - heights[index], max(tops[index], tops[other or index]) - heights[index])
            if other is None and leak:
                add_faulty_wall(level, leak, wall, up, [])
                leak = None
            elif other is not None and (index, other) == sites.bypass:
                add_faulty_wall(level, faults[-1], wall, up, [floors[index], floors[other]])
            elif other is None or other > index + 1:
                level.add("Wall", panel(wall, wall.across, up))
            elif other == index + 1 and style.row_width is None and rng.random() < 0.5:
                add_doorway(level, wall, (0, up[1]))

    plain = [it for it in range(1, len(rooms) - 1) if sites.at.get(it, "") in ("", "corridor", "key")]
    dress(level, rooms, sites, plain)
    roomy = {it: rooms[it] for it in floors if sites.at.get(it) not in ("corridor", "bypass", *IN_OUTER_WALL)}
    add_scenery(level, roomy, sites, style.scenery, wall_height(player) + 1)
