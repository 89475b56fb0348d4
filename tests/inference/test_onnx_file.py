"""Models whose weights lie in a second file."""

import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from nocross import Game, Rules, make_agent
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.support.errors import NocrossError
from nocross.web.site import prepare_model

from systems import needs_posix


def save_policy(folder, favourite):
    """A 3×3 policy that starts at `favourite`, saved as `torch.onnx.export` does by default."""
    weights = np.zeros((31, 9), np.float32)
    bias = np.eye(9, dtype=np.float32)[favourite]
    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["obs", "weights", "bias"], ["logits"]),
            helper.make_node("ReduceMax", ["logits"], ["values"], axes=[1]),
        ],
        "policy",
        [
            value("obs", TensorProto.FLOAT, ["b", 31]),
            value("action_mask", TensorProto.BOOL, ["b", 9]),
        ],
        [value("logits", TensorProto.FLOAT, None), value("values", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(bias, "bias")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    folder.mkdir()
    path = folder / "policy.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.data", size_threshold=0)
    return path


def favourite(policy):
    return policy(np.zeros((1, 31), np.float32), np.ones((1, 9), bool))[0].argmax()


@pytest.fixture
def other(tmp_path, monkeypatch):
    """A model in one folder, seen from a folder with other weights under the same name."""
    save_policy(tmp_path / "a", 2)
    save_policy(tmp_path / "b", 7)
    monkeypatch.chdir(tmp_path / "a")
    return Path("../b/policy.onnx")


def test_the_weights_come_from_beside_the_model(other):
    starts = [make_agent(path).select_move(Game(Rules(n=3))) for path in ("policy.onnx", other)]
    assert starts == [2, 7]


@needs_posix("links without a privilege")
def test_the_weights_of_a_link_come_from_beside_its_target(other):
    Path("latest.onnx").symlink_to(other)
    assert favourite(OnnxPolicy(Path("latest.onnx"))) == 7


def test_workers_and_sites_get_the_weights_too(other):
    sent = pickle.dumps(OnnxPolicy(other))
    _, graph = prepare_model(str(other), "other")
    other.with_name("weights.data").unlink()
    assert favourite(pickle.loads(sent)) == favourite(OnnxPolicy(graph)) == 7


def test_bytes_take_no_weights_from_the_working_folder(other):
    with pytest.raises(NocrossError, match="not a self-contained"):
        OnnxPolicy(other.read_bytes())


@pytest.mark.parametrize(
    "fault",
    [
        "missing",
        "cut off",
        pytest.param("link", marks=needs_posix("links without a privilege")),
        "above",
        "absolute",
    ],
)
def test_weights_that_are_not_whole_in_the_models_folder_are_refused(other, fault):
    weights = other.with_name("weights.data")
    outside = Path("weights.data").resolve()
    if fault in ("above", "absolute"):
        model = onnx.load(other, load_external_data=False)
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = (
                "../a/weights.data" if fault == "above" else str(outside)
            )
        other.write_bytes(model.SerializeToString())
    weights.unlink()
    if fault == "link":
        weights.symlink_to(outside)
    if fault == "cut off":
        weights.write_bytes(outside.read_bytes()[:-4])
    with pytest.raises(NocrossError, match="keeps its weights in another file"):
        OnnxPolicy(other)
