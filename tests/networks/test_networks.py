"""The two-branch networks, and any module as an evaluator."""

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

from nocross import Game, Rules, make_agent
from nocross.encoding import planes
from nocross.encoding.observation import Encoding
from nocross.encoding.rows import Window
from nocross.export import export_onnx
from nocross.game.symmetries import symmetries
from nocross.networks import TorchEvaluator, TwoBranchNetwork
from nocross.networks.windows import MirroredWindows
from nocross.support.errors import NocrossError

from common import named, random_positions

ENCODINGS = ["flat", "planes", "compact", "relative"]


def new_network(encoding, n=14, **size):
    torch.manual_seed(0)
    env = gymnasium.make("NoCrossLines-v0", n=n, encoding=encoding)
    return TwoBranchNetwork(env.observation_space, width=16, **size), env


def inputs(encoding, *games):
    return map(torch.tensor, Encoding(encoding).encode(games))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_no_weight_depends_on_the_board_and_no_value_on_the_mask(encoding):
    small, large = (new_network(encoding, n)[0] for n in (2, 14))
    large.load_state_dict(small.state_dict())
    obs, masks = inputs(encoding, Game(), Game.from_moves(named("g7 h9 j8")))
    logits, values = large(obs, masks)
    unmasked, same_values = large(obs)
    assert torch.equal(values, same_values)
    assert torch.equal(logits > -1e8, masks)
    assert (unmasked[masks] > -1e8).all()


@pytest.mark.parametrize("encoding", ["flat", "relative"])
def test_an_export_agrees_with_torch(tmp_path, encoding):
    network, env = new_network(encoding)
    network.features_extractor.score.weight.data *= 100
    exported = export_onnx(network, tmp_path / "policy.onnx", env=env, opset=13)
    game = Game.from_moves(named("a1 c2 b4 a3"))
    obs, masks = inputs(encoding, game)
    logits, _ = make_agent(exported).evaluator(obs.numpy(), masks.numpy())
    np.testing.assert_allclose(logits, network(obs, masks)[0].detach(), atol=1e-4)


def test_a_window_is_the_same_under_every_symmetry():
    n = 5
    windows = MirroredWindows(5, Window(3, 3))
    picture = torch.arange(1.0, 26)
    start, end = named("c2 e3", 5)
    for image in torch.tensor(symmetries(n)):
        turned = torch.empty(25).index_put((image,), picture).reshape(1, 25, 1)
        a, b = image[[start]], image[[end]]
        window = windows(turned, torch.tensor([0]), b, b % n - a % n, b // n - a // n)
        assert window.ravel().tolist() == [9, 10, 0, 14, 15, 0, 19, 20, 0]


@pytest.mark.parametrize("name", ["flat", "planes"])
def test_every_part_of_the_observation_reaches_both_outputs(name):
    network = new_network(name, dense_head=name == "flat")[0]
    observations, masks = inputs(name, *random_positions(games=12))
    logits, values = network(observations.requires_grad_(), masks)
    for output in (logits[masks], values):
        (gradient,) = torch.autograd.grad(output.square().sum(), observations, retain_graph=True)
        assert (gradient.flatten(0, -2) != 0).any(0).all()


def test_the_cnn_branch_sees_what_lies_off_the_legal_moves():
    network = new_network("planes")[0]
    observations, masks = inputs("planes", *list(random_positions())[5:9])
    blanked = observations.clone()
    blanked[..., planes.SEGMENTS] *= masks.reshape(-1, 14, 14)
    assert (network(observations, masks)[1] != network(blanked, masks)[1]).all()


class Noisy(nn.Module):
    def __init__(self, outputs=lambda logits: (logits, logits[:, :1])):
        super().__init__()
        self.dropout = nn.Dropout()
        self.frozen = nn.Dropout().eval()
        self.outputs = outputs

    def forward(self, obs, action_mask):
        return self.outputs(self.dropout(torch.ones(action_mask.shape)))


def evaluated(module):
    evaluator = TorchEvaluator(module, rules=Rules(n=2), encoding="flat")
    return evaluator(*Encoding().encode([Game.from_moves([0], Rules(n=2))]))


def test_any_module_is_evaluated_without_dropout_and_masked():
    module = Noisy()
    logits, values = evaluated(module)
    assert (logits.tolist(), values.tolist()) == ([[-1e9, 1, 1, 1]], [1])
    assert (module.training, module.dropout.training, module.frozen.training) == (True, True, False)


@pytest.mark.parametrize("outputs", [lambda x: x, lambda x: (x, x), lambda x: (x[:, :3], x[:, 0])])
def test_outputs_of_a_wrong_shape_are_named(outputs):
    with pytest.raises(NocrossError, match=r"must give logits \[1, 4\] and values \[1, 1\]"):
        evaluated(Noisy(outputs))
