"""`nocross train` from the outside."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from nocross import NoCrossLinesEnv, make_agent, match
from nocross.train import train

from runs import TINY, TINY_ALPHAZERO, UPDATE, log, weights, write_config

ROOT = Path(__file__).parents[2]


def test_a_run_leaves_everything_in_its_folder(tiny_run):
    for name in ("config.json", "best_model.zip", "final_model.zip", "policy.onnx", "curves.png"):
        assert (tiny_run / name).stat().st_size
    assert list(tiny_run.glob("tensorboard/events.*"))
    assert [entry["step"] for entry in log(tiny_run)] == [UPDATE * i for i in range(1, 9)]
    assert len(list(tiny_run.glob("checkpoints/*"))) == 3
    card = json.loads((tiny_run / "policy.card.json").read_text())
    assert card["steps"] == max(gate["step"] for gate in log(tiny_run, "gates") if gate["promoted"])
    assert card["benchmark"]["rates"]["random"] == card["strength"]["random"]["win_rate"]


def test_a_short_run_learns_a_small_board_and_promotes(cli, tmp_path):
    changes = {"n": 6, "width": 32, "n_envs": 128, "batch_size": 128}
    changes |= {"steps": 24_000, "gate_every": 12_000, "gate_games": 400, "checkpoint_every": 10**6}
    changes |= {"pool_share": 0, "baseline_share": 0, "endgame_starts": 0}
    file = write_config(tmp_path, **changes)
    assert ", promoted" in cli("train", "--config", file, "--out", tmp_path / "run").out
    assert match(tmp_path / "run/policy.onnx", "random", 1000, seed=1).win_rate > 0.72


def test_a_seed_reproduces(cli, tmp_path, tiny_run):
    for seed in (0, 1):
        run = tmp_path / str(seed)
        cli("train", "--config", write_config(tmp_path), "--seed", seed, "--out", run)
        same = weights(run / "final_model.zip") == weights(tiny_run / "final_model.zip")
        assert same == (log(run) == log(tiny_run)) == (seed == 0)


def test_a_run_gates_at_each_quarter_and_keeps_snapshots_if_asked(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = write_config(tmp_path, gate_games=10)
    cli("train", "--config", config, "--set", "gate_every=none", "--set", "keep_snapshots=true")
    (run,) = (tmp_path / "saved_models").iterdir()
    assert [gate["step"] for gate in log(run, "gates")] == [UPDATE * i for i in (2, 4, 6, 8)]
    snapshots = sorted(run.glob("snapshots/*"))
    assert len(snapshots) == 5
    assert weights(snapshots[-1]) == weights(run / "final_model.zip")
    rated = json.loads(cli("rate", run, "--games", 2, "--workers", 1, "--json").out)["agents"]
    steps = [f"step {entry['step']:,}" for entry in log(run, "strength")]
    assert [row["agent"] for row in rated[2:]] == steps


@pytest.mark.parametrize("base", [TINY, TINY_ALPHAZERO], ids=["ppo", "alphazero"])
@pytest.mark.slow
def test_a_parent_that_is_not_beaten_is_what_the_run_gives(cli, tmp_path, base):
    network = {"encoding": "compact", "width": 64, "blocks": 2, "gate_games": 60}
    file = write_config(tmp_path, base | network, steps=200, learning_rate=0.05, gate_every=200)
    said = cli("train", "--config", file, "--init", "alphazero-v2", "--out", tmp_path / "child").out
    assert "from the parent, alphazero-v2" in said
    parent = weights("alphazero-v2")
    assert weights(tmp_path / "child/policy.onnx") == parent
    assert weights(tmp_path / "child/best_model.zip") == parent
    assert weights(tmp_path / "child/final_model.zip") != parent


def test_stages_start_from_each_other_and_resume(tmp_path):
    file = write_config(tmp_path, steps=2 * UPDATE, gate_games=10)
    file.write_text(file.read_text() + "[[stages]]\n[[stages]]\nseed = 1\nsteps = 1\n")
    whole = train(file, out=tmp_path / "whole")
    assert [len(log(whole.folder / name)) for name in ("stage-1", "")] == [2, 1]
    card = json.loads((whole.folder / "policy.card.json").read_text())
    assert [parent["name"] for parent in card["parents"]] == ["stage-1"]
    stopped = train(file, out=tmp_path / "run", on_progress=lambda _: False)
    assert (stopped.finished, stopped.folder) == (False, tmp_path / "run")
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    assert train(resume=moved).finished
    assert weights(moved / "final_model.zip") == weights(whole.folder / "final_model.zip")


def test_workers_serve_a_later_alphazero_stage(tmp_path):
    stages = [TINY, {"preset": "alphazero"}]
    assert (
        train(stages=stages, workers=2, out=tmp_path, on_progress=lambda _: False).steps == UPDATE
    )


def test_a_run_leaves_the_callers_random_numbers_alone(tmp_path):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = states()
    train(out=tmp_path, on_progress=lambda _: False, **TINY | {"seed": 77})
    assert states() == before


def test_any_player_is_an_opponent_but_none_is_run_from_a_file(tmp_path):
    def first(game):
        calls.append(game)
        return game.legal_moves()[0]

    calls = []
    opponents = {"baseline": first, "strength_opponent": "alphazero-v2"}
    settings = TINY | opponents | {"steps": 2 * UPDATE, "gate_games": 10}
    train(out=tmp_path, on_progress=lambda _: False, **settings)
    assert calls
    with pytest.raises(ValueError, match="baseline is an engine or a player of your own"):
        train(resume=tmp_path)
    assert train(resume=tmp_path, baseline=first).finished
    assert list(log(tmp_path, "strength")[-1]["baselines"]) == ["alphazero-v2"]


def test_plain_maskable_ppo_loads_and_plays_the_best_model(tiny_run):
    model = MaskablePPO.load(tiny_run / "best_model.zip")
    env = NoCrossLinesEnv(n=4, encoding="planes")
    observation, _ = env.reset(options={"moves": "b2 c3"})
    action, _ = model.predict(observation, action_masks=env.action_masks(), deterministic=True)
    assert action == make_agent(tiny_run / "policy.onnx").select_move(env.game)


@pytest.mark.parametrize("source", ["", "policy.onnx"])
def test_init_starts_from_the_parent_and_records_it(cli, tmp_path, tiny_run, source):
    file = write_config(tmp_path, steps=1, learning_rate=1e-9, final_learning_rate=0)
    cli("train", "--config", file, "--init", tiny_run / source, "--out", tmp_path / "child")
    parent = weights(tiny_run / "best_model.zip")
    child = weights(tmp_path / "child/final_model.zip")
    for name in parent:
        np.testing.assert_allclose(child[name], parent[name], atol=1e-6)
    card = json.loads((tmp_path / "child/policy.card.json").read_text())
    assert [(p["name"], p["config"]["n"]) for p in card["parents"]] == [(str(tiny_run / source), 4)]
    assert log(tmp_path / "child", "gates")[0]["best_step"] == 0


def test_nothing_is_overwritten(cli, tmp_path, tiny_run):
    assert "--resume" in cli("train", "--out", tiny_run).error
    assert "has finished" in cli("train", "--resume", tiny_run).out
    assert "--init" in cli("train", "--resume", tiny_run, "--n", 9).error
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


def test_tensorboard_gets_the_settings_and_the_final_rating(tiny_run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugins.hparams import metadata

    events = EventAccumulator(str(tiny_run / "tensorboard")).Reload()
    content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    settings = metadata.parse_session_start_info_plugin_data(content).hparams
    assert (settings["width"].number_value, settings["encoding"].string_value) == (16, "planes")
    card = json.loads((tiny_run / "policy.card.json").read_text())
    assert [e.value for e in events.Scalars("benchmark/rating")] == [card["benchmark"]["rating"]]
