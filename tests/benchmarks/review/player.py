"""The player that a level is made for, and how far and how high it gets."""

import math
from dataclasses import dataclass
from random import Random

HEIGHT = 1.8
RADIUS = 0.35
STEP = 0.35


@dataclass(frozen=True)
class Player:
    flags: tuple[str, ...]
    speed: float
    jump: float
    gravity: float
    sprint: float = 0.0
    coyote_time: float = 0.0

    @property
    def top_speed(self) -> float:
        return max(self.speed, self.sprint)

    @property
    def climb(self) -> float:
        """No higher ledge can be got onto, even with a step and the capsule's round foot."""
        return self.jump + STEP + 0.3 * RADIUS

    @property
    def hop(self) -> float:
        """A ledge that is easy to jump onto."""
        return 0.6 * self.jump

    def airtime(self, rise: float) -> float:
        return math.sqrt(2 * self.jump / self.gravity) + math.sqrt(2 * (self.jump - rise) / self.gravity)

    def reach(self, rise: float = 0.0) -> float:
        """The widest gap that it clears, with a sprint and the latest jump that it is allowed."""
        sag = self.gravity * self.coyote_time**2 / 2
        return self.top_speed * (self.coyote_time + self.airtime(rise + sag)) + 1.3 * RADIUS

    def easy_gap(self, rng: Random, rise: float = 0.0) -> float:
        """A gap that is easy in both directions, at a walk."""
        return rng.uniform(0.45, 0.68) * (self.speed * self.airtime(abs(rise)) + 1.3 * RADIUS)


PRESETS = [
    Player((), 4, 0.85, 20),
    Player(("--preset", "platformer"), 7, 2, 30, coyote_time=0.1),
    Player(("--preset", "shooter"), 5, 1, 20, sprint=7.5),
    Player(("--preset", "godot"), 5, 1.03, 9.8),
]


def choose_player(rng: Random) -> Player:
    if rng.random() < 0.5:
        return rng.choice(PRESETS)
    speed, jump, gravity = rng.randint(9, 14) / 2, rng.randint(10, 17) / 10, rng.choice([15, 20, 25])
    flags = ("--speed", str(speed), "--jump-height", str(jump), "--gravity", str(gravity))
    return Player(flags, speed, jump, gravity)
