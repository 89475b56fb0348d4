"""A user's features, from the env through our network and the file to a player."""

import json
import pickle

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

import nocross
from nocross import Game, NocrossError, Rules
from nocross.export import export_onnx
from nocross.game.game import stacked
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks import TorchEvaluator, TwoBranchNetwork

from common import STORED, random_positions
from own_functions import trail
from own_networks import PointNetwork

RULES = Rules(6)
GAMES = [game for game in random_positions(RULES, games=2) if not game.is_over]


def new_env(encoding="compact", **options):
    return nocross.NoCrossLinesEnv(n=RULES.n, encoding=encoding, features=trail, **options)


def noisy_network(env):
    torch.manual_seed(0)
    network = TwoBranchNetwork(env.observation_space, width=8)
    for parameter in network.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return network


def best_moves(network, env):
    observations, masks = env.options.layout.encode(GAMES)
    return TorchEvaluator(network, encoding="compact")(observations, masks)[0].argmax(1).tolist()


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    env = new_env()
    path = tmp_path_factory.mktemp("features") / "policy.onnx"
    return export_onnx(noisy_network(env), path, env=env).path


@pytest.mark.parametrize("encoding", ["compact", "planes"])  # the second has a CNN
@torch.no_grad()
def test_every_back_end_reads_the_features_alike(encoding, tmp_path):
    env = new_env(encoding)
    network = noisy_network(env)
    observations, masks = env.options.layout.encode(GAMES)
    logits, values = network(torch.as_tensor(observations))
    expected = logits.numpy()[masks], values.numpy()[:, 0]

    path = export_onnx(network, tmp_path / "policy.onnx", env=env).path
    exported = OnnxPolicy(path).with_features(trail)
    assert exported.is_compiled
    network.give_features(trail, RULES, "it")
    on_rows = network.on_moves(network.read(RULES, stacked(GAMES)))
    by_point = exported(observations, masks), exported.evaluate(stacked(GAMES))
    for found in [on_rows, *((logits[masks], values) for logits, values in by_point)]:
        np.testing.assert_allclose(found[0], expected[0], atol=1e-3)
        np.testing.assert_allclose(found[1], expected[1], atol=1e-3)

    observations[..., -1] = 0  # which is zero at every legal move, so only a CNN sees it
    is_same = torch.equal(network(torch.as_tensor(observations))[1], values)
    assert is_same == (encoding == "compact")


def test_the_file_plays_where_the_function_is_given_again(policy):
    env = new_env(opponent=policy, seat=1)
    expected = best_moves(noisy_network(env), env)
    agent = nocross.make_agent(policy, features=trail)
    assert pickle.loads(pickle.dumps(agent)).select_moves(GAMES) == expected
    env.reset()
    assert env.game.moves[0] == expected[0]
    assert agent.select_move(Game(Rules(7))) in range(49)


def test_a_stored_file_knows_its_function_and_gives_its_old_outputs():
    expected = json.loads((STORED / "features/outputs.json").read_text())
    model = nocross.make_agent(STORED / "features/planes.onnx", features=trail).evaluator
    game = Game.from_moves(expected["moves"], RULES)
    logits, values = model.evaluate(stacked([game]))
    assert model.is_compiled
    outputs = [*logits[0, game.legal_moves()], values[0]]
    np.testing.assert_allclose(outputs, expected["planes"], atol=1e-4)


def test_a_search_shows_the_function_its_leaves(policy):
    lengths = set()

    def noting(game):
        lengths.add(len(game.moves))
        return trail(game)

    agent = nocross.make_agent(f"{policy}:32", features=noting)
    assert agent.select_move(GAMES[4]) in GAMES[4].legal_moves()
    assert {4, 5} <= lengths


def test_the_file_is_refused_by_name_without_the_function(policy, cli):
    assert "needs features of your own (trail)" in cli("match", policy, "random").error
    with pytest.raises(NocrossError, match=r"features of your own \(trail\)"):
        nocross.NoCrossLinesEnv(n=RULES.n, opponent=f"{policy}:8")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda game: trail(game)[..., :1], "1 planes instead of 2"),
        (lambda g: 2 * trail(g), "other"),
    ],
)
def test_another_function_is_refused(policy, other, cause):
    with pytest.raises(NocrossError, match=rf"other features \(trail\): <lambda> gives {cause}"):
        nocross.make_agent(policy, features=other)


def test_the_file_is_exported_again_without_the_function(policy, tmp_path):
    again = export_onnx(policy, tmp_path / "again.onnx", opset=13)
    moves = [nocross.make_agent(f, features=trail).select_moves(GAMES) for f in (policy, again)]
    assert moves[0] == moves[1]


def test_a_users_network_takes_features_too(tmp_path):
    env = new_env()
    network = PointNetwork()
    network.points[0] = nn.Linear(22, 8)
    path = export_onnx(network, tmp_path / "own.onnx", env=env)
    assert nocross.make_agent(path, features=trail).select_moves(GAMES) == best_moves(network, env)


def test_a_stock_sb3_model_takes_features_too(tmp_path):
    env = new_env(opponent="random")
    model = MaskablePPO("MlpPolicy", env, policy_kwargs={"net_arch": []}, device="cpu")
    agent = nocross.make_agent(export_onnx(model, tmp_path / "sb3.onnx"), features=trail)
    observations, masks = env.options.layout.encode(GAMES)
    expected = model.predict(observations, deterministic=True, action_masks=masks)[0]
    assert agent.select_moves(GAMES) == expected.tolist()


def test_a_module_is_an_opponent_with_the_envs_features():
    env = new_env()
    network = noisy_network(env)
    env.set_opponent(network, seat=1)
    env.reset()
    assert env.game.moves[0] == best_moves(network, env)[0]
    with pytest.raises(NocrossError, match="needs features of your own"):
        nocross.match(network, "random", 2, rules=RULES)


def test_a_module_plays_on_the_one_encoding_that_it_takes():
    network = PointNetwork()
    named = TorchEvaluator(network, encoding="compact", rules=RULES)
    result = nocross.match(network, "random", 4, rules=RULES)
    assert result.players[0] == "PointNetwork"
    assert result.games == nocross.match(named, "random", 4).games
    assert network.training


class Blind(nn.Module):
    def forward(self, obs, action_mask):
        return action_mask.float(), torch.zeros(len(obs))


@pytest.mark.parametrize(
    ("module", "cause"), [(nn.ReLU(), "ReLU cannot play"), (Blind(), "could be meant for flat or")]
)
def test_a_module_that_cannot_play_is_told_why(module, cause):
    with pytest.raises(NocrossError, match=f"{cause}.*TorchEvaluator"):
        nocross.match(module, "random", 2, rules=RULES)
