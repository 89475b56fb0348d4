"""`compare` on players that no run of ours made."""

import csv
import shutil
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

import nocross
from nocross import NocrossError

from common import STORED

compare = partial(nocross.compare, effort=0.01, workers=1)


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    """As other libraries leave their results: a folder a seed, with a config.json of their own."""
    monkeypatch.chdir(tmp_path)
    for seed, model in enumerate([STORED / "v1/flat.onnx", STORED / "v2/flat.onnx"]):
        folder = Path(f"theirs/seed-{seed}")
        folder.mkdir(parents=True)
        shutil.copy(model, folder / "policy.onnx")
        (folder / "config.json").write_text('{"lr": 0.1}')
    return Path("theirs")


def test_a_folder_of_onnx_files_is_a_group_and_what_is_unknown_is_left_out(theirs, cli, tiny_run):
    run = shutil.copytree(tiny_run, "run")
    before = sorted(theirs.rglob("*"))
    options = ["--effort", 0.01, "--workers", 1, "--csv", "runs.csv", "--plot", "study.png"]
    printed = cli("compare", theirs, run, *options).out
    lines = [line.split() for line in printed.splitlines()]
    assert lines[1:3] == [["seeds", "2", "1"], ["steps", "a", "run", "2,048"]]
    assert "No setting differs" not in printed
    assert sorted(theirs.rglob("*")) == before
    rows = list(csv.DictReader(Path("runs.csv").read_text().splitlines()))
    second = nocross.benchmark(theirs / "seed-1/policy.onnx", effort=0.01, seed=1)
    assert (float(rows[1]["rating"]), rows[1]["cpu_seconds"]) == (second.rating, "")
    assert "steps a run" not in cli("compare", theirs, "random", *options).out
    with Image.open("study.png") as image:
        assert len(image.getcolors(10**6)) > 10


def test_a_list_of_any_players_is_a_group_under_the_models_rules(theirs):
    files = sorted(theirs.glob("*/policy.onnx"))
    agents = [nocross.make_agent(file) for file in files]
    result = compare(theirs, files, agents, ["random", lambda game: game.legal_moves()[0]])
    by_folder, by_files, by_agents, others = result.groups
    assert by_folder.rating == by_files.rating == by_agents.rating
    assert (others.name, len(others.runs)) == ("random and 1 more", 2)
    assert "under n=4" in result.scale


def test_what_is_no_group_is_refused(theirs):
    Path("empty").mkdir()
    Path("broken").mkdir()
    Path("broken/a.onnx").write_text("no model")
    shutil.copy(theirs / "seed-0/policy.onnx", theirs / "copy.onnx")
    for group, message in [
        (theirs, "are one model, which would count twice"),
        ([theirs / "copy.onnx", "ppo"], "are for different rules"),
        ([], "empty list"),
        ("empty", "holds neither runs nor ONNX files"),
        ("broken", "a.onnx cannot be loaded"),
    ]:
        with pytest.raises(NocrossError, match=message):
            compare(group)
