"""A folder of submissions, some of them broken, and the student's own check."""

import csv
import json
import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import nocross
from nocross import NocrossError
from nocross.arena import entrants
from nocross.arena.check_policy import PolicyCheck
from nocross.game.records import read_records

from common import random_positions

N = 5
BROKEN = {
    "cut.onnx": "cut off",
    "nan.onnx": "not finite",
    "names.onnx": "has ['obs', 'action_mask'] and ['out', 'values']",
    "narrow.onnx": "must give logits",
    "nothing": "holds no ONNX file",
    "weights.pt": "not named as an .onnx file",
}


def write_policy(path, n=N, batch="batch", scale=1.0, actions=None, logits="logits"):
    """A linear policy on `flat` with no metadata. Its graph works only with a batch as declared."""
    inputs = 3 * n * n + 4
    actions = actions or n * n
    weights = np.random.default_rng(0).normal(size=(inputs, actions)) * scale
    tensors = {
        "weights": weights.astype(np.float32),
        "value": np.zeros((inputs, 1), np.float32),
        "shape": np.array([-1 if batch == "batch" else batch, inputs]),
    }
    nodes = [
        helper.make_node("Reshape", ["obs", "shape"], ["rows"]),
        helper.make_node("MatMul", ["rows", "weights"], [logits]),
        helper.make_node("MatMul", ["rows", "value"], ["values"]),
    ]
    port = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "policy",
        [
            port("obs", TensorProto.FLOAT, [batch, inputs]),
            port("action_mask", TensorProto.BOOL, [batch, n * n]),
        ],
        [port(logits, TensorProto.FLOAT, None), port("values", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in tensors.items()],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


@pytest.fixture
def contest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "class"
    good = write_policy(folder / "=ada.onnx")
    write_policy(folder / "bo" / "policy final.ONNX", batch=1, scale=-1)
    write_policy(folder / "nan.onnx", scale=np.nan)
    write_policy(folder / "names.onnx", logits="out")
    write_policy(folder / "narrow.onnx", actions=3)
    (folder / "cut.onnx").write_bytes(good.read_bytes()[:100])
    (folder / "nothing").mkdir()
    for name in ("weights.pt", "README.md", "._cut.onnx", "=ada.pdf"):
        (folder / name).write_bytes(b"\0")
    return folder


def test_a_folders_failures_are_listed_and_the_rest_is_rated(contest, cli):
    outcome = cli("rate", "class", "--csv", "--games", 4, "--workers", 1)
    assert outcome.code == 0
    with (contest.parent / "ratings.csv").open(encoding="utf-8", newline="") as file:
        rows = {row["agent"]: row for row in csv.DictReader(file)}
    for name, cause in BROKEN.items():
        row = rows.pop(name)
        assert cause in row["failure"]
        assert row["elo"] == ""
        assert f"Left out: {row['failure']}" in outcome.out
    games = {name: row["games"] for name, row in rows.items()}
    assert games == {"'=ada.onnx": "8", "bo/policy final.ONNX": "8", "random": "8"}


def test_a_submission_that_fails_in_a_game_is_left_out_with_all_its_games(contest, monkeypatch):
    expected = nocross.rate(contest, 4)
    real_check = entrants.check_policy

    def missing_the_nan(path, rules):
        return PolicyCheck(path) if path.name == "nan.onnx" else real_check(path, rules=rules)

    monkeypatch.setattr(entrants, "check_policy", missing_the_nan)
    result = nocross.rate(contest, 4)
    assert result.failures == expected.failures
    assert result.ratings == expected.ratings
    assert result.matches == expected.matches


def test_files_that_are_named_singly_are_refused_all_at_once(contest, cli):
    error = cli("rate", *sorted(contest.glob("[!.]*.onnx"))).error
    assert all(name in error for name in BROKEN if name.endswith(".onnx"))


def test_a_folder_in_which_nothing_plays_is_refused(contest, cli):
    assert "holds no ONNX file" in cli("rate", contest / "nothing").error
    shutil.copy(contest / "nan.onnx", contest / "nothing")
    assert "not finite" in cli("rate", contest / "nothing").error


@pytest.mark.parametrize("batch", [1, 3])
def test_a_fixed_batch_plays_as_a_dynamic_one(batch, tmp_path):
    games = [game for game in random_positions(nocross.Rules(N)) if not game.is_over][:4]
    fixed = nocross.make_agent(write_policy(tmp_path / "fixed.onnx", batch=batch))
    dynamic = nocross.make_agent(write_policy(tmp_path / "dynamic.onnx"))
    assert fixed.select_moves(games) == dynamic.select_moves(games)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [True, False])
def test_a_plain_torch_export_plays(dynamo, tmp_path):
    import torch

    class Policy(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.outputs = torch.nn.Linear(592, 197)

        def forward(self, obs, action_mask):
            outputs = self.outputs(obs)
            return outputs[:, 1:].masked_fill(~action_mask, -1e9), outputs[:, :1]

    policy = Policy().eval()
    path = tmp_path / "policy.onnx"
    example = torch.zeros(1, 592), torch.ones(1, 196, dtype=torch.bool)
    names = {"input_names": ["obs", "action_mask"], "output_names": ["logits", "values"]}
    torch.onnx.export(policy, example, path, dynamo=dynamo, **names)
    assert nocross.check_policy(path).ok
    assert nocross.match(path, "random", 8).games == nocross.match(policy, "random", 8).games


def test_models_that_disagree_about_the_rules_are_named(contest, cli):
    small = write_policy(contest / "0.onnx", n=4)
    for command in (["rate", contest], ["match", small, contest / "=ada.onnx"]):
        error = cli(*command).error
        assert f"n=4 for {small}; n=5 for {contest / '=ada.onnx'}" in error
        assert "--n" in error
    result = nocross.rate(contest, 2, rules={"n": N})
    assert "plays on 4×4, not on 5×5" in result.failures["0.onnx"]
    assert len(result.ratings) == 3


def test_check_says_whether_a_file_will_play(contest, cli):
    good = cli("check", contest / "=ada.onnx")
    assert good.code == 0
    assert "will play (n=5" in good.out
    assert cli("check", contest / "=ada.onnx", "--n", 14).code == 1
    for name in ("cut.onnx", "nan.onnx", "narrow.onnx"):
        outcome = cli("check", contest / name, "--json")
        assert outcome.code == 1
        assert BROKEN[name] in json.loads(outcome.out)["failure"]
    assert "ONNX" in cli("check", contest / "weights.pt").out
    with pytest.raises(NocrossError, match="check_policy"):
        nocross.check(contest / "nan.onnx")


def test_a_notebook_shows_the_tables_with_names_as_text():
    ladder = nocross.rate({"<b>": "lookahead:1"}, 2, rules={"n": N})
    assert "<table>" in ladder._repr_html_()
    assert "&lt;b&gt;</td>" in ladder._repr_html_()
    rated = nocross.benchmark("random", effort=0.01, rules={"n": N})
    assert ">lookahead:2</td>" in rated._repr_html_()


def test_benchmark_saves_its_games(tmp_path, cli):
    path = tmp_path / "games.jsonl"
    command = ["benchmark", "lookahead:1", "--effort", 0.01, "--n", N, "--save", path, "--json"]
    matches = json.loads(cli(*command).out)["matches"]
    records = list(read_records(path))
    for rung, match in matches.items():
        met = [record for record in records if rung in record.players]
        won = [record for record in met if record.players[record.winner] == "lookahead:1"]
        assert (len(met), len(won)) == (match["games"], match["wins"])
    assert "exists" in cli(*command).error


@pytest.mark.parametrize("name", ["ppo", "perfect"])
def test_a_run_that_an_agents_name_hides_is_pointed_out_once(
    name, tmp_path, monkeypatch, cli, caplog
):
    monkeypatch.chdir(tmp_path)
    write_policy(tmp_path / name / "policy.onnx")
    assert cli("match", name, name, "--games", 2, "--n", 3).code == 0
    assert caplog.text.count(f"write ./{name} ") == 1
