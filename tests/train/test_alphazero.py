"""Whole AlphaZero runs."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from nocross import Rules, make_agent
from nocross.arena.marking import won_games
from nocross.cli.options import with_ray_address
from nocross.support.run_layout import read_log
from nocross.train import train as train_call
from nocross.train.alphazero import learner as learning
from nocross.train.alphazero.learner import AlphaZeroLearner

from runs import TINY_ALPHAZERO, log, weights, write_config


def train(cli, folder, *args, **changes):
    config = write_config(folder, TINY_ALPHAZERO, **changes)
    return cli("train", "--config", config, "--out", folder / "run", "--workers", 1, *args)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alphazero")
    train_call(write_config(folder, TINY_ALPHAZERO), out=folder / "run", workers=1)
    return folder / "run"


def test_a_run_logs_each_generation_and_leaves_what_ppo_does(run, tiny_run):
    names = {path.name for path in tiny_run.iterdir()} - {"best_model.zip", "gates.jsonl"}
    assert {path.name for path in run.iterdir()} == names
    entries = log(run)
    assert [entry["generation"] for entry in entries] == list(range(1, len(entries) + 1))
    for entry in entries:
        assert min(entry[key] for key in ("policy_loss", "value_loss", "entropy")) > 0
        assert entry["first_player_wins"] + entry["second_player_wins"] == pytest.approx(1)
        assert 8 < entry["distinct_games"] <= 16
        assert 3 < entry["game_length"] <= 16
        assert 0 < entry["solver_accuracy"] <= 1
    card = json.loads((run / "policy.card.json").read_text())
    assert (card["value_kind"], card["steps"]) == ("result", entries[-1]["step"])


@pytest.mark.slow
def test_it_learns(cli, tmp_path):
    sizes = {"width": 32, "generation_games": 64, "n_envs": 64}
    assert train(cli, tmp_path, steps=6000, learning_rate=4e-3, **sizes).code == 0
    first, *_, last = log(tmp_path / "run")
    assert last["solver_accuracy"] > first["solver_accuracy"] + 0.1
    assert last["value_loss"] < first["value_loss"]
    agent = make_agent(f"{tmp_path}/run/policy.onnx:64")
    assert sum(game.won for pair in won_games(agent, 40, Rules(n=4)) for game in pair) > 32


@pytest.mark.slow
def test_two_workers_give_the_same_weights(cli, tmp_path, run):
    assert train(cli, tmp_path, "--workers", 2).code == 0
    assert weights(tmp_path / "run/final_model.zip") == weights(run / "final_model.zip")


@pytest.mark.parametrize("settings", [{}, {"encoding": "compact", "overlap": True, "steps": 600}])
def test_a_resumed_run_ends_as_an_unbroken_one(cli, tmp_path, monkeypatch, settings):
    (tmp_path / "whole").mkdir()
    assert train(cli, tmp_path / "whole", **settings).code == 0
    update = AlphaZeroLearner.update

    def interrupted(learner, progress):
        if learner.generation == 1:
            signal.raise_signal(signal.SIGINT)
        return update(learner, progress)

    with monkeypatch.context() as patch:
        patch.setattr(AlphaZeroLearner, "update", interrupted)
        assert train(cli, tmp_path, **settings).code == 130
    whole = tmp_path / "whole/run"
    run = tmp_path / "run"
    assert cli("train", "--resume", run, "--workers", 1).code == 0
    assert log(run) == log(whole)
    assert weights(run / "final_model.zip") == weights(whole / "final_model.zip")


@pytest.mark.parametrize(("overlap", "order"), [(False, "PLPLPL"), (True, "PPLPLL")])
def test_overlap_hands_out_the_next_games_before_it_learns(tmp_path, monkeypatch, overlap, order):
    """In the order, P is handing out games to play, and L is learning."""
    events = []
    players = []
    begin = learning.generation_jobs
    learn = AlphaZeroLearner._learn_from_window

    def begun(config, policy, *args):
        events.append("P")
        players.append(policy)
        return begin(config, policy, *args)

    def learnt(*args):
        events.append("L")
        return learn(*args)

    monkeypatch.setattr(learning, "generation_jobs", begun)
    monkeypatch.setattr(AlphaZeroLearner, "_learn_from_window", learnt)
    config = write_config(tmp_path, TINY_ALPHAZERO, overlap=overlap, steps=250)
    train_call(config, out=tmp_path / "run", workers=1)
    assert "".join(events) == order
    assert (players[0] == players[1]) == overlap
    assert players[1] != players[2]


@pytest.mark.slow
def test_strength_is_measured_with_search_against_the_chosen_opponent(tmp_path):
    def strength(name, **settings):
        config = write_config(
            tmp_path, TINY_ALPHAZERO, steps=1, strength_opponent="uct:20", strength_games=200
        )
        run = train_call(config, out=tmp_path / name, workers=1, **settings)
        return read_log(run.folder / "strength.jsonl")

    (alone, _) = strength("alone")
    (first, last) = strength("search", strength_simulations=50)
    assert first["baselines"]["uct:20"]["wins"] > alone["baselines"]["uct:20"]["wins"] + 30
    assert first["cpu_seconds"] == 0 < last["cpu_seconds"]


def test_either_algorithm_goes_on_from_the_other(cli, tmp_path, run, tiny_run):
    assert train(cli, tmp_path, "--init", tiny_run, "--steps", 1).code == 0
    config = write_config(tmp_path, steps=1)
    assert cli("train", "--config", config, "--init", run, "--out", tmp_path / "ppo").code == 0


def test_divergence_stops_the_run(cli, tmp_path):
    assert "diverged" in train(cli, tmp_path, learning_rate=1e30, max_grad_norm=1e30).error


@pytest.mark.slow
def test_the_script_chooses_the_preset_unless_it_resumes(run, tmp_path):
    def script(*args):
        path = Path(__file__).parents[2] / "train/train_alphazero.py"
        return subprocess.run([sys.executable, path, *args], capture_output=True, text=True)

    assert "this run's algorithm is alphazero" in script("--reward", "sparse").stderr
    assert f"--resume {run} --steps" in script("--resume", run).stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gamma": 0.5}, "gamma is a setting of ppo, and this run's algorithm is alphazero"),
        ({"preset": "quick"}, "is a setting of alphazero, and this run's algorithm is ppo"),
        ({"overlap": "maybe"}, "overlap = 'maybe'"),
        ({"encoding": "relative"}, "'flat', 'planes' or 'compact'"),
        ({"quick_simulations": 8}, "quick_simulations must be fewer than simulations"),
        ({"batch_size": 10**12}, "more than this machine has"),
    ],
)
def test_bad_settings_are_named_before_any_work(cli, tmp_path, changes, message):
    assert message in train(cli, tmp_path, **changes).error
    assert not (tmp_path / "run").exists()


def test_ppo_has_no_workers(cli, tmp_path):
    assert "this run is PPO" in cli("train", "--out", tmp_path / "run", "--workers", 2).error


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("train --ray", "train --ray=local"),
        ("train --ray --steps 5", "train --ray=local --steps 5"),
        ("rate --ray uct:1000 ppo", "rate --ray=local uct:1000 ppo"),
        ("rate --ray my.onnx:50", "rate --ray=local my.onnx:50"),
        ("rate --ray head:6379 ppo", "rate --ray head:6379 ppo"),
        ("rate ppo --ray auto", "rate ppo --ray auto"),
    ],
)
def test_the_ray_address_may_be_left_out(typed, meant):
    assert with_ray_address(typed.split()) == meant.split()
