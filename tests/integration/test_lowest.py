"""The envs and the commands on the lowest declared versions, which `make test-lowest` installs."""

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
from packaging.version import Version

import nocross
from nocross.game.bitboard import load, scratch, word
from nocross.support import kernel_cache
from nocross.support.jit import inline, kernel

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
ENV_IDS = [name for name in gymnasium.registry if name.startswith("NoCrossLines")]


def run(*args):
    return subprocess.check_output([sys.executable, "-m", "nocross", *map(str, args)], text=True)


def test_these_are_the_lowest_versions():
    lowest = dict(need.split(">=") for need in PROJECT["dependencies"])
    installed = {name: Version(version(name)) for name in lowest}
    assert installed == {name: Version(number) for name, number in lowest.items()}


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


def test_help_can_be_printed():
    assert "--games" in run("match", "--help")
    assert nocross.__version__ in run("--version")
