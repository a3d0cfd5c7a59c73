"""One `playcrew env` process, which plays any number of copies of a level."""

import json
import subprocess
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..errors import PlaycrewError
from ..program import AnyPath, find_program, find_project

# Observations are clipped to this many metres, or metres a second.
LIMIT = 1e5
MAX_TICKS_PER_STEP = 600
MAX_SEED = 2**53


def reset_request(random: np.random.Generator) -> dict[str, Any]:
    return {"reset": int(random.integers(MAX_SEED))}


@dataclass(frozen=True)
class Transition:
    observation: NDArray[np.float32]
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


def stop(process: "subprocess.Popen[str]") -> None:
    """The process ends when its input is closed."""
    process.communicate()


class Copies:
    def __init__(
        self, project: AnyPath, scene: str | None, seconds: float | None, ticks: int, program: AnyPath | None
    ) -> None:
        if not 1 <= ticks <= MAX_TICKS_PER_STEP:
            hint = f"give 1 to {MAX_TICKS_PER_STEP}"
            raise PlaycrewError("invalid_arguments", f"`ticks_per_step` is {ticks}", hint)
        given = {"project": find_project(project), "scene": scene, "seconds": seconds}
        flags = [f"--{name}={it}" for name, it in given.items() if it is not None]
        command = [find_program(program), "env", "--json", *flags]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.close = weakref.finalize(self, stop, self._process)
        level = self._read()
        self.buttons: list[str] = level["buttons"]
        self._size, self._ticks = level["size"], ticks

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        actions = spaces.MultiDiscrete([3, 3] + [2] * len(self.buttons))
        return spaces.Box(-LIMIT, LIMIT, (self._size,), np.float32), actions

    def step_request(self, action: NDArray[np.int64]) -> dict[str, Any]:
        x, z, *buttons = (int(it) for it in action)
        down = [bool(it) for it in buttons]
        return {"step": {"direction": [x - 1, z - 1], "buttons": down, "ticks": self._ticks}}

    def _read(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        # An error is the last thing that it prints, and may take several lines.
        if not line.startswith(("[", '{"buttons"')):
            said = json.loads(line + self._process.stdout.read() or "{}")
            raise PlaycrewError.from_host(said, "`playcrew env` ended")
        return json.loads(line)

    def send(self, requests: list[dict[str, Any]]) -> list[Transition]:
        print(json.dumps(requests), file=self._process.stdin, flush=True)
        return [
            Transition(
                np.array(it["observation"], np.float32).clip(-LIMIT, LIMIT),
                float(it["reward"]),
                it["completed"] or it["died"],
                it["timed_out"],
                {"completed": it["completed"], "died": it["died"], "events": tuple(it["events"])},
            )
            for it in self._read()
        ]
