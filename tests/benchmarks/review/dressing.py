"""What every style has: a start, a goal, checkpoints, coins and scenery."""

import math

from blockout import Blockout, Box, Place, around
from player import HEIGHT, Player
from sites import NoRoom, Sites

PROP_HEIGHT = 0.9
CYLINDERS = {"Barrel", "Tank", "Bollard", "Urn", "Stump"}


def out_of_reach(player: Player) -> float:
    """A height that cannot be climbed, even from a neighbouring place that is a hop higher."""
    return player.climb + player.hop + 0.5


def coin_box(place: Place, up: float) -> Box:
    return place.square(0.5, around(up, 0.5))


def add_lost_coin(level: Blockout, site: str, place: Place, stem: str) -> None:
    spot, height = place.moved(across=place.width / 2 - 1.3), out_of_reach(level.player)
    faulty = sound = coin_box(spot, 0.9)
    if site.endswith("high"):
        faulty = coin_box(spot, height + HEIGHT + level.rng.uniform(0, 1))
    elif site.endswith("ledge"):
        level.vary("Plinth", spot.square(1.8, (0, height)), spot.square(1.8, (0, level.player.hop)))
        faulty, sound = coin_box(spot, height + 0.6), coin_box(spot, level.player.hop + 0.6)
    else:
        height = max(height, HEIGHT + 0.5)
        level.add("Vault_Lid", spot.square(2.2, (height, height + 0.2)))
        for quarter in range(4):
            side = spot.moved(turn=quarter * math.pi / 2).box((0.9, 1.1), around(0, 2.2), (0, height))
            # The twin lacks the side that faces the way.
            level.vary("Vault", side, None if quarter == 1 else side)
    level.plant(site, [[level.vary(stem, faulty, sound, has_role=True)]], faulty.centre)


def add_checkpoints(level: Blockout, places: list[Place], sites: Sites, plain: list[int]) -> None:
    if sites.bypass is None and level.rng.random() < 0.25:
        return
    every, is_wide = level.rng.randint(5, 7), level.rng.random() < 0.6
    wanted = range(every, len(places) - 3, every)
    chosen = {min(plain, key=lambda it: abs(it - index)) for index in wanted}
    if sites.bypass and not any(sites.is_bypassed(it, -1) for it in chosen):
        raise NoRoom
    for place in (places[it] for it in sorted(chosen)):
        box = place.box(around(0, 1), place.across if is_wide else around(0, 2), (0, 3))
        level.add("Checkpoint", box, has_role=True)


def add_scenery(level: Blockout, places: dict[int, Place], sites: Sites, names: str, post: float) -> None:
    """Fills corners, clear of the way. The first name is that of a post, which is too tall to get onto."""
    rng, (post_name, *props) = level.rng, names.split()
    spots = [
        (index, place.moved(along * (place.length / 2 - 0.8), across * (place.width / 2 - 0.8)))
        for index, place in places.items()
        for along in ((-1, -0.45, 0.45, 1) if place.length > 6 else (-1, 1))
        for across in (-1, 1)
        if place.width >= 4
    ]
    wanted = max(rng.randint(115, 190) - len(level.pieces), 15)
    for index, spot in rng.sample(spots, min(wanted, len(spots))):
        if index in sites.bare or rng.random() < 0.2:
            level.add(post_name, spot.square(0.35, (0, post)), "cylinder")
        else:
            name, height = rng.choice(props), rng.uniform(0.45, PROP_HEIGHT)
            box = spot.moved(turn=rng.uniform(0, 1.5)).square(rng.uniform(0.5, 0.8), (0, height))
            level.add(name, box, "cylinder" if name in CYLINDERS else "cube")


def dress(level: Blockout, places: list[Place], sites: Sites, plain: list[int]) -> None:
    """`plain` lists the places between the start and the goal whose middle is clear, level floor."""
    rng = level.rng
    level.add(rng.choice(["Spawn", "PlayerStart"]), places[0].square(1, (0, 2)), "empty", has_role=True)
    level.add(rng.choice(["Goal", "Finish", "LevelEnd"]), places[-1].square(2, (0, 2.5)), has_role=True)
    add_checkpoints(level, places, sites, plain)
    stem = rng.choice(["Coin", "Coin", "Gem"])
    spots = [places[it].moved(along, rng.uniform(-0.7, 0.7)) for it in plain for along in (-1, 1)]
    if len(spots) < 8:
        raise NoRoom
    for spot in rng.sample(spots, min(rng.randint(8, 19), len(spots))):
        # Some take a jump.
        up = 0.9 if rng.random() < 0.8 else HEIGHT + level.player.hop
        level.add(stem, coin_box(spot, up), has_role=True)
    for index, site in sites.at.items():
        if site.startswith("unreachable_pickup"):
            add_lost_coin(level, site, places[index], stem)
