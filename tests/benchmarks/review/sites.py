"""Chooses a level's faults, and places along the way where one does not undo another."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random

from player import Player

KINDS = ["unreachable", "unreachable", "hard_jump", "softlock", "leak", "unreachable_pickup", "shortcut"]
SHARED_VARIANTS = {
    "unreachable": ["gap"],
    "hard_jump": ["gap"],
    "softlock": ["pit"],
    "unreachable_pickup": ["high", "ledge", "sealed"],
}
# With room to spare over a fifth, since players cut corners.
BYPASSED_SHARE = 0.3


class NoRoom(Exception):
    """This layout has no place for a fault, so another has to be drawn."""


def choose_faults(rng: Random, own_variants: dict[str, list[str]]) -> list[str]:
    """Each is `kind/variant`. Those on the only way come first, since they are the hardest to place."""
    variants = SHARED_VARIANTS | own_variants
    kinds = sorted(rng.sample(KINDS, rng.randint(3, 5)), key=KINDS.index)
    faults = [f"{it}/{rng.choice(variants[it])}" for it in kinds]
    # A level has one door.
    if faults[:2] == ["unreachable/door"] * 2:
        faults[1] = "unreachable/gap"
    return faults


def blocks_the_way(site: str) -> bool:
    return site.startswith(("unreachable/", "hard_jump/")) or site == "door"


def faulty_gap(site: str, player: Player, rng: Random) -> float:
    low, high = (0.93, 0.98) if site.startswith("hard_jump") else (1.15, 1.6)
    return rng.uniform(low, high) * player.reach()


@dataclass
class Sites:
    """What is at each of the `count` places along the way: a fault, or a sound feature such as `pool`."""

    rng: Random
    count: int
    at: dict[int, str] = field(default_factory=dict)
    # The places at the two ends of the shortcut.
    bypass: tuple[int, int] | None = None
    taken: set[int] = field(default_factory=set)
    # These have no scenery to stand on, which would give the player more reach.
    bare: set[int] = field(default_factory=set)

    def choose_bypass(self, pairs: list[tuple[int, int]]) -> None:
        if not pairs:
            raise NoRoom
        first, last = self.bypass = self.rng.choice(pairs)
        self.at |= {first: "bypass", last: "bypass"}
        self.bare |= {first - 1, first, first + 1, last - 1, last, last + 1}
        self.taken |= self.bare | {last - 2, last + 2}

    def is_bypassed(self, index: int, margin: int = 0) -> bool:
        return self.bypass is not None and self.bypass[0] - margin < index < self.bypass[1] + margin

    def put(self, site: str, candidates: Iterable[int]) -> int:
        free = [it for it in candidates if 2 <= it < self.count - 1 and it not in self.taken]
        free = [it for it in free if not (blocks_the_way(site) and self.is_bypassed(it, 3))]
        if not free:
            raise NoRoom
        index = self.rng.choice(free)
        self.at[index] = site
        self.taken |= {index - 1, index, index + 1}
        if blocks_the_way(site) or site.startswith("unreachable_pickup"):
            self.bare |= {index - 1, index, index + 1}
        return index
