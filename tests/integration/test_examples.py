"""Runs each example briefly, as a user would, and tries other libraries' adapters on the envs."""

import re
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium
import pytest

from loopback import ray_environment

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    "command",
    [
        "sb3_contrib_ppo.py --steps 20000",
        "sb3_ppo.py --steps 100000",
        "torch_ppo.py --steps 10000",
        "rllib_ppo.py --steps 20000 --runners 2",
        "tianshou_dqn.py --steps 4000",
        "torchrl_ppo.py --steps 20480",
    ],
)
def test_a_short_run_learns_to_beat_random(command, tmp_path):
    name, *flags = command.split()
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *flags, "--games", "400"],
        cwd=tmp_path,
        env=ray_environment(tmp_path),
        text=True,
        capture_output=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert float(re.search(r"against random: ([\d.]+)% of 400 games", done.stdout)[1]) >= 70


def test_maskable_ppo_in_spawned_workers():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import SubprocVecEnv

    make_env = partial(gymnasium.make, "nocross:NoCrossLinesVs-v0", on_illegal="raise")
    with closing(SubprocVecEnv([make_env] * 2, "spawn")) as envs:
        assert MaskablePPO("MlpPolicy", envs, n_steps=128).learn(256).num_timesteps == 256


@pytest.mark.parametrize(
    "options",
    [
        {"autoreset_mode": "SameStep", "reward_terms": False},
        {"autoreset_mode": "Disabled", "dict_obs": "pettingzoo"},
    ],
)
def test_torchrl_sees_each_game_end_and_the_next_begin(options):
    from torchrl.envs import GymWrapper

    envs = gymnasium.make_vec("nocross:NoCrossLines-v0", 4, n=4, **options)
    steps = GymWrapper(envs, categorical_action_encoding=True).rollout(
        40, break_when_any_done=False
    )
    done = steps["next", "done"][..., 0]
    assert done.sum() > 8
    assert steps["next", "observation"][done].any(-1).all()
    assert not steps["next", "action_mask"][done].any()
    assert not steps["observation"][:, 1:][done[:, :-1]].any()  # the empty board
    assert steps["action_mask"][:, 1:][done[:, :-1]].all()


def test_the_pettingzoo_env_in_tianshou_and_torchrl():
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from torchrl.envs import PettingZooWrapper

    import nocross.pettingzoo

    env = PettingZooEnv(nocross.pettingzoo.env(on_illegal="raise"))
    players = MultiAgentOffPolicyAlgorithm(algorithms=[Random(env.action_space)] * 2, env=env)
    collector = Collector(players, DummyVectorEnv([lambda: env]))
    assert collector.collect(n_episode=5, reset_before_collect=True).n_collected_episodes == 5

    wrapped = PettingZooWrapper(nocross.pettingzoo.env(on_illegal="raise"), use_mask=True)
    assert wrapped.rollout(300)["next", "done"][-1]
