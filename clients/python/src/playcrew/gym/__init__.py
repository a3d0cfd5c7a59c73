"""A level as a Gymnasium environment. Needs the extra: `playcrew[gym]`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..program import AnyPath
from .copies import Copies, Transition, reset_request

__all__ = ["LevelEnv", "LevelVectorEnv"]

Observation = NDArray[np.float32]
Action = NDArray[np.int64]
Info = dict[str, Any]


class LevelEnv(gymnasium.Env[Observation, Action]):
    """An episode ends when the level is completed, at the first death, or after `seconds`."""

    def __init__(
        self,
        project: AnyPath = ".",
        *,
        scene: str | None = None,
        seconds: float | None = None,
        ticks_per_step: int = 4,
        program: AnyPath | None = None,
    ) -> None:
        self._copies = Copies(project, scene, seconds, ticks_per_step, program)
        self.buttons = self._copies.buttons
        self.observation_space, self.action_space = self._copies.spaces()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        [first] = self._copies.send([reset_request(self.np_random)])
        return first.observation, first.info

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        [it] = self._copies.send([self._copies.step_request(action)])
        return it.observation, it.reward, it.terminated, it.truncated, it.info

    def close(self) -> None:
        self._copies.close()


class LevelVectorEnv(VectorEnv[Observation, Action, NDArray[Any]]):
    """Many copies in one process, on every core. One that has ended is reset on its next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
        project: AnyPath = ".",
        *,
        scene: str | None = None,
        seconds: float | None = None,
        ticks_per_step: int = 4,
        program: AnyPath | None = None,
    ) -> None:
        self._copies = Copies(project, scene, seconds, ticks_per_step, program)
        self.num_envs, self.buttons = num_envs, self._copies.buttons
        self.single_observation_space, self.single_action_space = self._copies.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._has_ended = [False] * num_envs

    def _gather(self, transitions: list[Transition]) -> tuple[Observation, Info]:
        self._has_ended = [it.terminated or it.truncated for it in transitions]
        infos: Info = {}
        for index, it in enumerate(transitions):
            infos = self._add_info(infos, it.info, index)
        return np.stack([it.observation for it in transitions]), infos

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        return self._gather(self._copies.send([reset_request(self.np_random) for _ in range(self.num_envs)]))

    def step(self, actions: Action) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        requests = [
            reset_request(self.np_random) if has_ended else self._copies.step_request(action)
            for has_ended, action in zip(self._has_ended, actions, strict=True)
        ]
        played = self._copies.send(requests)
        observations, infos = self._gather(played)
        rewards = np.array([it.reward for it in played])
        terminated, truncated = np.array([[it.terminated, it.truncated] for it in played]).T
        return observations, rewards, terminated, truncated, infos

    def close_extras(self, **_: Any) -> None:
        self._copies.close()


gymnasium.register(
    "Playcrew-v0", entry_point="playcrew.gym:LevelEnv", vector_entry_point="playcrew.gym:LevelVectorEnv"
)
