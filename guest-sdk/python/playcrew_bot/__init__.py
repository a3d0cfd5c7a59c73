"""Write Playcrew bots in Python. The modules are the interfaces of wit/policy.wit."""

from collections.abc import Mapping
from typing import Any, ClassVar

from wit_world import Persona
from wit_world.imports import input, links, look_ahead, navigator, routes, run, senses, steering
from wit_world.imports.navigator import Progress
from wit_world.imports.types import Bounds, Vec3

from .values import to_plain

__all__ = [
    "Bounds",
    "Persona",
    "Policy",
    "Progress",
    "Vec3",
    "file_finding",
    "input",
    "links",
    "look_ahead",
    "navigator",
    "routes",
    "run",
    "senses",
    "steering",
    "to_plain",
    "vars_of",
]


class Policy:
    """A bot. Each run gets a fresh one. Its docstring describes it in `playcrew component list`."""

    OPTIONS: ClassVar[Mapping[str, Any]] = {}
    """The keys of the playtest's `options`, each with its default."""

    def __init__(self, persona: Persona, options: Mapping[str, Any]) -> None:
        self.persona, self.options = persona, options

    def decide(self, time: float) -> None:
        """Called before each tick, with the seconds since the run began."""
        raise NotImplementedError("a bot needs a `decide` method")

    def finish(self) -> None:
        """Called once after the last tick, however the run ended."""


def vars_of(entity: int) -> dict[str, Any]:
    return to_plain(senses.vars(entity)) or {}


def file_finding(category: str, severity: run.Severity, summary: str, at: Vec3 | None = None) -> None:
    """Findings with the same summary are one finding."""
    run.file_finding(run.Finding(category, severity, summary, "", summary, at))
