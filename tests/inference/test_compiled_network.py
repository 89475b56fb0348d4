"""A network's layers in compiled code, against onnxruntime and torch."""

import json
import pickle
from dataclasses import dataclass, replace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from nocross import Game, Rules, make_agent
from nocross.agents.guided import GuidedAgent
from nocross.agents.shipped import shipped_model
from nocross.encoding.observation import Encoding
from nocross.export.onnx_writing import checked_onnx
from nocross.game.game import sample_games, stacked
from nocross.inference.design import new_design
from nocross.inference.onnx_file import float_tensors
from nocross.inference.onnx_graph import layered_model
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.inference.program import lowered
from nocross.networks import TorchEvaluator
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError

from common import STORED, named
from networks import DESIGNS, random_model

SCORE = "features_extractor.score.weight"
FIRST_EXPORTS = [shipped_model("alphazero-v2"), STORED / "sb3/compact.onnx"]


@pytest.fixture(scope="module")
def exported():
    return checked_onnx(random_model(DESIGNS["compact"]))[0]


def edited(exported, name, change):
    model = onnx.load_from_string(exported)
    tensor = next(item for item in model.graph.initializer if item.name == name)
    tensor.CopyFrom(onnx.numpy_helper.from_array(change(onnx.numpy_helper.to_array(tensor)), name))
    return model.SerializeToString()


def redescribed(exported, change):
    model = onnx.load_from_string(exported)
    entry = next(item for item in model.metadata_props if item.key == "model")
    description = json.loads(entry.value)
    change(description["network"])
    entry.value = json.dumps(description)
    return model.SerializeToString()


def assert_runs_as_written(policy, reference=None):
    games = sample_games(policy.rules, 60)
    observations, masks = policy.encoding.encode(games)
    logits, values = policy.evaluate(stacked(games))
    wanted_logits, wanted_values = (reference or policy)(observations, masks)
    np.testing.assert_allclose(logits[masks], wanted_logits[masks], atol=2e-4)
    np.testing.assert_allclose(values, wanted_values, atol=2e-4)
    assert np.isneginf(logits[~masks]).all()


@pytest.mark.parametrize("n", [2, 5, 14])
@pytest.mark.parametrize("name", DESIGNS)
def test_torch_onnxruntime_and_the_compiled_pass_agree(name, n):
    model = random_model(DESIGNS[name], Rules(n))
    policy = OnnxPolicy(checked_onnx(model)[0])
    assert policy.is_compiled
    assert_runs_as_written(policy)
    assert_runs_as_written(policy, TorchEvaluator(model.network))


@pytest.mark.parametrize("name", DESIGNS)
def test_the_legal_moves_alone_give_what_whole_observations_do(name):
    network = random_model(DESIGNS[name]).network
    games = sample_games(Rules(6), 30)
    observations, masks = Encoding(DESIGNS[name].encoding).encode(games)
    logits, values = TorchEvaluator(network)(observations, masks)
    found = network.on_moves(network.read(Rules(6), stacked(games)))
    np.testing.assert_allclose(found[0].detach(), logits[masks], atol=1e-5)
    np.testing.assert_allclose(found[1].detach(), values, atol=1e-5)


def test_a_torch_module_guides_the_same_search(exported):
    game = Game.from_moves(named("c3 d3", 6), Rules(6))
    compiled, in_torch = (
        GuidedAgent(evaluator, Limit(16)).analyse(game)
        for evaluator in (
            OnnxPolicy(exported),
            TorchEvaluator(random_model(DESIGNS["compact"]).network, rules=Rules(6)),
        )
    )
    assert [move.line for move in compiled.moves] == [move.line for move in in_torch.moves]
    assert compiled.chance == pytest.approx(in_torch.chance, abs=1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_weights_that_are_not_finite_are_refused(exported, bad):
    with pytest.raises(
        NocrossError, match=f"mine.onnx has weights that are not finite, in {SCORE}"
    ):
        OnnxPolicy(edited(exported, SCORE, lambda weights: weights + bad), "mine.onnx")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda network: network.update(kind="transformer"), "of the kind 'transformer'"),
        (lambda network: network.update(version=2), "no version 2"),
        (lambda network: network["layers"][0].update(op="attention"), "'attention'"),
        (lambda network: network.update(width=10**12), "width is 1,000,000,000,000"),
        (lambda network: network["layers"].pop(0), "body.0"),
    ],
)
def test_an_unknown_kind_version_or_layer_is_refused_by_name(exported, change, cause):
    with pytest.raises(NocrossError, match=cause):
        OnnxPolicy(redescribed(exported, change))


def test_a_description_that_is_not_the_graphs_is_not_believed(exported):
    policy = OnnxPolicy(redescribed(exported, lambda net: net["layers"][0].update(relu=False)))
    assert not policy.is_compiled
    assert_runs_as_written(policy, OnnxPolicy(exported))


def test_weights_are_read_whether_they_are_bytes_or_a_list(exported):
    model = onnx.load_from_string(exported)
    model.graph.initializer.append(
        helper.make_tensor("listed", onnx.TensorProto.FLOAT, (1, 2), [0.5, 2])
    )
    tensors = float_tensors(model)
    assert tensors["listed"].tolist() == [[0.5, 2]]
    for name, weight in random_model(DESIGNS["compact"]).network.tensors().items():
        np.testing.assert_array_equal(tensors[name], weight)


@dataclass(frozen=True)
class Attention:
    """A kind of layer that is declared, but that no back end has a case for yet."""

    name: str = "attention"
    reads = ()


def test_a_kind_of_layer_without_its_case_fails_in_every_back_end():
    design = new_design("compact", 8)
    network = random_model(design).network
    with_attention = replace(design, layers=(*design.layers, Attention()))
    with pytest.raises(NotImplementedError, match="Stack has no case for the layer Attention"):
        with_attention.validate()

    design.stack.layers.append(Attention())  # as if the stack had its case
    with pytest.raises(NotImplementedError, match="the ONNX graph has no case"):
        layered_model(design.stack, network.tensors(), 6)
    with pytest.raises(NotImplementedError, match="the lowering to a program has no case"):
        lowered(design.stack, network.tensors())
    with pytest.raises(NotImplementedError, match="the torch module has no case"):
        network.on_moves(network.read(Rules(6), stacked([Game(Rules(6))])))


def test_the_compiled_pass_refuses_an_operation_that_it_lacks(exported):
    policy = OnnxPolicy(exported)
    policy.program.steps["op"][-1] = 99
    with pytest.raises(NotImplementedError, match="the compiled pass has no case"):
        policy.evaluate(stacked([Game(Rules(6))]))


@pytest.mark.parametrize("path", [None, *FIRST_EXPORTS])
def test_an_edit_that_shows_in_few_positions_runs_as_it_is_written(exported, path):
    model = onnx.load(path) if path else onnx.load_from_string(exported)
    assert OnnxPolicy(model.SerializeToString()).is_compiled
    next(node for node in model.graph.node if "logits" in node.output).output[0] = "plain"
    model.graph.initializer.append(numpy_helper.from_array(np.zeros(1, np.float32), "term"))
    model.graph.node.append(helper.make_node("Add", ["plain", "term"], ["logits"]))
    assert not OnnxPolicy(model.SerializeToString()).is_compiled


@pytest.mark.parametrize("kind", ["optimised", "quantised"])
def test_a_copy_that_onnxruntime_has_rewritten_plays(tmp_path, kind):
    source = shipped_model("alphazero-v2")
    copy = tmp_path / "copy.onnx"
    if kind == "quantised":
        quantize_dynamic(source, copy, op_types_to_quantize=["MatMul", "Gemm"])
    else:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = str(copy)
        options.log_severity_level = 4
        onnxruntime.InferenceSession(source, options)
    assert_runs_as_written(OnnxPolicy(copy))
    game = Game.from_moves(named("g7 h7"))
    assert make_agent(f"{copy}:20").select_move(game) in game.legal_moves()


def test_an_overflow_inside_the_search_is_an_error(exported):
    policy = OnnxPolicy(exported)
    policy.program = policy.program._replace(weights=policy.program.weights * 1e30)
    with pytest.raises(NocrossError, match="not finite"):
        GuidedAgent(policy, Limit(50)).select_move(Game(Rules(6)))


def test_one_thread_repeats_its_search_and_several_share_the_budget():
    game = Game.from_moves(named("g7 h7 h6"))
    agent = make_agent("alphazero-v2:3000")
    again = pickle.loads(pickle.dumps(agent))
    assert agent.evaluator.runs_in_search
    assert agent.analyse(game).moves == again.analyse(game).moves
    shared = make_agent("alphazero-v2:3000", threads=3).analyse(game)
    assert sum(move.visits for move in shared.moves) == shared.simulations == 3000
