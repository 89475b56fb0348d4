"""What a run does with a larger budget, more cores or a GPU."""

import pytest
import torch

from nocross.arena.gate import GateResult
from nocross.train import PpoConfig, devices, planning, train
from nocross.train.builder import Builder
from nocross.train.own_code import OwnCode

from runs import TINY, UPDATE, weights, write_config


def test_a_run_says_what_it_is_made_of_and_what_more_time_brings(cli, tmp_path):
    brief = {"steps": 1, "n_envs": 8, "gate_games": 10, "strength_games": 2, "report_games": 2}
    said = cli("train", "--config", write_config(tmp_path, brief), "--out", tmp_path / "run").out
    assert "weights (width 32, blocks 1), batches of 256, soap" in said
    ending = said[said.index("Wrote ") :]
    assert "With no search it rates" in ending
    assert "nocross train --minutes 30 rates about" in ending
    assert len(ending.splitlines()) <= 10


def test_a_run_that_is_extended_past_a_scale_keeps_its_settings_and_says_so(tmp_path, capsys):
    config = {name: TINY[name] for name in TINY if name != "width"} | {"steps": UPDATE}
    first = train(out=tmp_path, **config)
    longer = train(resume=tmp_path, minutes=30, on_progress=lambda _: False, verbose=True)
    budget = {"steps", "minutes"}
    assert longer.config.model_dump(exclude=budget) == first.config.model_dump(exclude=budget)
    assert "would get a larger network" in capsys.readouterr().out


def test_a_seed_gives_the_same_weights_on_any_number_of_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("nocross.sb3.rollout.PART_SIZE", 8)
    config = TINY | {"steps": 2 * UPDATE, "tactics_coef": 0.3, "mixed_precision": True}
    one, three = (train(out=tmp_path / str(k), threads=k, **config) for k in (1, 3))
    assert weights(one.folder / "final_model.zip") == weights(three.folder / "final_model.zip")


@pytest.mark.parametrize(
    ("threads", "runs", "cores"), [(0, 1, 16), (0, 5, 3), (0, 40, 1), (2, 40, 2)]
)
def test_a_group_shares_the_cores_out(monkeypatch, threads, runs, cores):
    monkeypatch.setattr(devices, "available_cores", lambda: 16)
    assert devices.cores_for(PpoConfig(threads=threads), runs) == cores


@pytest.mark.parametrize(
    ("given", "size"),
    [({"minutes": 30}, 4096), ({"minutes": 4}, 512), ({"minutes": 30, "n_envs": 8}, 1024)],
    ids=str,
)
def test_a_long_run_on_a_gpu_takes_large_batches(monkeypatch, given, size):
    monkeypatch.setattr(planning, "chosen_device", lambda *_: torch.device("cuda"))
    plan = planning.new_plan([{"n": 3} | given], Builder(OwnCode(), seed=0))
    assert plan.stages[0].batch_size == plan.record.settings["batch_size"] == size


@pytest.mark.parametrize(("won", "lost", "holds"), [(9, 13, True), (2, 13, False), (0, 0, True)])
def test_later_weights_give_way_only_to_evidence(won, lost, holds):
    assert GateResult(None, won, lost).holds_its_own == holds
