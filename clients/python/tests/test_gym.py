"""A level as a Gymnasium environment."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from playcrew import PlaycrewError
from playcrew.gym import LevelEnv, LevelVectorEnv

GOAL = slice(6, 9)


def toward_the_goal(observation, buttons):
    x, _, z = observation[GOAL]
    return [1 + int(np.sign(it)) * int(abs(it) > 0.3) for it in (x, z)] + [0] * len(buttons)


@pytest.mark.filterwarnings("error")
def test_it_passes_check_env(game):
    with gymnasium.make("Playcrew-v0", project=game) as env:
        check_env(env.unwrapped)


def test_walking_to_the_goal_is_rewarded(starter):
    with LevelEnv(starter) as env:
        (observation, _), rewards, terminated = env.reset(seed=1), [], False
        while not terminated:
            observation, reward, terminated, truncated, info = env.step(
                toward_the_goal(observation, env.buttons)
            )
            rewards.append(reward)
            assert not truncated
    assert info["completed"] and rewards[-1] == 1 and 1.8 < sum(rewards) <= 2


def test_a_death_ends_an_episode_and_waiting_runs_out_of_time(game):
    with LevelEnv(game, seconds=5) as env:
        for x, ending in [(0, (-1, True, False)), (1, (0, False, True))]:
            env.reset()
            steps = (env.step([x, 1] + [0] * len(env.buttons)) for _ in range(80))
            assert next(it for it in steps if it[2] or it[3])[1:4] == ending


def test_copies_play_apart_and_reset_themselves(starter):
    envs = gymnasium.make_vec("Playcrew-v0", num_envs=3, project=starter)
    assert isinstance(envs, LevelVectorEnv)
    first, _ = observations, _ = envs.reset(seed=1)
    still, terminated = [1, 1] + [0] * len(envs.buttons), [False]
    while not terminated[0]:
        actions = np.array([toward_the_goal(observations[0], envs.buttons), still, still])
        observations, rewards, terminated, _, infos = envs.step(actions)
        assert observations in envs.observation_space
    assert list(terminated) == list(infos["completed"]) == [True, False, False] and rewards[0] == 1
    assert (envs.step(actions)[0][0] == first[0]).all()
    envs.close()


def test_a_folder_with_no_level_is_explained(tmp_path):
    with pytest.raises(PlaycrewError, match="scene"):
        LevelEnv(tmp_path)


def test_the_manuals_example_runs(game, monkeypatch):
    monkeypatch.chdir(game)
    manual = (Path(__file__).parents[3] / "docs/training.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    assert names["observations"].shape == (8, 37)
