import base64
import json
import pickle
import zipfile

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from nocross import Game, NoCrossLinesEnv, Rules, make_agent
from nocross.encoding.observation import Encoding
from nocross.export.onnx_writing import write_onnx
from nocross.inference.design import new_design
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks import TorchEvaluator
from nocross.networks.model_file import load_model, read_zip, write_zip

from common import random_positions
from networks import random_model


def fresh_model(encoding, n=5):
    return random_model(new_design(encoding, 16, 2), Rules(n=n, m=2))


@pytest.mark.parametrize("opset", [13, 20])
@pytest.mark.parametrize("encoding", ["flat", "planes"])
def test_the_file_keeps_the_contract(tmp_path, encoding, opset):
    model = fresh_model(encoding)
    path = tmp_path / "policy.onnx"
    write_onnx(model, path, opset)
    assert list(tmp_path.iterdir()) == [path]
    graph = onnx.load(path)
    session = onnxruntime.InferenceSession(path)
    assert [entry.version for entry in graph.opset_import] == [opset]
    assert graph.ir_version <= 13
    assert [(x.name, x.type, x.shape) for x in session.get_inputs() + session.get_outputs()] == [
        ("obs", "tensor(float)", ["batch", *Encoding(encoding).shape(Rules(5))]),
        ("action_mask", "tensor(bool)", ["batch", 25]),
        ("logits", "tensor(float)", ["batch", 25]),
        ("values", "tensor(float)", ["batch", 1]),
    ]
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["rules"]) == {"n": 5, "m": 2, "alpha": 0.8, "Emax": 12}
    assert (metadata["encoding"], metadata["encoding_version"]) == (encoding, "1")
    games = list(random_positions(Rules(n=5, m=2), seed=9, games=4))
    observations, masks = Encoding(encoding).encode(games)
    logits, values = session.run(None, {"obs": observations, "action_mask": masks})
    expected = TorchEvaluator(model.network)(observations, masks)
    assert (logits[~masks] == -1e9).all()
    np.testing.assert_allclose(logits, expected[0], atol=1e-3)
    np.testing.assert_allclose(values[:, 0], expected[1], atol=1e-3)


def test_a_failed_parity_check_leaves_the_old_file(cli, tmp_path, tiny_run, monkeypatch):
    original = OnnxPolicy.__call__

    def wrong_at_batch_1(self, observations, masks):
        logits, values = original(self, observations, masks)
        return logits, values + 0.01 * (len(masks) == 1)

    monkeypatch.setattr(OnnxPolicy, "__call__", wrong_at_batch_1)
    (tmp_path / "old.onnx").write_text("old")
    assert "differ" in cli("export", tiny_run, "-o", tmp_path / "old.onnx").error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_run_folder_exports_its_best_model(cli, tmp_path, tiny_run):
    assert "best_model.zip" in cli("export", tiny_run, "-o", tmp_path / "new/p.onnx").out
    assert (tmp_path / "new/p.onnx").read_bytes() == (tiny_run / "policy.onnx").read_bytes()


def test_without_a_name_the_export_replaces_nothing(cli, tmp_path, tiny_run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.onnx").write_text("mine")
    assert "Wrote policy-2.onnx" in cli("export", tiny_run).out
    assert (tmp_path / "policy.onnx").read_text() == "mine"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_loading_never_runs_a_models_code(tmp_path, tiny_run):
    entries = read_zip(tiny_run / "best_model.zip")
    trap = pickle.dumps(Trap(tmp_path / "sprung"))
    data = json.dumps({"policy_class": {":serialized:": base64.b64encode(trap).decode()}})
    write_zip(tmp_path / "a.zip", entries | {"data": data.encode()})
    assert load_model(tmp_path / "a.zip").rules.n == 4
    torch.save(Trap(tmp_path / "sprung"), tmp_path / "trap.pth")
    write_zip(tmp_path / "b.zip", entries | {"policy.pth": (tmp_path / "trap.pth").read_bytes()})
    with pytest.raises(ValueError, match="more than plain tensors"):
        load_model(tmp_path / "b.zip")
    assert not (tmp_path / "sprung").exists()


def test_bad_model_files_get_one_line(cli, tmp_path, tiny_run):
    whole = (tiny_run / "best_model.zip").read_bytes()
    entries = read_zip(tiny_run / "best_model.zip")
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty").mkdir()
    with zipfile.ZipFile(tmp_path / "foreign.zip", "w") as archive:
        archive.writestr("data", "{}")
    edits = {"newer": (b'"version": 2', b'"version": 3'), "wider": (b'"units": 16', b'"units": 32')}
    for name, edit in edits.items():
        write_zip(
            tmp_path / name, entries | {"nocross.json": entries["nocross.json"].replace(*edit)}
        )
    for name, message in {
        "missing.zip": "No such file",
        "cut.zip": "cut off",
        "foreign.zip": "not a nocross model",
        "empty": "holds no model",
        "newer": "newer nocross",
        "wider": "do not fit",
    }.items():
        assert message in cli("export", tmp_path / name, "-o", tmp_path / "out.onnx").error
    assert not (tmp_path / "out.onnx").exists()


def without_metadata(model, path):
    write_onnx(model, path)
    graph = onnx.load(path)
    del graph.metadata_props[:]
    onnx.save(graph, path)
    return path


def test_a_file_without_metadata_is_a_flat_policy_under_default_energy(cli, tmp_path):
    agent = make_agent(without_metadata(fresh_model("flat"), tmp_path / "bare.onnx"))
    assert (agent.evaluator.rules, agent.evaluator.encoding) == (Rules(n=5), Encoding("flat"))
    assert agent.select_move(Game(Rules(n=5))) in range(25)
    unknown = without_metadata(fresh_model("planes"), tmp_path / "planes.onnx")
    assert "no nocross metadata" in cli("match", unknown, "random").error


def test_a_policy_in_matches_and_as_an_opponent(cli, tmp_path, tiny_run):
    policy = tiny_run / "policy.onnx"
    assert json.loads(cli("match", policy, "random", "--json").out)["rules"]["n"] == 4
    assert cli("match", f"{policy}:10", "random", "--n", 5, "--games", 4).code == 0
    assert "plays on 14×14, not on 5×5" in cli("match", "ppo-flat", "random", "--n", 5).error
    (tmp_path / "cut.onnx").write_bytes(policy.read_bytes()[:999])
    assert "cut off" in cli("match", tmp_path / "cut.onnx", "random").error
    with pytest.raises(ValueError, match="plays on 14×14"):
        NoCrossLinesEnv(n=4, opponent="ppo-flat")
    env = pickle.loads(pickle.dumps(NoCrossLinesEnv(n=4, opponent=policy, seat=1)))
    env.reset()
    assert env.game.moves[0] == make_agent(policy).select_move(Game(Rules(n=4)))


def test_a_network_with_huge_outputs_is_exported(tmp_path):
    model = fresh_model("compact")
    for parameter in model.network.parameters():
        parameter.data *= 16
    assert write_onnx(model, tmp_path / "policy.onnx").difference < 1e-3
