"""`nocross train` from the outside."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from nocross import NoCrossLinesEnv, make_agent, match
from nocross.agents.policy import PolicyAgent
from nocross.networks.network import TorchEvaluator
from nocross.train.ppo.learner import PpoLearner
from nocross.train.settings import TrainConfig, resolve_config

from runs import TINY, UPDATE, log, weights, write_config

ROOT = Path(__file__).parents[2]


def test_a_run_leaves_everything_in_its_folder(tiny_run):
    for name in ("config.json", "best_model.zip", "final_model.zip", "policy.onnx", "curves.png"):
        assert (tiny_run / name).stat().st_size
    assert list(tiny_run.glob("tensorboard/events.*"))
    assert [entry["step"] for entry in log(tiny_run)] == [UPDATE * i for i in range(1, 9)]
    assert len(list(tiny_run.glob("checkpoints/*"))) == 3
    card = json.loads((tiny_run / "policy.card.json").read_text())
    assert card["steps"] == max(gate["step"] for gate in log(tiny_run, "gates") if gate["promoted"])
    assert card["strength"]["random"]["games"] == 10


def test_a_short_run_learns_a_small_board_and_promotes(cli, tmp_path):
    changes = {"n": 6, "width": 32, "n_envs": 128, "batch_size": 128}
    changes |= {"steps": 24_000, "gate_every": 12_000, "gate_games": 400, "checkpoint_every": 10**6}
    changes |= {"pool_share": 0, "baseline_share": 0, "endgame_starts": 0}
    file = write_config(tmp_path, **changes)
    config = resolve_config(file, {})
    untrained = PolicyAgent(TorchEvaluator(PpoLearner(config).network))
    assert ", promoted" in cli("train", "--config", file, "--out", tmp_path / "run").out
    before, after = (
        match(agent, "random", 1000, seed=1, rules=config.rules).win_rate
        for agent in (untrained, make_agent(tmp_path / "run/policy.onnx"))
    )
    assert before < 0.6 < 0.72 < after


def test_a_seed_reproduces(cli, tmp_path, tiny_run):
    for seed in (0, 1):
        run = tmp_path / str(seed)
        cli("train", "--config", write_config(tmp_path), "--seed", seed, "--out", run)
        same = weights(run / "final_model.zip") == weights(tiny_run / "final_model.zip")
        assert same == (log(run) == log(tiny_run)) == (seed == 0)


def test_without_a_promotion_the_final_model_is_exported(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli(
        "train", "--config", write_config(tmp_path, gate_games=10), "--n", 2, "--minutes", 1e-6
    )
    (run,) = (tmp_path / "saved_models").iterdir()
    assert "the final model, because none was promoted" in outcome.out
    assert len(log(run)) == 1
    assert make_agent(run / "policy.onnx").evaluator.rules.n == 2


def test_plain_maskable_ppo_loads_and_plays_the_best_model(tiny_run):
    model, env = (
        MaskablePPO.load(tiny_run / "best_model.zip"),
        NoCrossLinesEnv(n=4, encoding="planes"),
    )
    observation, _ = env.reset(options={"moves": "b2 c3"})
    action, _ = model.predict(observation, action_masks=env.action_masks(), deterministic=True)
    assert action == make_agent(tiny_run / "policy.onnx").select_move(env.game)


@pytest.mark.parametrize("source", ["", "policy.onnx"])
def test_init_starts_from_the_parent_and_records_it(cli, tmp_path, tiny_run, source):
    file = write_config(tmp_path, steps=1, learning_rate=1e-9, final_learning_rate=0)
    cli("train", "--config", file, "--init", tiny_run / source, "--out", tmp_path / "child")
    parent, child = (
        weights(tiny_run / "best_model.zip"),
        weights(tmp_path / "child/final_model.zip"),
    )
    for name in parent:
        np.testing.assert_allclose(child[name], parent[name], atol=1e-6)
    card = json.loads((tmp_path / "child/policy.card.json").read_text())
    assert [(p["name"], p["config"]["n"]) for p in card["parents"]] == [(str(tiny_run / source), 4)]
    assert log(tmp_path / "child", "gates")[0]["best_step"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learnig_rate = 0.1", "unknown key 'learnig_rate' (did you mean learning_rate?)"),
        ("[ppo]\ngamma = 0.9", "unknown table [ppo]"),
        ("gamma = 1.5", "gamma = 1.5"),
        ("gamma = nan", "gamma = nan"),
        ('steps = "many"', "steps = 'many'"),
        ("steps = true", "steps = True"),
        ("steps = 0", "steps = 0"),
        ("n = 30", "n must be"),
        ("pool_share = 0.7\nbaseline_share = 0.7", "add up"),
        ('preset = "huge"', "unknown preset 'huge'"),
        ('device = "cuda:99"', "CUDA devices"),
        ('init = "nowhere.zip"', "nowhere.zip"),
        ("n_steps = 1e9", "more than this machine has"),
        ('device = "gpu"', "it should be auto, cpu"),
        ("# nothing", "holds no settings"),
        ("seed = 1\nsteps 5", "line 2"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_setting_is_named_before_any_work(cli, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    assert (
        message in cli("train", "--config", tmp_path / "bad.toml", "--out", tmp_path / "run").error
    )
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes("# café\r\nsteps = 2e3\r\nm = 2\r\n".encode(encoding))
    assert resolve_config(tmp_path / "a.toml", {}) == TrainConfig(steps=2000, m=2)


def test_a_config_as_people_paste_it(tmp_path):
    text = (
        '```toml\nsteps\xa0= "2000"\npreset = "Large"\ndevice = "\uff43pu"\ninit = "A\xa01"\n```\n'
    )
    (tmp_path / "a.toml").write_text(text, encoding="utf-8")
    config = resolve_config(tmp_path / "a.toml", {})
    assert (config.steps, config.width, config.device, config.init) == (2000, 2048, "cpu", "A\xa01")


def test_options_beat_the_file_and_the_file_beats_the_preset(tmp_path):
    config = resolve_config(write_config(tmp_path, preset="large"), {"n": 5, "minutes": 2})
    assert (config.n, config.width, config.n_epochs) == (5, TINY["width"], 10)
    assert (config.steps, config.minutes) == (None, 2)


def test_nothing_is_overwritten(cli, tmp_path, tiny_run):
    assert "--resume" in cli("train", "--out", tiny_run).error
    assert "has finished" in cli("train", "--resume", tiny_run).out
    assert "--init" in cli("train", "--resume", tiny_run, "--steps", 9).error
    assert "not empty" in cli("train", "--out", write_config(tmp_path).parent).error
    assert "not a run folder" in cli("train", "--resume", tmp_path).error


def test_a_missing_extra_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("nocross.support.errors.find_spec", lambda name: None)
    assert 'pip install ".[train]"' in cli("train").error


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("train/train_ppo.py", "train"),
        ("export/export_onnx.py", "export"),
        ("viz/validate.py", "view"),
    ],
)
def test_front_doors_take_their_commands_options(cli, script, command):
    text = subprocess.check_output([sys.executable, ROOT / script, "--help"], text=True)
    assert (
        text.split("Options:")[1].split() == cli(command, "--help").out.split("Options:")[1].split()
    )
