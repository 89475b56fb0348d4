"""The envs, commands and training on the lowest versions, which `make test-lowest` installs."""

import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from packaging.version import Version

import nocross
from nocross.export import export_onnx
from nocross.game.bitboard import load, scratch, word
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env
from nocross.support import kernel_cache
from nocross.support.jit import inline, kernel
from nocross.train import train

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
ENV_IDS = [name for name in gymnasium.registry if name.startswith("NoCrossLines")]


def run(*args):
    return subprocess.check_output([sys.executable, "-m", "nocross", *map(str, args)], text=True)


def test_these_are_the_lowest_versions():
    needs = PROJECT["dependencies"] + EXTRAS["train"]
    lowest = dict(need.partition(",")[0].split(">=") for need in needs)
    installed = {name: Version(Version(version(name)).public) for name in lowest}
    assert installed == {name: Version(number) for name, number in lowest.items()}


def test_the_lowest_ray_is_the_one_tested_and_asks_for_a_token():
    lowest = Version(EXTRAS["ray"][0].split(">=")[1])
    tested = re.search(r"^ray==(.+)", (ROOT / "examples/constraints.txt").read_text(), re.M)[1]
    assert Version(tested) == lowest >= Version("2.61")


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_an_episode_ends_with_a_winner(env_id):
    env = gymnasium.make(env_id, render_mode="rgb_array", on_illegal="raise")
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    terminated = False
    while not terminated:
        observation, _, terminated, _, info = env.step(env.action_space.sample(info["action_mask"]))
        assert observation in env.observation_space
    assert info["winner"] in (0, 1)
    assert env.render().shape == (560, 560, 3)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_batch_finishes_games(env_id):
    envs = gymnasium.make_vec(env_id, 4, on_illegal="raise")
    _, info = envs.reset(seed=0)
    finished = 0
    for _ in range(200):
        observations, _, terminated, _, info = envs.step(info["action_mask"].argmax(axis=1))
        finished += terminated.sum()
    assert observations in envs.observation_space
    assert finished >= 4


def test_a_shipped_model_wins_a_match_that_can_be_drawn(tmp_path):
    games, picture = tmp_path / "games.jsonl", tmp_path / "game.png"
    result = json.loads(run("match", "ppo", "random", "--games", 20, "--json", "--save", games))
    assert result["wins"] >= 18
    run("view", games, "--save", picture)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_compiled_network_and_its_search_win():
    result = json.loads(run("match", "alphazero-v2:64", "lookahead:2", "--games", 20, "--json"))
    assert result["wins"] >= 18


def test_a_caller_gets_stack_variables_with_their_own_alignment(tmp_path, monkeypatch):
    """This LLVM puts the board in the sums' room, which is not aligned for a vector."""
    monkeypatch.setattr(kernel_cache, "_cache_root", lambda: tmp_path)

    @inline
    def summed(index):
        sums = scratch(0, 100)
        for place in range(100):
            sums[place] = place * index
        return sums[index]

    @inline
    def word_of(table, index):
        return word(load(table, 0), index)

    @kernel
    def both(table, index):
        return word_of(table, summed(index))

    assert both(np.array([[5, 6, 7, 8]], np.uint64), 1) == 6
    (result,) = both.overloads.values()
    code = str(result.library._get_module_for_linking())
    (place,) = re.findall(r"store <4 x i64> .* (%\S+), align 32", code)
    assert f"{place} = alloca <4 x i64>, align 32" in code


def test_workers_rate_an_agent():
    report = json.loads(run("rate", "lookahead:2", "--games", 40, "--workers", 2, "--json"))
    assert report["matches"][0]["wins"] > 30


def test_a_short_run_learns_and_logs_for_tensorboard(tmp_path):
    run = train(steps=40_000, out=tmp_path / "run")
    assert nocross.match(run.policy, "random", 200).win_rate > 0.75
    assert list(run.folder.rglob("events.out.tfevents.*"))


def test_a_policy_from_stable_baselines_exports_and_plays_its_moves(tmp_path):
    env = make_vec_env("NoCrossLines-v0", n_envs=16, encoding="compact")
    model = SelfPlayPPO(TwoBranchPolicy, env, n_steps=16, batch_size=256, seed=0).learn(512)
    game = nocross.Game.from_moves([90, 119])
    observation, mask = nocross.encode(game, "compact"), game.legal_mask()
    move, _ = model.predict(observation, action_masks=mask, deterministic=True)
    policy = export_onnx(model, tmp_path / "policy.onnx").path
    assert nocross.make_agent(policy).select_move(game) == move


def test_a_network_of_ones_own_exports_and_plays_its_moves(tmp_path):
    class Own(torch.nn.Linear):
        def forward(self, obs, action_mask):
            logits = super().forward(obs)
            return logits, logits[:, :1].tanh()

    torch.manual_seed(0)
    network, game = Own(592, 196), nocross.Game.from_moves([90, 119])
    logits, _ = network(torch.as_tensor(nocross.encode(game)[None]), None)
    policy = export_onnx(network, tmp_path / "own.onnx", env=gymnasium.make("NoCrossLines-v0")).path
    assert nocross.make_agent(policy).select_move(game) == max(
        game.legal_moves(), key=logits[0].tolist().__getitem__
    )


def test_help_can_be_printed():
    assert "--games" in run("match", "--help")
    assert nocross.__version__ in run("--version")
