"""A faulty level and its sound twin, held as one list of pieces. Metres, with Y up."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal, NotRequired, TypedDict

from player import Player

Vector = tuple[float, float, float]
Span = tuple[float, float]
Shape = Literal["cube", "cylinder", "ramp", "empty"]


def turned(point: Vector, yaw: float) -> Vector:
    x, y, z = point
    return (x * math.cos(yaw) + z * math.sin(yaw), y, z * math.cos(yaw) - x * math.sin(yaw))


def around(middle: float, size: float) -> Span:
    return (middle - size / 2, middle + size / 2)


@dataclass(frozen=True)
class Box:
    centre: Vector
    size: Vector
    yaw: float


@dataclass(frozen=True)
class Place:
    """A room or a platform. Its own axes go along the way, across it, and up from its floor."""

    origin: Vector
    yaw: float = 0.0
    length: float = 0.0
    width: float = 0.0

    @property
    def along(self) -> Span:
        return around(0, self.length)

    @property
    def across(self) -> Span:
        return around(0, self.width)

    def point(self, along: float = 0, across: float = 0, up: float = 0) -> Vector:
        x, y, z = turned((along, up, across), self.yaw)
        return (self.origin[0] + x, self.origin[1] + y, self.origin[2] + z)

    def moved(self, along: float = 0, across: float = 0, up: float = 0, turn: float = 0) -> "Place":
        return replace(self, origin=self.point(along, across, up), yaw=self.yaw + turn)

    def box(self, along: Span, across: Span, up: Span) -> Box:
        size = (along[1] - along[0], up[1] - up[0], across[1] - across[0])
        assert min(size) > 0, size
        return Box(self.point(sum(along) / 2, sum(across) / 2, sum(up) / 2), size, self.yaw)

    def square(self, side: float, up: Span) -> Box:
        return self.box(around(0, side), around(0, side), up)


@dataclass
class Piece:
    name: str
    faulty: Box | None
    sound: Box | None
    shape: Shape
    # Its name gives it a role, such as a hazard's or a door's.
    has_role: bool


class Fault(TypedDict):
    """What a right report says: a name from each list in `names`, and a place `within` these metres."""

    kind: str
    variant: str
    names: list[list[str]]
    position: Vector
    within: NotRequired[float]


@dataclass
class Blockout:
    rng: Random
    player: Player
    pieces: list[Piece] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    uses: Counter[str] = field(default_factory=Counter)

    def add(self, stem: str, box: Box, shape: Shape = "cube", has_role: bool = False) -> str:
        return self.vary(stem, box, box, shape, has_role)

    def vary(
        self, stem: str, faulty: Box | None, sound: Box | None, shape: Shape = "cube", has_role: bool = False
    ) -> str:
        """Adds a piece that differs in the twin, and numbers its name as Blender would."""
        name = f"{stem}.{self.uses[stem]:03}" if self.uses[stem] else stem
        self.uses[stem] += 1
        self.pieces.append(Piece(name, faulty, sound, shape, has_role))
        return name

    def plant(self, site: str, names: list[list[str]], position: Vector, within: float | None = None) -> None:
        kind, variant = site.split("/")
        self.faults.append(Fault(kind=kind, variant=variant, names=names, position=position))
        if within is not None:
            self.faults[-1]["within"] = within
