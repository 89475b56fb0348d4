"""Runs each example as a user would. In each, an illegal move raises and fails the run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from loopback import ray_environment

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, folder):
    script = EXAMPLES / name
    done = subprocess.run(
        [sys.executable, script],
        cwd=folder,
        env=ray_environment(folder),
        text=True,
        capture_output=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return {key: float(value) for key, value in re.findall(r"(?m)^(\w+): ([\d.]+)$", done.stdout)}


def test_sb3_contrib_learns_to_beat_random(tmp_path):
    result = run("sb3_contrib_ppo.py", tmp_path)
    assert result["after"] > max(0.65, result["before"] + 0.08)  # of 2,000 games each


@pytest.mark.parametrize("name", ["rllib_ppo.py", "tianshou_dqn.py", "torchrl_ppo.py"])
def test_trains_without_an_illegal_move(name, tmp_path):
    assert run(name, tmp_path)["steps"] >= 2000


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
