"""Runs each example briefly, as a user would, and tries other libraries' adapters on the envs."""

import re
import runpy
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium
import pytest

from loopback import ray_environment

EXAMPLES = Path(__file__).parents[2] / "examples"


def output(folder, name, *args):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *args],
        cwd=folder,
        env=ray_environment(folder),
        text=True,
        capture_output=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def wins_against_random(folder, *command):
    printed = output(folder, *command, "--games", "400")
    return float(re.search(r"against random: ([\d.]+)% of 400 games", printed)[1])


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
    assert wins_against_random(tmp_path, *command.split()) >= 70


@pytest.mark.parametrize("model", ["ppo-v3", "alphazero-v3"])
def test_an_onnx_file_plays_with_onnxruntime_alone(model, tmp_path):
    policy = EXAMPLES.parent / f"saved_models/{model}.onnx"
    assert wins_against_random(tmp_path, "play_onnx.py", policy) >= 90


def test_optuna_rates_one_trial_and_prunes_another(tmp_path, monkeypatch):
    import optuna

    printed = output(tmp_path, "optuna_search.py", "--trials", "1", "--steps", "8192")
    assert re.search(r"rates -?\d+.*\nnocross train .* --set learning_rate=", printed)

    monkeypatch.chdir(tmp_path)
    objective = runpy.run_path(str(EXAMPLES / "optuna_search.py"))["objective"]
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(lower=1.1))
    study.optimize(partial(objective, steps=16384), n_trials=1)
    assert study.trials[0].state == optuna.trial.TrialState.PRUNED
    assert study.trials[0].last_step < 16384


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
