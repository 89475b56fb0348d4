"""A run records what happened, and groups, `compare` and `plot` believe only that."""

import json
import random
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

import nocross
from nocross import NocrossError
from nocross.export import export_onnx
from nocross.train import train
from nocross.viz import curve_table

from common import STORED
from own_networks import PointNetwork
from runs import BRIEF, UPDATE, contents, log, stop_at, weights

GROUP = BRIEF | {"steps": UPDATE, "workers": 1}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compare():
    return partial(nocross.compare, effort=0.01, workers=1)


@pytest.fixture
def parent(tiny_run):
    return Path(shutil.copy(tiny_run / "policy.onnx", "parent.onnx"))


def tuned(**settings):
    """Those of a fine-tune of `parent`, whose encoding carries over."""
    kept = {name: value for name, value in GROUP.items() if name != "encoding"}
    return kept | {"init": "parent.onnx"} | settings


def row(printed, name):
    (line,) = (line for line in printed.splitlines() if line.startswith(name))
    return line.removeprefix(name).split()


def test_a_fine_tune_is_rated_as_it_ended_and_costs_what_it_took(parent, compare, cli):
    group = train(seeds=2, out="tuned", **tuned(learning_rate=0.5))
    assert weights(group.runs[1].policy) == weights(parent)
    rated = compare(group).groups[0].runs[1]
    ended = nocross.benchmark("tuned/seed-1/final_model.zip", effort=0.01, seed=1)
    assert ended.rating != nocross.benchmark(parent, effort=0.01, seed=1).rating
    assert rated.rating == ended.rating
    assert rated.steps == UPDATE
    assert rated.cpu_seconds > 0
    printed = cli("compare", parent, "tuned", "--effort", 0.01, "--workers", 1).out
    assert row(printed, "gate kept the parent") == ["2", "of", "2"]
    assert "One seed cannot tell" not in printed
    assert "learnt against" not in printed


def test_compare_says_when_a_parent_learnt_against_a_rung(compare):
    taught = train(out="taught", **BRIEF | {"steps": 1, "baseline": "lookahead:4"})
    shutil.copy(taught.policy, "parent.onnx")
    train(seeds=1, out="tuned", **tuned())
    assert "The parent of tuned learnt against lookahead:4" in str(compare("tuned"))


def test_a_fine_tune_of_an_own_network_is_rated_as_it_ended(compare):
    settings = BRIEF | {"steps": 1, "network": PointNetwork}
    run = train(out="tuned", init=train(out="base", **settings), **settings).folder
    export_onnx(run / "final_model.zip", "ended.onnx", network=PointNetwork)
    assert compare(run).groups[0].rating == nocross.benchmark("ended.onnx", effort=0.01).rating
    assert (run / "final_policy.onnx").read_bytes() == Path("ended.onnx").read_bytes()


def test_the_cost_is_that_of_the_logs_through_stages_a_stop_and_an_extension(compare):
    def logged(run):
        lines = (run / "metrics.jsonl").read_text().splitlines()
        return json.loads(lines[-1])

    run = train(out="run", stages=[{}, {}], on_progress=stop_at(UPDATE), **BRIEF).folder
    train(resume=run)
    assert compare(run).groups[0].runs[0].steps == 4 * UPDATE
    train(resume=run, steps=3 * UPDATE)
    (rated,) = compare(run).groups[0].runs
    first = logged(run / "stage-1")
    last = logged(run)
    assert (rated.steps, first["step"], last["step"]) == (5 * UPDATE, 2 * UPDATE, 3 * UPDATE)
    assert rated.cpu_seconds == first["cpu_seconds"] + last["cpu_seconds"]
    entropy = [point["x"] for point in curve_table(run) if point["curve"] == "entropy"]
    assert entropy == [UPDATE * update for update in range(1, 6)]


def test_networks_of_one_class_are_told_apart(compare):
    wide = train(seeds=1, out="wide", network=partial(PointNetwork, width=64), **GROUP)
    before = contents(wide.folder)
    with pytest.raises(NocrossError, match="began with the network PointNetwork"):
        train(resume=wide, seeds=2, workers=1, network=PointNetwork)
    assert contents(wide.folder) == before
    narrow = train(seeds=1, seed=1, out="narrow", network=PointNetwork, **GROUP)
    assert [group.settings["weights"] for group in compare(wide, narrow).groups] == [1602, 202]
    shutil.copytree(narrow.runs[0], "wide/seed-1")
    for read in (compare, curve_table):
        with pytest.raises(NocrossError, match="not one group: they differ in network"):
            read(wide)


def test_a_network_with_the_same_shapes_and_other_layers_is_another():
    network = PointNetwork()
    train(out="run", network=network, on_progress=stop_at(UPDATE), **BRIEF)
    network.points[2].p = 0.5
    with pytest.raises(NocrossError, match="its layers or its code have changed"):
        train(resume="run", network=network)


@pytest.mark.parametrize("size", [{"width": 64}, {"stages": [{}, {"blocks": 1}]}], ids=str)
def test_a_size_is_refused_with_an_own_network(size):
    with pytest.raises(NocrossError, match="would do nothing to yours"):
        train(out="run", network=PointNetwork, **BRIEF | size)


def test_a_group_is_not_enlarged_from_a_replaced_parent(parent, tiny_run):
    group = train(seeds=1, out="group", **tuned())
    export_onnx(tiny_run / "checkpoints" / f"step_{4 * UPDATE:012}.zip", parent)
    with pytest.raises(NocrossError, match="has other weights now"):
        train(resume=group, seeds=2, workers=1)
    assert not Path("group/seed-1").exists()


def test_a_group_goes_on_from_another_working_folder(parent, monkeypatch, compare):
    settings = tuned(baseline="parent.onnx:t1", strength_opponent="parent.onnx")
    train(seeds=2, out="group", on_progress=lambda _: False, **settings)
    monkeypatch.chdir("group")
    group = train(resume=".", workers=1)
    assert group.finished
    assert list(log(Path("seed-1"), "strength")[-1]["baselines"]) == ["parent.onnx"]
    assert len(compare(".").groups[0].runs) == 2


def test_a_group_that_is_enlarged_on_a_named_device_is_one_group(compare):
    group = train(seeds=1, out="group", **GROUP)
    train(resume=group, seeds=2, workers=1, device="cpu")
    assert len(compare(group).groups[0].runs) == 2


def test_every_opponent_is_recorded_and_a_group_never_mixes_them(compare):
    settings = BRIEF | {"baseline": "random", "on_progress": stop_at(UPDATE)}
    train(out="changed", **settings)
    train(resume="changed", baseline="lookahead:2")
    train(seeds=2, out="group", **settings)
    with pytest.raises(NocrossError, match="not one group: they differ in baseline"):
        train(resume="group", baseline="lookahead:2", workers=1)
    result = compare("changed", train(resume="group", workers=1))
    met = [group.settings["baseline"] for group in result.groups]
    assert met == ["random, then lookahead:2", "random"]
    assert any("changed learnt against lookahead:2, a rung" in note for note in result.notes)


def test_runs_of_earlier_releases_compare_and_show_what_they_lack(cli):
    for release in ("v1", "v2"):
        train(resume=shutil.copytree(STORED / release / "run", release))
    shutil.copytree(STORED / "v2/run/stage-1", "finished")
    own = shutil.copytree(STORED / "v1/own_network_run", "own")
    train(resume=own, network=PointNetwork)
    printed = cli("compare", "finished", "v1", "v2", own, "--effort", 0.01, "--workers", 1).out
    assert row(printed, "steps a run") == ["256", "1,024", "1,280", "512"]
    assert row(printed, "network") == [*["none"] * 3, "PointNetwork", "(content", "unknown)"]
    assert "0.0006 " in printed


def test_a_group_of_an_earlier_release_resumes_grows_and_compares(compare):
    """One of its runs has finished, one was stopped, and one has not begun."""
    shutil.copytree(STORED / "v2/group", "group")
    parent = shutil.copy(STORED / "v2/run/stage-1/policy.onnx", "parent.onnx")
    finished = compare("group").groups[0].runs[0]
    assert (finished.steps, finished.kept_parent) == (2 * UPDATE, True)
    assert finished.cpu_seconds > 0
    with pytest.warns(UserWarning, match=r"seed-1[/\\]policy-2\.onnx"):
        group = train(resume="group", seeds=4, steps=3 * UPDATE, workers=1)
    assert [(run.finished, run.steps) for run in group.runs] == [(True, 3 * UPDATE)] * 4
    shutil.copytree(STORED / "v2/run/stage-1", "plain")
    inits = [side.settings["init"] for side in compare(group, "plain").groups]
    assert inits == [f"{parent} (content unknown)", None]


def test_a_stored_run_has_a_value_for_every_setting_of_today():
    """A default may change, so a new setting needs an entry in `old_formats/run_settings.py`."""
    from nocross.study.runs.record import read_record
    from nocross.train.settings import SCHEMAS

    for path in STORED.rglob("config.json"):
        for stage in read_record(path.parent).stages:
            assert stage.keys() == SCHEMAS[stage["algorithm"]].model_fields.keys(), path


@pytest.mark.parametrize(
    "damage",
    [{"opponents": []}, {"functions": 3}, {"parent": {"weights": 1}}, {"novel": 1}],
    ids=str,
)
def test_a_damaged_record_is_named(tiny_run, cli, damage):
    record = json.loads((tiny_run / "config.json").read_text())
    record["facts"] |= damage
    Path("config.json").write_text(json.dumps(record))
    assert "is damaged" in cli("compare", ".").error


def test_with_one_opponent_the_gate_judges_by_it():
    baseline = SimpleNamespace(select_move=lambda game: random.choice(game.legal_moves()))
    settings = BRIEF | {"steps": 6 * UPDATE, "gate_every": UPDATE}
    settings |= {"learning_rate": 1e-3}  # so low that luck often puts the newer weights behind
    run = train(out="run", baseline=baseline, baseline_share=1, **settings | {"gate_games": 20})
    gates = log(run.folder, "gates")
    assert {gate["opponent"] for gate in gates} == {"SimpleNamespace"}
    promotions = [gate["promoted"] for gate in gates]
    assert promotions == [gate["win_rate"] >= gate["best_win_rate"] for gate in gates]
    assert set(promotions) == {True, False}


def test_the_stored_record_of_an_extended_fine_tune_with_a_reward_resumes(compare):
    run = shutil.copytree(STORED / "runs/v3", "run")
    with pytest.raises(NocrossError, match="is another function"):
        train(resume=run, reward_fn=lambda game: 0)
    assert train(resume=run, reward_fn="own_functions:last_move").steps == 3 * UPDATE
    other = shutil.copytree(STORED / "v2/run/stage-1", "other")
    settings = compare(run, other).groups[0].settings
    assert (settings["baseline"], settings["budget changes"]) == ("random", 1)
    assert settings["init"].startswith("parent.onnx #")
