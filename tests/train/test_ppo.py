"""PPO as a run's learner: its opponents, its schedules and its presets."""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nocross import Rules, match
from nocross.agents.policy import PolicyAgent
from nocross.encoding import planes
from nocross.game.game import stacked
from nocross.networks.model_file import new_network
from nocross.networks.network import TorchEvaluator, quickest_evaluator
from nocross.networks.own_network import OwnNetwork
from nocross.sb3 import SelfPlayPPO
from nocross.sb3.vec_env import NativeVecEnv
from nocross.search.sound_moves import sound_moves
from nocross.train import PpoConfig, train
from nocross.train.ppo.learner import PpoLearner

from common import random_positions
from runs import TINY, UPDATE


def tiny(**changes):
    return PpoConfig(**TINY | changes)


def update(learner, progress):
    """One update at this share of the budget, and its figures."""
    heard = []
    learner.learn(SimpleNamespace(schedule_progress=progress, after_update=heard.append))
    return heard[0]


def learner_of(config):
    torch.manual_seed(0)
    return PpoLearner(config, new_network(config.design, config.rules))


def test_against_an_opponent_the_learner_keeps_its_seat_and_loses_with_minus_one():
    learner = learner_of(tiny(pool_share=0.5, baseline_share=0.5, pressure_bonus=0))
    learner.note_promotion(deepcopy(learner.network))
    update(learner, 0)
    buffer = learner.model.rollout_buffer
    assert (buffer.signs[:-1][buffer.episode_starts[1:] == 0] == 1).all()
    for rows in (slice(16), slice(16, 32)):
        assert set(buffer.rewards[:, rows].ravel()) == {-1, 0, 1}


@pytest.mark.parametrize("encoding", ["compact", "relative"])
@pytest.mark.slow
def test_exact_tactics_teach_what_the_reward_does_not(encoding):
    """With a discount of 0, a reward teaches kills but no safety."""
    games = [game for game in random_positions(Rules(5), games=40) if not game.is_over]
    sound = sound_moves(Rules(5), stacked(games), 2)

    def unsound_moves(weight):
        settings = {"n": 5, "encoding": encoding, "n_envs": 64, "batch_size": 64, "gamma": 0}
        settings |= {"baseline_share": 0, "optimizer": "adam", "learning_rate": 6e-3, "width": 48}
        learner = learner_of(PpoConfig(**settings, reward="sparse", tactics_coef=weight))
        for _ in range(12):
            update(learner, 0)
        moves = PolicyAgent(quickest_evaluator(learner.network, Rules(5))).select_moves(games)
        return np.count_nonzero(~sound[np.arange(len(games)), moves])

    assert unsound_moves(5) < 0.8 * unsound_moves(0)


def test_the_pressure_bonus_reaches_the_advantages_and_not_the_values():
    def rollout(bonus):
        learner = learner_of(tiny(pressure_bonus=bonus))
        update(learner, 0)
        return learner.model.rollout_buffer

    plain = rollout(0)
    paid = rollout(0.5)
    assert np.array_equal(paid.returns, plain.returns)
    assert (paid.advantages - plain.advantages).max() == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("changes", "bias", "kind"),
    [
        ({"baseline_share": 0}, 0, "result"),
        ({"baseline_share": 0.5}, 0, "result"),
        ({"baseline_share": 0.5}, 0.8, "shaped"),
        ({"baseline_share": 1, "pool_share": 0}, 0, "shaped"),
        ({"gamma": 0.9}, 0, "shaped"),
        ({"reward": "shaped"}, 0, "shaped"),
    ],
)
def test_a_value_is_called_a_result_only_if_it_is_one(changes, bias, kind):
    learner = learner_of(tiny(**changes))
    learner.network.value_net[1].bias.data.fill_(bias)
    assert learner.value_kind == kind


def change_after_update(progress, **changes):
    learner = learner_of(tiny(**changes))
    before = torch.nn.utils.parameters_to_vector(learner.network.parameters()).detach()
    update(learner, progress)
    return torch.nn.utils.parameters_to_vector(learner.network.parameters()).detach() - before


def test_schedules_reach_the_update():
    assert not change_after_update(1, final_learning_rate=0.0).any()
    rates = {"learning_rate": 1e-3, "final_learning_rate": 1e-3}
    halfway = change_after_update(0.5, ent_coef=0.0, final_ent_coef=1.0, **rates)
    assert torch.equal(halfway, change_after_update(0, ent_coef=0.5, **rates))
    assert not torch.equal(halfway, change_after_update(0, ent_coef=0.0, **rates))


@pytest.mark.parametrize(
    ("encoding", "baseline"),
    [("compact", "uct:5"), ("relative", "lookahead:2"), ("planes", "alphazero-v2:t1")],
)
def test_a_restored_learner_goes_on_as_if_unbroken(encoding, baseline):
    first, second = (learner_of(tiny(encoding=encoding, baseline=baseline)) for _ in range(2))
    first.note_promotion(deepcopy(first.network))
    update(first, 0)
    entries = first.model_entries() | first.state_entries()
    second.network.load_state_dict(first.network.state_dict())
    expected = update(first, 0.5)
    second.restore(entries)
    assert update(second, 0.5) == expected


def test_a_users_network_always_gets_the_true_mask():
    class Checking(torch.nn.Linear):
        def forward(self, obs, action_mask):
            assert torch.equal(action_mask, obs[..., planes.LEGAL].flatten(1) > 0)
            return super().forward(action_mask.float()).split([16, 1], 1)

    own = OwnNetwork(Checking(16, 17), "planes")
    before = own.module.weight.detach().clone()
    update(PpoLearner(tiny(), own), 0)
    assert not torch.equal(own.module.weight, before)


@pytest.mark.slow
def test_the_flat_preset_learns_the_full_board():
    learner = learner_of(PpoConfig(preset="flat", n_envs=128))
    for number in range(30):
        update(learner, number / 30)
    agent = PolicyAgent(TorchEvaluator(learner.network))
    assert match(agent, "random", 400, seed=0).win_rate > 0.65  # a dense head stays at 0.55


def test_a_run_makes_no_observation_and_is_one_call_of_learn(monkeypatch, tmp_path):
    calls = []
    learn = SelfPlayPPO.learn

    def counted(model, *arguments, **keywords):
        calls.append(model)
        return learn(model, *arguments, **keywords)

    monkeypatch.setattr(SelfPlayPPO, "learn", counted)
    monkeypatch.setattr(NativeVecEnv, "step_wait", None)
    assert train(tiny(steps=3 * UPDATE), out=tmp_path).steps == 3 * UPDATE
    assert len(calls) == 1


@pytest.mark.slow
def test_the_large_preset_has_its_specified_network_and_schedules():
    config = PpoConfig(preset="large")
    assert (config.n_envs, config.n_steps) == (64, 612)
    assert (config.batch_size, config.n_epochs) == (8192, 10)
    learner = learner_of(config.model_copy(update={"n_envs": 4, "n_steps": 4, "n_epochs": 1}))
    shapes = [tuple(p.shape) for p in learner.network.parameters() if p.ndim > 1]
    head = [(2048, 1024), (1024, 2048)]
    assert shapes == [
        *[(64, 1, 3, 3), (128, 64, 3, 3), (512, 128 * 7 * 7)],
        *[(2048, 396), (1024, 2048), (2048, 1536), (1024, 2048)],
        *[*head, (196, 1024), *head, (1, 1024)],
    ]
    metrics = [update(learner, progress) for progress in (0, 1)]
    assert [m["learning_rate"] for m in metrics] == pytest.approx([1e-4, 1e-6])
    assert [m["ent_coef"] for m in metrics] == pytest.approx([0.2, 0.1])
    assert learner.model.policy.optimizer.defaults["eps"] == 1e-5


@pytest.mark.slow
def test_the_large_preset_learns_to_win():
    """Its dense head, reward and PPO settings, at a size and a rate that take seconds."""
    small = {"n": 3, "width": 128, "n_steps": 16, "batch_size": 128, "learning_rate": 1e-3}
    config = PpoConfig(preset="large", **small)
    learner = learner_of(config)

    def win_rate():
        agent = PolicyAgent(TorchEvaluator(learner.network, rules=config.rules))
        return match(agent, "random", 1000, seed=0, rules=config.rules).win_rate

    assert config.dense_head
    assert win_rate() < 0.6
    for _ in range(10):
        update(learner, 0)
    assert win_rate() > 0.72
