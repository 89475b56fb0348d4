"""What users stored with a release opens in this one. Never regenerate tests/stored/: add to it."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from nocross import Game, benchmark, make_agent, match
from nocross.agents.policy import evaluate
from nocross.agents.shipped import VERSIONED, shipped_model
from nocross.inference.card import card_path
from nocross.train import train

from runs import log

ROOT = Path(__file__).parent.parent
STORED = sorted((ROOT / "tests/stored").glob("v*[0-9]"))
releases = pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)


@releases
@pytest.mark.parametrize("name", ["flat", "planes"])
def test_policies_and_model_zips_give_their_old_outputs(cli, tmp_path, stored, name):
    expected = json.loads((stored / "outputs.json").read_text())
    assert cli("export", stored / f"{name}.zip", "-o", tmp_path / "again.onnx").code == 0
    for path in (stored / f"{name}.onnx", tmp_path / "again.onnx"):
        evaluator = make_agent(path).evaluator
        game = Game.from_moves(expected["moves"], evaluator.rules)
        logits, values = evaluate(evaluator, [game])
        outputs = [*logits[0, game.legal_moves()], values[0]]
        np.testing.assert_allclose(outputs, expected[name], atol=1e-4)


@releases
def test_a_stopped_run_resumes(cli, tmp_path, stored):
    run = shutil.copytree(stored / "run", tmp_path / "run")
    assert "Resuming from step 768" in cli("train", "--resume", run).out
    assert [entry["step"] for entry in log(run)] == [256, 512, 768, 1024]
    assert (run / "policy.onnx").exists()


def test_a_stored_run_resumes_with_the_reward_that_it_began_with(tmp_path):
    run = train(resume=shutil.copytree(ROOT / "tests/stored/v1/shaped_run", tmp_path / "run"))
    designers = {"pressure": 0.9, "blunder": -3, "kill": 3, "win": 1, "missed_kill": 0}
    assert (run.finished, run.config.reward_weights) == (True, designers)


def test_a_stored_card_keeps_its_run_finished(tmp_path):
    stage = train(resume=shutil.copytree(ROOT / "tests/stored/v2/run/stage-1", tmp_path / "run"))
    assert (stage.finished, stage.steps) == (True, 256)
    assert 0 <= stage.strength["random"] <= 1


def test_a_record_replays(cli):
    result = json.loads(cli("check", ROOT / "tests/stored/v1/game.json", "--json").out)
    assert (result["ok"], result["winner"]) == (True, 0)


@pytest.mark.parametrize("name", VERSIONED)
@pytest.mark.slow
def test_a_shipped_model_is_what_its_card_says(name):
    path = shipped_model(name)
    card = json.loads(card_path(path).read_text())
    assert path.stat().st_size <= 1e6
    assert card["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    if "benchmark" in card:  # whose long openings give other win rates than a match's
        low, high = benchmark(name, effort=0.2).interval
        assert low < card["benchmark"]["rating"] < high
    else:
        low, high = match(make_agent(name), "lookahead:4", 200).interval
        assert low < card["strength"]["lookahead:4"]["win_rate"] < high


# alphazero is small so that it can search fast. Alone, its edge is too slight for 200 games.
@pytest.mark.parametrize("spec", ["ppo", "ppo-v2", "alphazero:16", "alphazero-v2:16"])
@pytest.mark.slow
def test_a_shipped_model_beats_the_baseline(spec):
    low, _ = match(spec, "lookahead:4", 200).interval
    assert low > 0.5


def test_a_stopped_alphazero_run_resumes(cli, tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/v1/alphazero_run", tmp_path / "run")
    assert "Resuming from step 178" in cli("train", "--resume", run, "--workers", 1).out
    assert [entry["generation"] for entry in log(run)][:3] == [1, 2, 3]
    assert (run / "policy.onnx").exists()


def test_a_stopped_run_of_a_users_network_resumes(cli, tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/v1/own_network_run", tmp_path / "run")
    said = cli("train", "--resume", run, "--network", "own_networks:PointNetwork").out
    assert "Resuming from step 256" in said
    assert (run / "policy.card.json").exists()
