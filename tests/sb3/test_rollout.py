"""The signed advantage, and the path on which only the legal moves are computed."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution

from nocross import Rules
from nocross.game.game import sample_games, stacked
from nocross.inference.design import new_design
from nocross.networks.model_file import new_network
from nocross.networks.precision import MixedPrecision
from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, UpdateCallback, make_vec_env
from nocross.sb3.buffer import SignedRolloutBuffer
from nocross.sb3.distribution import LeanCategorical
from nocross.sb3.ppo import policy_and_values


def test_advantages_of_a_hand_worked_game():
    """On 2×2: player 0 picks a1 and draws to b1, player 1 goes to a2, player 0 wins at b2."""
    env = make_vec_env("NoCrossLines-v0", 1, n=2, reward="sparse")
    buffer = SignedRolloutBuffer(4, env.observation_space, env.action_space, "cpu", 0.5, 0.9)
    observation = env.reset()
    for step, (action, value) in enumerate(zip([0, 1, 2, 3], [0.1, 0.2, -0.3, 0.4], strict=True)):
        _, reward, done, _ = env.step(actions := np.array([action]))
        buffer.signs[step] = 1 if step == 0 else -1
        buffer.add(observation, actions, reward, step == 0, torch.tensor([[value]]), torch.zeros(1))
    buffer.compute_returns_and_advantage(torch.tensor([9.0]), done)
    # The deltas are 0.9*0.2 - 0.1, 0.9*0.3 - 0.2, -0.9*0.4 + 0.3 and 1 - 0.4; gamma*lambda is 0.45.
    expected = [0.08 + 0.45 * 0.2185, 0.07 + 0.45 * 0.33, -0.06 - 0.45 * 0.6, 0.6]
    assert buffer.advantages.ravel() == pytest.approx(expected)


def test_the_lean_distribution_is_sb3_contribs():
    torch.manual_seed(0)
    logits, masks = torch.randn(1, 6).repeat(20_000, 1), np.tile([0, 1, 0, 1, 1, 0], (20_000, 1))
    ours, theirs = LeanCategorical(logits), MaskableCategoricalDistribution(6)
    for distribution in (ours, theirs):
        distribution.proba_distribution(logits).apply_masking(masks)
    actions = ours.sample()
    assert masks[0, actions].all()
    shares = actions.bincount(minlength=6) / len(actions)
    assert torch.allclose(shares, theirs.distribution.probs[0], atol=0.01)
    assert torch.allclose(ours.log_prob(actions), theirs.log_prob(actions), atol=1e-6)
    assert torch.allclose(ours.entropy(), theirs.entropy(), atol=1e-6)
    assert torch.equal(ours.mode(), theirs.mode())
    assert torch.allclose(ours.distribution.probs, theirs.distribution.probs, atol=1e-6)


class FirstUpdateOnly(UpdateCallback):
    def on_update(self, figures):
        return False


def new_model(encoding, **settings):
    env = make_vec_env("NoCrossLines-v0", 8, seed=0, encoding=encoding, endgame_starts=0.5)
    model = SelfPlayPPO(TwoBranchPolicy, env, n_steps=8, batch_size=64, seed=0, **settings)
    for parameter in model.policy.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return model


@pytest.mark.parametrize("encoding", ["planes", "compact", "flat", "relative"])
def test_the_gradients_are_those_of_maskable_ppo_on_whole_observations(encoding):
    """Plain SGD over three passes, so that the later ones have ratios to clip."""
    sgd = {"optimizer_class": torch.optim.SGD, "width": 16}
    settings = {"n_epochs": 3, "ent_coef": 0.1, "clip_range": 0.02, "clip_range_vf": 0.1}
    settings |= {"learning_rate": 0.03, "policy_kwargs": sgd}
    fast = new_model(encoding, **settings)
    before = fast.policy.parameters_to_vector()
    fast.learn(640, FirstUpdateOnly())
    assert not fast.rollout_buffer.observations.any()  # they were never made

    dense = new_model(encoding, **settings)
    dense.train = lambda: MaskablePPO.train(dense)
    dense.learn(64)
    assert dense.rollout_buffer.observations.any()

    found, wanted = (model.policy.parameters_to_vector() - before for model in (fast, dense))
    assert np.abs(wanted).max() > 1e-3
    np.testing.assert_allclose(found, wanted, atol=2e-6)
    figures = dense.logger.name_to_value
    assert figures["train/clip_fraction"] > 0
    for name in ("policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction"):
        wanted = pytest.approx(figures[f"train/{name}"], abs=1e-4)
        assert fast.logger.name_to_value[f"train/{name}"] == wanted


def test_actions_are_drawn_as_the_policy_says():
    env = make_vec_env("NoCrossLines-v0", 4000, seed=0, n=3, encoding="compact")
    model = SelfPlayPPO(TwoBranchPolicy, env, 0, 1, 4000, 1, seed=0, policy_kwargs={"width": 8})
    model.policy.features_extractor.score.weight.data *= 300
    probs = model.policy.get_distribution(torch.tensor(env.reset()[:1])).distribution.probs[0]
    assert probs.max() > 1.5 * probs.min()
    drawn = np.bincount(model.learn(1).rollout_buffer.actions.ravel().astype(int), minlength=9)
    np.testing.assert_allclose(drawn / 4000, probs.detach(), atol=0.02)


@pytest.mark.parametrize("encoding", ["flat", "planes"])
@pytest.mark.parametrize("algorithm", [MaskablePPO, SelfPlayPPO])
def test_without_masking_the_ratios_begin_at_one(algorithm, encoding):
    env = make_vec_env("NoCrossLines-v0", 4, seed=0, n=5, encoding=encoding)
    model = algorithm(TwoBranchPolicy, env, 0, 8, 32, 1).learn(32, use_masking=False)
    assert model.logger.name_to_value["train/approx_kl"] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(("encoding", "n"), [("planes", 14), ("flat", 14), ("compact", 2)])
def test_mixed_precision_gives_nearly_the_same_outputs_and_gradients(encoding, n):
    torch.manual_seed(0)
    rules = Rules(n)
    network = new_network(new_design(encoding, 32), rules)
    network.features_extractor.score.weight.data *= 50
    inputs = network.read(rules, stacked(sample_games(rules, 16)))

    def outputs_and_gradient(view):
        log_probs, values = policy_and_values(view, inputs)
        loss = log_probs[inputs.moves.starts].sum() + values.sum()
        gradients = torch.autograd.grad(loss, [*network.parameters()])
        return log_probs.detach(), values.detach(), torch.cat([g.ravel() for g in gradients])

    exact = outputs_and_gradient(network)
    rounded = outputs_and_gradient(MixedPrecision(network))
    for found, wanted in zip(rounded, exact, strict=True):
        assert found.dtype == torch.float32
        assert 0 < (found - wanted).norm() < 0.1 * wanted.norm()
    assert len(inputs.padded.by_move) % 256 == 0
