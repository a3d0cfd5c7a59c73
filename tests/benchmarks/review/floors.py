"""The floor of one room in a walled level: with a pool, a ledge, a pit or a hole."""

import math

from blockout import Blockout, Place, around
from sites import faulty_gap


def add_pool(level: Blockout, site: str, room: Place, stem: str, hazard: str, depth: float) -> None:
    rng, player = level.rng, level.player
    sound = player.easy_gap(rng)
    faulty = faulty_gap(site, player, rng) if site.endswith("/gap") else sound
    edge, (back, front) = -faulty / 2, room.along
    near = level.add(stem, room.box((back, edge), room.across, (-depth, 0)))
    banks = [room.box((edge + it, front), room.across, (-depth, 0)) for it in (faulty, sound)]
    far = level.vary(stem, banks[0], banks[1])
    pools = [room.box((edge - 0.2, edge + it + 0.2), room.across, (-1.1, -0.6)) for it in (faulty, sound)]
    if site == "leak/pool":
        # What is left open is well over the player's width.
        if sound > 2 and rng.random() < 0.6:
            pools[0] = room.box((edge - 0.2, edge + 0.4 * sound), room.across, (-1.1, -0.6))
        else:
            pools[0] = room.box(around(0, sound + 0.4), (room.across[0], room.across[1] - 2.2), (-1.1, -0.6))
    pool = level.vary(hazard, pools[0], pools[1], has_role=True)
    if site != "pool":
        level.plant(site, [[pool]] if site == "leak/pool" else [[near], [far]], room.origin)


def add_ledge(level: Blockout, site: str, room: Place, stem: str, rise: float, depth: float) -> None:
    """The fault is that the ramp or the steps up it are missing."""
    if rise < 0:
        room, rise, depth = room.moved(up=rise, turn=math.pi), -rise, depth + rise
    low = level.add(stem, room.box((room.along[0], 0), room.across, (-depth, 0)))
    high = level.add(stem, room.box((0, room.along[1]), room.across, (-depth, rise)))
    is_sound, across = site == "ledge", around(level.rng.uniform(-1.5, 1.5), 3.5)
    run, count = min(2 * rise, room.length / 2 - 0.3), math.ceil(rise / level.player.hop)
    if count > 1 and level.rng.random() < 0.5:
        box = room.box((-run, 0), across, (0, rise))
        level.vary("Ramp", box if is_sound else None, box, "ramp")
    else:
        for it in range(1, count):
            box = room.box(
                around((it - count + 0.5) * run / count, run / count), across, (0, rise * it / count)
            )
            level.vary("Step", box if is_sound else None, box)
    if not is_sound:
        level.plant(site, [[low], [high]], room.origin)


def add_pit_bottom(level: Blockout, site: str, pit: Place, rim: list[str], stem: str) -> None:
    """A pit that is no fault is shallow enough to jump out of."""
    deep = level.player.climb + level.rng.uniform(0.5, 1.2)
    faulty, sound = (pit.box(pit.along, pit.across, (-it - 0.3, -it)) for it in (deep, level.player.hop))
    bottom = level.vary(stem, sound if site == "pit" else faulty, sound)
    if site != "pit":
        level.plant(site, [[bottom, *rim]], pit.point(up=-deep), within=5)


def add_opening(level: Blockout, site: str, room: Place, stem: str, depth: float) -> None:
    """A pit or a hole, to one side of the way."""
    is_hole = site == "leak/hole"
    length, width = (level.rng.uniform(1.3, 1.9), 1.4) if is_hole else (level.rng.uniform(2.5, 4), 2.0)
    along, across, down = around(0, length), around(room.across[1] - 0.6 - width / 2, width), (-depth, 0.0)
    boxes = [
        room.box((room.along[0], along[0]), room.across, down),
        room.box((along[1], room.along[1]), room.across, down),
        room.box(along, (room.across[0], across[0]), down),
        room.box(along, (across[1], room.across[1]), down),
    ]
    rim = [level.add(stem, it) for it in boxes]
    opening = Place(room.point(0, sum(across) / 2), room.yaw, length, width)
    if is_hole:
        level.vary("Tile", None, room.box(along, across, down))
        level.plant(site, [rim], opening.origin, within=4)
    else:
        add_pit_bottom(level, site, opening, rim, "Pit_Floor")
