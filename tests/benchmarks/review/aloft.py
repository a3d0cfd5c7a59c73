"""Levels of platforms with open edges, over one hazard that catches every fall."""

import math
from dataclasses import dataclass, replace

from blockout import Blockout, Place, Shape, Span, around
from dressing import PROP_HEIGHT, add_scenery, dress, out_of_reach
from floors import add_pit_bottom
from sites import BYPASSED_SHARE, NoRoom, Sites, blocks_the_way, faulty_gap

PIT_SIDE = 3.0
FERRY_SIDE = 3.0


@dataclass(frozen=True)
class Aloft:
    platforms: str
    hazard: str
    scenery: str
    # The names of the stepping stones of a shortcut, and of a pit.
    stone: str
    pit: str
    lengths: Span
    widths: Span
    # With none, a platform goes down to the ground.
    thickness: float | None
    # How far its platforms' heights differ, in hops.
    relief: float
    # The degrees of each turn. Platforms that turn by less than 90 are round.
    turn: int
    has_ferry: bool
    variants: dict[str, list[str]]


def choose_turns(level: Blockout, style: Aloft) -> list[float]:
    """The turn on each platform. The way goes out and back in legs that are far apart."""
    rng, player = level.rng, level.player
    stride = sum(style.lengths) / 2 + 0.5 * player.reach()
    count = max(30, round(rng.uniform(50, 65) * player.top_speed / stride))
    turns, side = list[float](), rng.choice([-1, 1])
    while len(turns) < count:
        turn = side * math.radians(style.turn)
        turns += [0.0] * rng.randint(5, 8) + ([turn, 0, 0, turn] if style.turn == 90 else [turn, 0] * 3)
        side = -side
    return turns[: count - 1] + [0.0]


def choose_sites(level: Blockout, style: Aloft, turns: list[float], faults: list[str]) -> Sites:
    sites, count = Sites(level.rng, len(turns)), len(turns)
    straight = [it for it in range(1, count - 1) if not turns[it]]
    if faults[-1].startswith("shortcut"):
        # Such platforms face each other, on the two sides of one bend.
        bends = [it for it in range(1, count) if turns[it] and not any(turns[max(it - 4, 0) : it])]
        span, back = 3 if style.turn == 90 else 4, math.ceil(BYPASSED_SHARE * count / 2)
        pairs = [(it - back, it + span + back) for it in bends]
        sites.choose_bypass([(a, b) for a, b in pairs if a in straight and b in straight])
    for site in faults + ["ferry"] * style.has_ferry:
        if blocks_the_way(site) or site == "ferry":
            # After a turn, the platform before the last may be within reach.
            index = sites.put(site, (it for it in straight if not turns[it - 1]))
            sites.bare.add(index - 2)
        elif site.startswith(("softlock", "unreachable_pickup")):
            sites.put(site, straight)
    return sites


def add_ferry(level: Blockout, edge: Place, gap: float) -> None:
    first, last = (edge.moved(it) for it in (0.15 + FERRY_SIDE / 2, gap - 0.15 - FERRY_SIDE / 2))
    level.add("MovingPlatform", first.square(FERRY_SIDE, (-0.4, 0)), has_role=True)
    level.add("MovingPlatform_End", last.square(FERRY_SIDE, (-0.4, 0)), "empty", has_role=True)


def add_pit(level: Blockout, site: str, platform: Place, stem: str) -> None:
    """It has walls all round, since a player who can jump off and die is not trapped."""
    pit = Place(platform.point(0, platform.width / 2 + 0.4 + PIT_SIDE / 2), platform.yaw, PIT_SIDE, PIT_SIDE)
    spans = ((PIT_SIDE / 2, PIT_SIDE / 2 + 0.4), around(0, PIT_SIDE + 0.8), (-level.player.climb - 1.5, 0.0))
    rim = [level.add(f"{stem}_Wall", pit.moved(turn=it * math.pi / 2).box(*spans)) for it in range(4)]
    add_pit_bottom(level, site, pit, rim, f"{stem}_Floor")


def lay_platforms(
    level: Blockout, style: Aloft, turns: list[float], sites: Sites, base: float
) -> list[Place]:
    """Gives each platform as a rectangle that is all floor, in the faulty level and in the twin."""
    rng, player = level.rng, level.player
    places, edge, name = list[Place](), Place((0, 0, 0)), ""
    for index, turn in enumerate(turns):
        site, height = sites.at.get(index, ""), edge.origin[1]
        length, width = (round(rng.uniform(*it), 1) for it in (style.lengths, style.widths))
        is_round = style.turn != 90 and (turn != 0 or not site and rng.random() < 0.4)
        if turn or is_round:
            length = width = max(width, 5)
        elif site:
            length, width = max(length, player.reach(), 5), max(width, 5.5)
        wanted = height + rng.uniform(-1, 1) * player.hop
        rise = 0.0 if site else min(max(wanted, 0), style.relief * player.hop) - height
        sound = gap = player.easy_gap(rng, rise)
        if site.endswith("/gap"):
            gap = faulty_gap(site, player, rng)
        elif site == "ferry":
            sound = gap = 1.5 * player.reach() + FERRY_SIDE
            add_ferry(level, edge, gap)
        elif index and not site and abs(rise) < 0.25 and rng.random() < 0.5:
            level.add("Plank", edge.box((-0.3, gap + 0.3), around(0, 1.6), (-0.2, max(rise, 0) + 0.05)))
        place = replace(edge.moved(gap + length / 2, up=rise), length=length, width=width)
        bottom = -style.thickness if style.thickness else base - place.origin[1]
        top = player.climb + rng.uniform(0.5, 1) if site == "unreachable/ledge" else 0
        faulty = place.box(place.along, place.across, (bottom, top))
        twin = place.box((place.along[0] - gap + sound, place.along[1]), place.across, (bottom, 0))
        shape: Shape = "cylinder" if is_round else "cube"
        before, name = name, level.vary(rng.choice(style.platforms.split()), faulty, twin, shape)
        if blocks_the_way(site):
            level.plant(site, [[before], [name]], edge.point(gap / 2))
        elif site == "softlock/pit":
            add_pit(level, site, place, style.pit)
        places.append(replace(place, length=0.7 * length, width=0.7 * width) if is_round else place)
        edge = place.moved(turn=turn).moved(length / 2)
    return places


def add_stones(level: Blockout, site: str, first: Place, last: Place, stem: str, base: float) -> None:
    """Scenery that happens to lead from one leg of the way to the next."""
    toward = min((-1, 1), key=lambda it: math.dist(first.point(across=it), last.origin))
    start = first.point(across=toward * first.width / 2)
    end = min((last.point(across=it * last.width / 2) for it in (-1, 1)), key=lambda it: math.dist(it, start))
    x, rise, z = (b - a for a, b in zip(start, end, strict=True))
    line, distance, side = Place(start, math.atan2(-z, x)), math.hypot(x, z), 2.0
    # Stones that went along the legs, and not across, would lead to other platforms too.
    if abs(math.cos(line.yaw - first.yaw)) > 0.5:
        raise NoRoom
    count = math.ceil(distance / (side + level.player.easy_gap(level.rng, level.player.hop / 2)))
    gap, names = (distance - count * side) / (count + 1), []
    for it in range(1, count + 1):
        stone = line.moved(it * (gap + side) - side / 2, up=rise * it / (count + 1))
        names.append(level.vary(stem, stone.square(side, (base - stone.origin[1], 0)), None, "cylinder"))
    level.plant(site, [names], line.point(distance / 2), within=distance / 2 + 6)


def add_hazard(level: Blockout, stem: str, places: list[Place], top: float, is_short: bool) -> None:
    drop = max(it.origin[1] for it in places) + out_of_reach(level.player) - top
    margin = math.ceil(level.player.reach(-drop) + PIT_SIDE + 3)
    # It is short on a side that has no faulty jump, which has to be over something deadly.
    for quarter in level.rng.sample(range(4), 4):
        world = Place((0, 0, 0), quarter * math.pi / 2)
        ahead, aside = world.point(along=1), world.point(across=1)
        corners = [it.point(along, across) for it in places for along in it.along for across in it.across]
        along, across = ([x * way[0] + z * way[2] for x, _, z in corners] for way in (ahead, aside))
        spots = (it["position"] for it in level.faults)
        if not is_short or all(x * ahead[0] + z * ahead[2] < max(along) - 8 for x, _, z in spots):
            break
    else:
        raise NoRoom
    sides, up = (min(across) - margin, max(across) + margin), (top - 1, top)
    short, whole = (world.box((min(along) - margin, max(along) + it), sides, up) for it in (-2, margin))
    name = level.vary(stem, short if is_short else whole, whole, has_role=True)
    if is_short:
        level.plant("leak/lake", [[name]], corners[along.index(max(along))])


def build(level: Blockout, style: Aloft, faults: list[str]) -> None:
    player, turns = level.player, choose_turns(level, style)
    sites = choose_sites(level, style, turns, faults)
    # Below the deepest pit.
    surface = -math.ceil(player.climb + 2)
    places = lay_platforms(level, style, turns, sites, surface - 2)
    if sites.bypass:
        add_stones(
            level, faults[-1], places[sites.bypass[0]], places[sites.bypass[1]], style.stone, surface - 2
        )
    add_hazard(level, style.hazard, places, surface, "leak/lake" in faults)
    dress(level, places, sites, [it for it in range(1, len(places) - 1) if it not in sites.at])
    roomy = {index: it for index, it in enumerate(places) if index not in sites.at}
    add_scenery(level, roomy, sites, style.scenery, out_of_reach(player) + PROP_HEIGHT + player.hop)
