"""`SelfPlayPPO` is MaskablePPO to callbacks, wrappers, hooks and subclasses."""

from collections import deque
from copy import deepcopy

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecEnvWrapper

from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, UpdateCallback, make_vec_env
from nocross.sb3.buffer import SignedRolloutBuffer
from nocross.sb3.vec_env import NativeVecEnv
from nocross.support.errors import NocrossError

ENVS, STEPS = 4, 6
ROLLOUT = ENVS * STEPS
CLOCKS = {"start_time", "t", "time/fps", "time/time_elapsed"}
# What MaskablePPO's loop over the finished games of an earlier step leaves among its locals.
LEFTOVERS = {"idx", "done", "terminal_obs", "terminal_value"}


def new_env(env_id="NoCrossLinesVs-v0", n_envs=ENVS, **options):
    return make_vec_env(env_id, n_envs, **{"n": 4, "encoding": "compact"} | options)


def new_model(algorithm=SelfPlayPPO, env=None, policy=TwoBranchPolicy, **settings):
    """With plain SGD, since Adam would blow up the rounding of a gradient that should be 0."""
    keywords = {"width": 8, "optimizer_class": torch.optim.SGD}
    defaults = {"n_steps": STEPS, "batch_size": ROLLOUT // 2, "n_epochs": 2, "learning_rate": 0.05}
    return algorithm(
        policy, env or new_env(), policy_kwargs=keywords, seed=0, **defaults | settings
    )


def weights(model):
    return model.policy.parameters_to_vector()


def described(value):
    """Plain data with its types and shapes. Of any other object, only that it is there."""
    if isinstance(value, dict):
        return {key: described(item) for key, item in value.items() if key not in CLOCKS}
    if isinstance(value, list | tuple | deque):
        return [described(item) for item in value]
    if isinstance(value, torch.Tensor):
        return {str(value.dtype): value.numpy().copy()}
    if isinstance(value, np.ndarray):
        return {f"numpy.{value.dtype}": value.copy()}
    if value is None or isinstance(value, bool | int | float | str | np.generic):
        return value
    return "an object"


def assert_has_all_of(ours, theirs, where):
    """Ours may have more keys, as our buffer has `signs`."""
    if isinstance(theirs, dict):
        assert theirs.keys() <= ours.keys(), where
        for key in theirs:
            assert_has_all_of(ours[key], theirs[key], f"{where}.{key}")
    elif isinstance(theirs, list):
        assert len(ours) == len(theirs), where
        for index, item in enumerate(theirs):
            assert_has_all_of(ours[index], item, f"{where}[{index}]")
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs, where
    else:
        assert np.shape(ours) == np.shape(theirs), where
        np.testing.assert_allclose(ours, theirs, atol=1e-4, err_msg=where)


class Witness(BaseCallback):
    """Writes down all that it can reach at each event, and meddles as callbacks do."""

    def __init__(self):
        super().__init__()
        self.events = []

    def note(self, event):
        reached = {
            "event": event,
            "locals": {key: item for key, item in self.locals.items() if key not in LEFTOVERS},
            "model": vars(self.model),
            "weights": weights(self.model),
            "buffer": vars(self.model.rollout_buffer),
            "logger": dict(self.logger.name_to_value),
            "excluded": dict(self.logger.name_to_excluded),
        }
        self.events.append(described(reached))

    def _on_training_start(self):
        self.note("training_start")

    def _on_rollout_start(self):
        self.note("rollout_start")

    def _on_step(self):
        self.note("step")
        assert self.locals["self"] is self.model
        assert self.locals["env"] is self.training_env
        assert self.locals["rollout_buffer"] is self.model.rollout_buffer
        self.locals["rewards"] += 0.25
        for info in self.locals["infos"]:
            info["is_success"] = info.get("winner") == 0
        return True

    def _on_rollout_end(self):
        self.note("rollout_end")
        self.model.rollout_buffer.advantages[0] += 1

    def _on_training_end(self):
        self.note("training_end")


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "flat"},
        {"encoding": "planes", "max_episode_steps": 2},
        {"encoding": "compact", "reward": "shaped"},
        {"encoding": "relative", "max_episode_steps": 3},
        {"encoding": "compact", "dict_obs": "rllib", "max_episode_steps": 2},
        {"encoding": "flat", "dict_obs": "pettingzoo"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_a_callback_reaches_the_same_as_under_maskable_ppo(options):
    def events_under(algorithm):
        witness = Witness()
        model = new_model(algorithm, new_env(**options), clip_range_vf=0.1, ent_coef=0.1)
        model.learn(3 * ROLLOUT, witness)
        return witness.events

    ours = events_under(SelfPlayPPO)
    theirs = events_under(MaskablePPO)
    assert_has_all_of(ours, theirs, "events")
    for our_event, their_event in zip(ours, theirs, strict=True):
        assert our_event["locals"].keys() == their_event["locals"].keys()
        assert our_event["logger"].keys() == their_event["logger"].keys()
    assert ours[-1]["model"]["ep_success_buffer"]
    infos = [info for event in ours for info in event["locals"].get("infos", [])]
    was_cut_short = any(info.get("TimeLimit.truncated") for info in infos)
    assert was_cut_short == ("max_episode_steps" in options)


class Idle(BaseCallback):
    def _on_step(self):
        return True


class Unchanged(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        return self.venv.step_wait()


class EmptyPolicy(TwoBranchPolicy):
    pass


@pytest.fixture
def stock_updates(monkeypatch):
    """A list that grows whenever SB3's own update runs."""
    calls = []
    stock = MaskablePPO.train
    monkeypatch.setattr(MaskablePPO, "train", lambda model: calls.append(stock(model)))
    return calls


@pytest.mark.parametrize("encoding", ["planes", "compact", "flat", "relative"])
def test_looking_at_the_observations_changes_no_weight(encoding, stock_updates):
    def trained(wrap=lambda env: env, policy=TwoBranchPolicy, callback=None):
        env = wrap(new_env("NoCrossLines-v0", encoding=encoding, max_episode_steps=4))
        extras = {"tactics_coef": 1, "pressure_bonus": 0.1, "batch_size": 8}
        return weights(new_model(env=env, policy=policy, **extras).learn(3 * ROLLOUT, callback))

    plain = trained()
    np.testing.assert_allclose(trained(callback=Idle()), plain, atol=1e-5)
    np.testing.assert_allclose(trained(wrap=Unchanged), plain, atol=1e-5)
    np.testing.assert_array_equal(trained(policy=EmptyPolicy), plain)
    assert not stock_updates


@pytest.mark.parametrize("callback", [None, UpdateCallback(), [UpdateCallback()]])
def test_only_the_last_rollout_is_observed_while_nothing_can_look(monkeypatch, callback):
    observed_at = []
    step_wait = NativeVecEnv.step_wait

    def noting(env):
        observed_at.append(model.num_timesteps)
        return step_wait(env)

    monkeypatch.setattr(NativeVecEnv, "step_wait", noting)
    model = new_model(policy=EmptyPolicy)
    model.learn(3 * ROLLOUT, callback)
    assert observed_at == list(range(2 * ROLLOUT, 3 * ROLLOUT, ENVS))
    assert model.rollout_buffer.observations.any(axis=(1, 2, 3)).all()
    assert np.array_equal(model._last_obs, model.env.observations())


class Narrowed(Unchanged):
    """Forbids the highest legal move, wherever there is another."""

    def env_method(self, name, *arguments, **keywords):
        masks = self.venv.env_method(name, *arguments, **keywords)
        for mask in masks:
            mask[np.flatnonzero(mask)[-1]] = mask.sum() == 1
        return masks


class Dimmer(Idle):
    def _on_rollout_end(self):
        self.model.rollout_buffer.observations[..., 6:] /= 2
        next(self.model.rollout_buffer.get(2))


@pytest.mark.parametrize(("wrap", "callback"), [(Narrowed, Idle), (Unchanged, Dimmer)])
def test_changed_masks_and_a_changed_buffer_reach_the_update(wrap, callback):
    def trained(algorithm):
        return weights(new_model(algorithm, wrap(new_env())).learn(2 * ROLLOUT, callback()))

    np.testing.assert_allclose(trained(SelfPlayPPO), trained(MaskablePPO), atol=1e-5)
    assert np.abs(trained(SelfPlayPPO) - weights(new_model().learn(2 * ROLLOUT))).max() > 1e-4


class Pessimist(TwoBranchPolicy):
    def evaluate_actions(self, *arguments, **keywords):
        values, log_probs, entropy = super().evaluate_actions(*arguments, **keywords)
        return values - 1, log_probs, entropy


def with_override(algorithm):
    return new_model(algorithm, policy=Pessimist)


def with_hook_on_the_policy(algorithm):
    model = new_model(algorithm)
    model.policy.register_forward_hook(lambda _, __, out: (out[0], out[1] + 1, out[2]))
    return model


def with_hook_on_a_part(algorithm):
    model = new_model(algorithm)
    model.policy.value_net.register_forward_hook(lambda _, __, values: values + 1)
    return model


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (with_override, "Pessimist has its own evaluate_actions"),
        (with_hook_on_the_policy, "the policy has a hook"),
        (with_hook_on_a_part, "the policy's value_net has a hook"),
    ],
)
def test_an_override_gets_the_stock_update_and_the_log_says_so_once(tmp_path, make, reason):
    ours = make(SelfPlayPPO)
    ours.set_logger(configure(str(tmp_path), ["log"]))
    ours.learn(3 * ROLLOUT)
    assert (tmp_path / "log.txt").read_text().count(reason) == 1
    theirs = make(MaskablePPO).learn(3 * ROLLOUT)
    np.testing.assert_allclose(weights(ours), weights(theirs), atol=1e-6)


def test_a_buffer_with_its_own_minibatches_is_asked_for_them(stock_updates):
    class Halving(SignedRolloutBuffer):
        def get(self, batch_size=None):
            return super().get(batch_size // 2)

    new_model(rollout_buffer_class=Halving).learn(2 * ROLLOUT)
    assert len(stock_updates) == 2


def test_tactics_are_refused_where_they_would_be_dropped():
    with pytest.raises(NocrossError, match=r"tactics_coef .* Pessimist has its own"):
        new_model(policy=Pessimist, tactics_coef=1).learn(1)


def test_a_target_kl_of_zero_stops_after_one_step_and_train_can_be_called_again():
    def trained(algorithm):
        model = new_model(algorithm, target_kl=0.0, n_epochs=5, learning_rate=0.5).learn(ROLLOUT)
        assert model._n_updates < 5
        model.target_kl = None
        model.n_epochs = 1
        once = weights(model)
        model.train()
        assert not np.array_equal(weights(model), once)

    trained(SelfPlayPPO)
    trained(MaskablePPO)


class Listener(UpdateCallback):
    def __init__(self, updates):
        super().__init__()
        self.updates = updates
        self.heard = []

    def on_update(self, figures):
        self.heard.append(figures)
        return len(self.heard) < self.updates


@pytest.mark.parametrize("policy", [TwoBranchPolicy, Pessimist])
def test_an_update_callback_hears_the_figures_and_stops_between_rollouts(policy):
    model = new_model(env=new_env("NoCrossLines-v0", n=3), policy=policy)
    listener = Listener(updates=2)
    model.learn(10 * ROLLOUT, listener)
    assert model.num_timesteps == 2 * ROLLOUT
    assert listener.heard[-1]["value_loss"] == model.logger.name_to_value["train/value_loss"]
    assert listener.heard[-1]["entropy"] == -model.logger.name_to_value["train/entropy_loss"]
    assert 3 <= listener.heard[-1]["game_length"] <= 9
    before = weights(model)
    model.train()
    assert not np.array_equal(weights(model), before)
    model.learn(ROLLOUT, reset_num_timesteps=False)
    assert model.num_timesteps == 3 * ROLLOUT


def test_threads_and_parts_change_no_weight(monkeypatch):
    def trained(threads, batch_size):
        env = new_env("NoCrossLines-v0", 40, endgame_starts=0.5)
        settings = {"threads": threads, "batch_size": batch_size, "tactics_coef": 1}
        return weights(new_model(env=env, n_steps=2, **settings).learn(160))

    whole = {size: trained(1, size) for size in (40, 80)}
    monkeypatch.setattr("nocross.sb3.rollout.PART_SIZE", 16)
    for size, expected in whole.items():
        in_parts = trained(1, size)
        np.testing.assert_allclose(in_parts, expected, atol=1e-5)
        np.testing.assert_array_equal(trained(3, size), in_parts)


def test_with_a_generator_the_global_random_state_is_left_alone():
    model = new_model(generator=torch.Generator().manual_seed(1), batch_size=8)
    twin = deepcopy(model.policy.state_dict())
    state = torch.get_rng_state()
    model.learn(2 * ROLLOUT)
    assert torch.equal(torch.get_rng_state(), state)
    assert any(
        not torch.equal(twin[name], value) for name, value in model.policy.state_dict().items()
    )


def test_the_pressure_bonus_is_the_envs_term_and_stays_out_of_the_returns():
    class Pressures(Idle):
        def _on_rollout_start(self):
            self.terms = []

        def _on_step(self):
            self.terms.append([info["reward_terms"]["pressure"] for info in self.locals["infos"]])
            return True

    def rollout(bonus):
        env = new_env("NoCrossLines-v0", reward_weights={"pressure": 0.5})
        seen = Pressures()
        buffer = new_model(env=env, pressure_bonus=bonus).learn(ROLLOUT, seen).rollout_buffer
        return buffer, seen.terms

    plain, _ = rollout(0)
    paid, terms = rollout(0.5)
    assert np.max(terms) > 0.2
    assert np.array_equal(paid.returns, plain.returns)
    gains = paid.by_step(paid.advantages - plain.advantages)[..., 0]
    np.testing.assert_allclose(gains, terms, atol=1e-5)


def test_a_hook_that_an_update_callback_adds_is_heard_in_that_very_rollout():
    batch_sizes = []

    class Hooking(UpdateCallback):
        def _on_rollout_start(self):
            if self.model.num_timesteps == ROLLOUT:
                self.model.policy.register_forward_hook(
                    lambda module, inputs, output: batch_sizes.append(len(inputs[0]))
                )

    new_model().learn(3 * ROLLOUT, Hooking())
    assert batch_sizes == [ENVS] * (2 * STEPS)
