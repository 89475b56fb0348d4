"""Going on with any run: a new budget, a fine-tune, or the same command again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from nocross import NocrossError
from nocross.export import export_onnx
from nocross.train import train

from runs import BRIEF, TINY_ALPHAZERO, UPDATE, contents, log, stop_at, weights, write_config

STILL = {"steps": 1, "learning_rate": 1e-12, "n_envs": 32, "gate_games": 10, "report_games": 2}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def finished(tiny_run):
    return Path(shutil.copytree(tiny_run, "run"))


def assert_same_weights(one, other):
    for name, values in weights(one).items():
        np.testing.assert_allclose(values, weights(other)[name], atol=1e-6)


def test_a_finished_run_takes_a_new_total_twice(finished, cli):
    assert cli("train", "--resume", finished, "--steps", 9 * UPDATE).code == 0
    run = train(resume=finished, steps=12 * UPDATE, on_progress=stop_at(10 * UPDATE))
    assert not run.finished
    assert train(resume=finished).finished
    assert [entry["step"] for entry in log(finished)] == [UPDATE * k for k in range(1, 13)]
    rates = [entry["learning_rate"] for entry in log(finished)]
    start = run.config.learning_rate
    end = run.config.final_learning_rate
    assert end < rates[8] <= end + (start - end) / 3  # a short extension starts low
    assert start > rates[9] > rates[10] > rates[11] > end
    assert json.loads((finished / "policy.card.json").read_text())["sha256"]
    assert not list(finished.glob("policy-*"))


def test_an_extended_run_has_as_much_learning_rate_in_all_as_an_unbroken_one():
    def mean_rate(run):
        return np.mean([entry["learning_rate"] for entry in log(run.folder)])

    small = BRIEF | {"n_envs": 2, "n_steps": 1, "optimizer": "adam"}
    whole = train(out="whole", **small | {"steps": 60})
    extended = train(resume=train(out="run", **small | {"steps": 30}), steps=60)
    assert mean_rate(extended) == pytest.approx(mean_rate(whole), rel=0.04)


def test_a_stopped_run_takes_a_smaller_budget_or_one_by_the_clock():
    train(out="run", on_progress=stop_at(UPDATE), **BRIEF | {"steps": 10**6})
    assert train(resume="run", steps=2 * UPDATE).steps == 2 * UPDATE
    seconds = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])["seconds"]
    run = train(resume="run", minutes=(seconds + 0.001) / 60)
    assert (run.finished, run.steps, run.config.steps) == (True, 3 * UPDATE, None)


def test_alphazero_takes_a_new_total():
    run = train(out="run", workers=1, **TINY_ALPHAZERO | {"steps": 1, "overlap": True})
    assert train(resume=run, workers=1, steps=run.steps + 1).finished
    assert [entry["generation"] for entry in log(run.folder)] == [1, 2]


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ({"steps": UPDATE}, "has made 2,048 steps already"),
        ({"minutes": 1e-9}, "minutes already"),
        ({"steps": 0}, "steps = 0"),
        ({"steps": 10**6}, "no checkpoints left"),
    ],
)
def test_a_budget_that_cannot_be_had_changes_nothing(finished, budget, message):
    shutil.rmtree(finished / "checkpoints")
    before = contents(finished)
    with pytest.raises(NocrossError, match=message):
        train(resume=finished, **budget)
    assert contents(finished) == before


@pytest.mark.slow
def test_a_group_takes_a_new_total_and_is_fine_tuned_seed_by_seed():
    base = train(seeds=2, workers=1, out="base", **BRIEF | {"steps": UPDATE})
    base = train(resume=base, workers=1, steps=2 * UPDATE)
    assert [(run.steps, run.finished) for run in base.runs] == [(2 * UPDATE, True)] * 2
    with pytest.raises(NocrossError, match="is a group: add --seeds"):
        train(init=base, **STILL)
    with pytest.raises(NocrossError, match="too few"):
        train(init=base, seeds=3, **STILL)
    tuned = train(init=base, seeds=1, seed=5, workers=1, out="tuned", **STILL)
    tuned = train(resume=tuned, seeds=2, workers=1)
    for parent, child in zip(base.runs, tuned.runs, strict=True):
        assert_same_weights(child.folder / "final_model.zip", parent.policy)


def test_a_fine_tune_of_a_stopped_run_starts_where_that_stopped(capsys):
    settings = BRIEF | {"steps": 10**6, "gate_every": 2 * UPDATE}
    stopped = train(out="stopped", on_progress=stop_at(3 * UPDATE), **settings).folder
    assert (stopped / "best_model.zip").exists()
    child = train(init=stopped, out="child", verbose=True, **STILL).folder
    assert_same_weights(child / "final_model.zip", stopped / f"checkpoints/step_{768:012}.zip")
    assert "Starting from stopped, as it was at step 768" in capsys.readouterr().out


@pytest.mark.parametrize("seeds", [None, 2])
def test_the_same_command_goes_on_and_then_ends_well(cli, seeds):
    config = write_config(Path(), BRIEF)
    command = ["train", "--config", config, "--out", "run", "--workers", 1]
    command += ["--seeds", seeds] if seeds else []
    train(config, out="run", seeds=seeds, on_progress=stop_at(UPDATE))
    before = contents(Path("run"))
    error = cli(*command, "--set", "gamma=0.5", "--seed", 3).error
    assert "gamma 0.99, not 0.5; seed 0, not 3" in error
    assert contents(Path("run")) == before
    assert cli(*command, "--device", "cpu").code == 0
    assert train(resume="run").finished
    before = contents(Path("run"))
    assert cli(*command).code == 0
    assert contents(Path("run")) == before


def test_the_same_call_goes_on_with_a_player_of_ones_own():
    def first(game):
        return game.legal_moves()[0]

    train(out="run", baseline=first, on_progress=stop_at(UPDATE), **BRIEF)
    with pytest.raises(NocrossError, match="already holds a run with baseline first"):
        train(out="run", baseline=lambda game: game.legal_moves()[-1], **BRIEF)
    assert train(out="run", baseline=first, **BRIEF).finished


def test_another_export_of_its_model_leaves_a_run_finished_and_is_never_lost(finished, cli):
    policy = finished / "policy.onnx"
    mine = export_onnx(finished, policy, opset=13).path.read_bytes()
    assert "has finished" in cli("train", "--resume", finished).out
    assert policy.read_bytes() == mine
    assert cli("compare", finished, "--effort", 0.01).code == 0
    assert (
        f"now {Path('run/policy-2.onnx')}"
        in cli("train", "--resume", finished, "--steps", 2049).out
    )
    assert (finished / "policy-2.onnx").read_bytes() == mine


def test_another_model_in_the_policys_place_is_neither_rated_nor_lost(finished, cli, tiny_run):
    policy = finished / "policy.onnx"
    mine = export_onnx("ppo", policy).path.read_bytes()
    assert "unfinished" in cli("compare", finished).error
    with pytest.warns(UserWarning, match="policy-2.onnx"):
        assert train(resume=finished).finished
    assert (finished / "policy-2.onnx").read_bytes() == mine
    assert weights(policy) == weights(tiny_run / "policy.onnx")


def test_ctrl_c_while_a_groups_folders_are_written_does_not_shrink_it(monkeypatch):
    replace = Path.replace

    def interrupted(partial, target):
        if target.parent.name == "seed-1":
            raise KeyboardInterrupt
        return replace(partial, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train(seeds=3, out="group", **BRIEF)
    group = train(resume="group", on_progress=lambda _: False)
    assert [run.config.seed for run in group.runs] == [0, 1, 2]
