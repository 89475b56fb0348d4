"""The compact network in compiled code, against onnxruntime and torch."""

import json
import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch

from nocross import Game, Rules, make_agent
from nocross.agents.guided import GuidedAgent
from nocross.agents.shipped import shipped_model
from nocross.encoding.compact import move_rows
from nocross.encoding.observation import Encoding
from nocross.export.onnx_export import onnx_bytes
from nocross.game.game import stacked
from nocross.game.samples import sample_games
from nocross.inference.onnx_file import float_tensors
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks.compact_extractor import LegalMoves
from nocross.networks.model_file import Model
from nocross.networks.network import Network, NetworkSpec, TorchEvaluator
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError

from common import named

SCORE = "features_extractor.score.weight"


def random_network(n=6, width=24, blocks=2):
    torch.manual_seed(0)
    network = Network(NetworkSpec(Rules(n), Encoding("compact"), width, blocks))
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


@pytest.fixture(scope="module")
def exported():
    return onnx_bytes(Model(random_network(), "result", {}))


def edited(exported, name, change):
    model = onnx.load_from_string(exported)
    tensor = next(item for item in model.graph.initializer if item.name == name)
    tensor.CopyFrom(onnx.numpy_helper.from_array(change(onnx.numpy_helper.to_array(tensor)), name))
    return model.SerializeToString()


@pytest.mark.parametrize(("n", "width", "blocks"), [(14, 32, 2), (2, 8, 1), (5, 40, 3)])
def test_all_three_forward_passes_agree(n, width, blocks):
    network = random_network(n, width, blocks)
    policy = OnnxPolicy(onnx_bytes(Model(network, "result", {})))
    assert policy.weights.width >= width
    games = sample_games(Rules(n), 80)
    observations, masks = policy.encoding.encode(games)
    logits, values = policy.evaluate(stacked(games))
    for runtime in (policy, TorchEvaluator(network)):
        wanted_logits, wanted_values = runtime(observations, masks)
        np.testing.assert_allclose(logits[masks], wanted_logits[masks], atol=1e-4)
        np.testing.assert_allclose(values, wanted_values, atol=1e-4)
    assert np.isneginf(logits[~masks]).all()


def test_a_batch_of_legal_moves_gives_what_whole_observations_do():
    extractor, games = random_network().features_extractor, sample_games(Rules(6), 30)
    rows, masks = map(torch.as_tensor, move_rows(Rules(6), stacked(games)))
    whole = extractor(torch.as_tensor(Encoding("compact").encode(games)[0]))
    assert extractor.from_moves(rows, LegalMoves(masks)).equal(whole)


def test_a_torch_module_guides_the_same_search(exported):
    game = Game.from_moves(named("c3 d3", 6), Rules(6))
    compiled, in_torch = (
        GuidedAgent(evaluator, Limit(16)).analyse(game)
        for evaluator in (OnnxPolicy(exported), TorchEvaluator(random_network()))
    )
    assert [move.line for move in compiled.moves] == [move.line for move in in_torch.moves]
    assert compiled.chance == pytest.approx(in_torch.chance, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: weights * np.nan, "weights are not finite, in features_extractor.score"),
        (lambda weights: weights + np.inf, "weights are not finite"),
    ],
)
def test_weights_that_are_not_finite_are_refused(exported, change, cause):
    with pytest.raises(NocrossError, match=f"mine.onnx cannot be used: its {cause}"):
        OnnxPolicy(edited(exported, SCORE, change), "mine.onnx")


@pytest.mark.parametrize(
    "claim", [{"width": 32}, {"width": 10**12}, {"blocks": 3}, {"blocks": 10**12}, {"blocks": -1}]
)
def test_weights_that_do_not_fit_their_description_are_refused(exported, claim):
    model = onnx.load_from_string(exported)
    entry = next(item for item in model.metadata_props if item.key == "model")
    description = json.loads(entry.value)
    description["network"] |= claim
    entry.value = json.dumps(description)
    with pytest.raises(NocrossError, match="weights do not fit its description"):
        OnnxPolicy(model.SerializeToString())


def test_weights_are_read_as_onnx_reads_them_without_importing_it(exported):
    model = onnx.load_from_string(exported)
    listed = onnx.helper.make_tensor("listed", onnx.TensorProto.FLOAT, (1, 2), [0.5, 2])
    model.graph.initializer.append(listed)
    arrays = {item.name: onnx.numpy_helper.to_array(item) for item in model.graph.initializer}
    floats = {name: array for name, array in arrays.items() if array.dtype == np.float32}
    np.testing.assert_equal(float_tensors(model.SerializeToString()), floats)
    code = """
import sys, nocross
policy = nocross.make_agent("alphazero-v2").evaluator
assert policy.weights.width and "onnx" not in sys.modules
import onnx
onnx.checker.check_model(onnx.load(sys.argv[1]))
"""
    subprocess.run([sys.executable, "-c", code, shipped_model("alphazero-v2")], check=True)


def test_an_edited_graph_runs_as_it_is_written(exported):
    model = onnx.load_from_string(exported)
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Tanh"
    assert OnnxPolicy(model.SerializeToString()).weights.width == 0


def test_an_overflow_inside_the_search_is_an_error(exported):
    policy = OnnxPolicy(exported)
    policy.weights = policy.weights._replace(values=policy.weights.values * 1e30)
    with pytest.raises(NocrossError, match="not finite"):
        GuidedAgent(policy, Limit(50)).select_move(Game(Rules(6)))


def test_one_thread_repeats_its_search_and_several_share_the_budget():
    game = Game.from_moves(named("g7 h7 h6"))
    agent = make_agent("alphazero-v2:3000")
    again = pickle.loads(pickle.dumps(agent))
    assert agent.evaluator.weights.width > 0
    assert agent.analyse(game).moves == again.analyse(game).moves
    shared = make_agent("alphazero-v2:3000", threads=3).analyse(game)
    assert sum(move.visits for move in shared.moves) == shared.simulations == 3000
