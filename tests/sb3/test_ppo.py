"""The learner's parts: the signed advantage, the networks, the schedules and the self-play env."""

import gc
import weakref

import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution

from nocross import Rules, match
from nocross.agents.policy import PolicyAgent
from nocross.encoding import planes
from nocross.encoding.observation import Encoding
from nocross.networks.network import Network, NetworkSpec, TorchEvaluator
from nocross.networks.own_network import OwnNetwork
from nocross.train.ppo.buffer import SignedRolloutBuffer
from nocross.train.ppo.distribution import LeanCategorical
from nocross.train.ppo.learner import PpoLearner
from nocross.train.ppo.self_play import SelfPlayEnv
from nocross.train.settings import TrainConfig, resolve_config

from common import random_positions
from runs import TINY

SELF_PLAY = {"pool_share": 0.0, "baseline_share": 0.0, "endgame_starts": 0.0, "random_starts": 0.0}


def tiny(**changes):
    return TrainConfig(**TINY | changes)


def test_advantages_of_a_hand_worked_game():
    """On 2×2: player 0 picks a1 and draws to b1, player 1 goes to a2, player 0 wins at b2."""
    env = SelfPlayEnv(tiny(**SELF_PLAY, n=2, n_envs=1, reward="sparse"))
    buffer = SignedRolloutBuffer(4, env.observation_space, env.action_space, "cpu", 0.5, 0.9)
    observation = env.reset()
    for step, (action, value) in enumerate(zip([0, 1, 2, 3], [0.1, 0.2, -0.3, 0.4], strict=True)):
        _, reward, done, _ = env.step(np.array([action]))
        buffer.signs[step] = 1 if step == 0 else -1
        buffer.add(observation, action, reward, step == 0, torch.tensor([[value]]), torch.zeros(1))
    buffer.compute_returns_and_advantage(torch.tensor([9.0]), done)
    # The deltas are 0.9*0.2 - 0.1, 0.9*0.3 - 0.2, -0.9*0.4 + 0.3 and 1 - 0.4; gamma*lambda is 0.45.
    expected = [0.08 + 0.45 * 0.2185, 0.07 + 0.45 * 0.33, -0.06 - 0.45 * 0.6, 0.6]
    assert buffer.advantages.ravel() == pytest.approx(expected)


def test_a_real_rollout_holds_the_right_signs():
    learner = PpoLearner(tiny(**SELF_PLAY))
    learner.update(0)
    buffer = learner.model.rollout_buffer
    by_point = buffer.observations.reshape(8, 32, 16, -1)
    picking_the_start = ~by_point[..., planes.PEN].any(2)
    going_on = buffer.episode_starts[1:] == 0
    expected = np.where(picking_the_start, 1, -1)
    assert np.array_equal(buffer.signs[:-1][going_on], expected[:-1][going_on])


def test_against_an_opponent_the_learner_keeps_its_seat_and_loses_with_minus_one():
    learner = PpoLearner(tiny(pool_share=0.5, baseline_share=0.5))
    learner.note_promotion(Network(learner.network.spec))
    learner.update(0)
    buffer = learner.model.rollout_buffer
    assert (buffer.signs[:-1][buffer.episode_starts[1:] == 0] == 1).all()
    for rows in (slice(16), slice(16, 32)):
        assert set(buffer.rewards[:, rows].ravel()) == {-1, 0, 1}


@pytest.mark.parametrize("batch_size", [3, 4, 7, 100])
def test_minibatches_cover_the_rollout_once(batch_size):
    buffer = SignedRolloutBuffer(5, spaces.Box(0, 99, (1,)), spaces.Discrete(2), "cpu", n_envs=4)
    buffer.observations[..., 0] = buffer.returns[:] = np.arange(20).reshape(5, 4)
    batches = list(buffer.get(batch_size))
    assert sorted(torch.cat([batch.returns for batch in batches]).tolist()) == list(range(20))
    for batch in batches:
        assert torch.equal(batch.observations[:, 0], batch.returns)
        assert 2 <= len(batch.returns) <= batch_size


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


@pytest.mark.parametrize("name", ["flat", "planes"])
def test_every_part_of_the_observation_reaches_both_outputs(name):
    torch.manual_seed(0)
    network = Network(NetworkSpec(Rules(), Encoding(name), 64, 1))
    observations, masks = map(torch.tensor, Encoding(name).encode(list(random_positions(games=12))))
    logits, values = network(observations.requires_grad_(), masks)
    for output in (logits[masks], values):
        (gradient,) = torch.autograd.grad(output.square().sum(), observations, retain_graph=True)
        assert (gradient.flatten(0, -2) != 0).any(0).all()


def test_the_cnn_branch_sees_what_lies_off_the_legal_moves():
    network = Network(NetworkSpec(Rules(), Encoding("planes"), 16, 1))
    observations, masks = map(
        torch.tensor, Encoding("planes").encode(list(random_positions())[5:9])
    )
    blanked = observations.clone()
    blanked[..., planes.SEGMENTS] *= masks.reshape(-1, 14, 14)
    assert (network(observations, masks)[1] != network(blanked, masks)[1]).all()


def change_after_update(progress, **changes):
    learner = PpoLearner(tiny(**changes))
    before = torch.nn.utils.parameters_to_vector(learner.network.parameters()).detach()
    learner.update(progress)
    return torch.nn.utils.parameters_to_vector(learner.network.parameters()).detach() - before


def test_schedules_reach_the_update():
    assert not change_after_update(1, final_learning_rate=0.0).any()
    rates = {"learning_rate": 1e-3, "final_learning_rate": 1e-3}
    halfway = change_after_update(0.5, ent_coef=0.0, final_ent_coef=1.0, **rates)
    assert torch.equal(halfway, change_after_update(0, ent_coef=0.5, **rates))
    assert not torch.equal(halfway, change_after_update(0, ent_coef=0.0, **rates))


@pytest.mark.parametrize("encoding", ["compact", "relative"])
def test_a_restored_learner_goes_on_as_if_unbroken(encoding):
    first, second = (PpoLearner(tiny(encoding=encoding)) for _ in range(2))
    first.note_promotion(Network(first.network.spec))
    first.update(0)
    entries = first.model_entries() | first.state_entries()
    expected = first.update(0.5)
    second.restore(entries)
    assert second.update(0.5) == expected


def test_a_users_network_always_gets_the_true_mask():
    class Checking(torch.nn.Linear):
        def forward(self, obs, action_mask):
            assert torch.equal(action_mask, obs[..., planes.LEGAL].flatten(1) > 0)
            return super().forward(action_mask.float()).split([16, 1], 1)

    own = OwnNetwork(Checking(16, 17), Rules(n=4), Encoding("planes"))
    before = own.module.weight.detach().clone()
    PpoLearner(tiny(), own).update(0)
    assert not torch.equal(own.module.weight, before)


def test_the_flat_preset_learns_the_full_board():
    config = resolve_config(None, {"preset": "flat", "n_envs": 128})
    learner = PpoLearner(config)
    for update in range(30):
        learner.update(update / 30)
    agent = PolicyAgent(TorchEvaluator(learner.network))
    assert match(agent, "random", 400, seed=0).win_rate > 0.65  # a dense head stays at 0.55


def test_updates_leave_no_observations_for_the_garbage_collector():
    learner = PpoLearner(tiny())
    gc.disable()
    try:
        learner.update(0)
        observations = weakref.ref(learner.model._last_obs)
        for _ in range(2):
            learner.update(0)
        assert observations() is None
    finally:
        gc.enable()


def test_the_large_preset_has_its_specified_network_and_learns():
    config = resolve_config(None, {"preset": "large"})
    assert (config.n_envs, config.n_steps, config.batch_size, config.n_epochs) == (
        64,
        612,
        8192,
        10,
    )
    learner = PpoLearner(config.model_copy(update={"n_envs": 4, "n_steps": 4, "n_epochs": 1}))
    shapes = [tuple(p.shape) for p in learner.network.parameters() if p.ndim > 1]
    head = [(2048, 1024), (1024, 2048)]
    assert shapes == [
        *[(64, 1, 3, 3), (128, 64, 3, 3), (512, 128 * 7 * 7)],
        *[(2048, 396), (1024, 2048), (2048, 1536), (1024, 2048)],
        *[*head, (196, 1024), *head, (1, 1024)],
    ]
    first = learner.network.features_extractor.cnn[0].weight
    before = first.detach().clone()
    metrics = [learner.update(progress) for progress in (0, 1)]
    assert [m["learning_rate"] for m in metrics] == pytest.approx([1e-4, 1e-6])
    assert [m["ent_coef"] for m in metrics] == pytest.approx([0.2, 0.1])
    assert learner.model.policy.optimizer.defaults["eps"] == 1e-5
    assert not torch.equal(first, before)
