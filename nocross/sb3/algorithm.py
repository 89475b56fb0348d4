"""MaskablePPO for an env in which the learner makes both players' moves."""

from collections import deque
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from nocross.agents.policy import PolicyAgent
from nocross.arena.match import match
from nocross.encoding.observation import Masks
from nocross.game.rules import is_finite_number
from nocross.networks.devices import fastest_device
from nocross.networks.moves import Inputs
from nocross.networks.network import quickest_evaluator
from nocross.networks.precision import in_mixed_precision
from nocross.sb3 import lessons, logs, ppo
from nocross.sb3.buffer import SignedBuffer, SignedDictRolloutBuffer, SignedRolloutBuffer
from nocross.sb3.callbacks import UpdateCallback, update_callbacks
from nocross.sb3.overrides import reads_observations, reason_for_stock_update
from nocross.sb3.policy import NetworkPolicy, TwoBranchPolicy
from nocross.sb3.rollout import Rollout, Sharing, minibatches
from nocross.sb3.sources import (
    KernelSource,
    ObservedSource,
    PolicySource,
    Source,
    gathered_from_buffer,
)
from nocross.sb3.vec_env import NativeVecEnv
from nocross.support.errors import NocrossError, require_count

_YARDSTICK = "lookahead:2"
_YARDSTICK_GAMES = 100
_YARDSTICK_STEPS = 20_000


class SelfPlayPPO(MaskablePPO):
    """MaskablePPO with the signed GAE: what is good for the next mover is bad for this one.

    It takes MaskablePPO's arguments and any of its policies, and its callbacks, buffer and log are
    MaskablePPO's. Against an opponent that replies inside the env, the mover never changes and it
    learns as MaskablePPO does. With `TwoBranchPolicy` it computes only the legal moves, unless an
    override or a hook needs SB3's own update.

    Args:
        *arguments: MaskablePPO's, which begin with the policy, the env and the learning rate.
        tactics_coef: The weight of a loss that teaches the policy to take a proven win and to
            avoid a proven loss. It judges all of a position's moves, and needs `TwoBranchPolicy`.
        tactics_plies: How far those proofs look, from 2 to 6. 2 sees kills and blunders.
        pressure_bonus: How much of a move's `pressure` is added to its advantage. It steers the
            policy, and the value does not learn it.
        mixed_precision: Whether `TwoBranchPolicy` learns with products in bfloat16, if the
            processor has instructions for them. The weights stay float32.
        threads: The cores that share the work on the legal moves. The result is the same on any
            number. Leave torch itself one thread if you give more.
        generator: A torch generator on the CPU, which then draws the moves and the minibatches in
            place of the global ones.
        device: As in MaskablePPO, but `auto` times our policy on each, and takes the fastest.
        **keywords: MaskablePPO's other arguments.

    Raises:
        NocrossError: If one of these values is out of its range, or the env is not nocross's.

    Examples:
        >>> from nocross.sb3 import SelfPlayPPO, TwoBranchPolicy, make_vec_env
        >>> env = make_vec_env("NoCrossLines-v0", n_envs=32, encoding="compact")
        >>> model = SelfPlayPPO(TwoBranchPolicy, env, n_steps=8, batch_size=256, n_epochs=1)
        >>> model.learn(512).num_timesteps
        512
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {
        **MaskablePPO.policy_aliases,
        "TwoBranchPolicy": TwoBranchPolicy,
    }

    def __init__(
        self,
        *arguments: Any,
        tactics_coef: float = 0.0,
        tactics_plies: int = 2,
        pressure_bonus: float = 0.0,
        mixed_precision: bool = False,
        threads: int = 1,
        generator: torch.Generator | None = None,
        device: torch.device | str = "auto",
        **keywords: Any,
    ) -> None:
        for name, weight in (("tactics_coef", tactics_coef), ("pressure_bonus", pressure_bonus)):
            if not is_finite_number(weight) or weight < 0:
                raise NocrossError(f"{name} must be a number of at least 0, not {weight!r}")
        require_count("tactics_plies", tactics_plies, 2, 6)
        require_count("threads", threads, 1)
        self.tactics_coef = tactics_coef
        self.tactics_plies = tactics_plies
        self.pressure_bonus = pressure_bonus
        self.mixed_precision = mixed_precision
        self.threads = threads
        self.generator = generator
        self._chooses_device = device == "auto"
        self._has_named_stock_update = False
        self._measured_at = -_YARDSTICK_STEPS
        # What the latest rollout left beside the buffer.
        self._kernel_inputs: list[list[Inputs]] = []
        self._sound_actions: list[Masks] = []
        self._game_figures: dict[str, float] = {}
        self._listeners: list[UpdateCallback] = []
        self._was_told_to_stop = False
        super().__init__(*arguments, device=device, **keywords)  # type: ignore[misc]

    def _excluded_save_params(self) -> list[str]:
        of_this_process = ["threads", "generator", "_chooses_device", "_has_named_stock_update"]
        of_the_rollout = ["_kernel_inputs", "_sound_actions", "_listeners", "_was_told_to_stop"]
        return [*super()._excluded_save_params(), *of_this_process, *of_the_rollout]

    def _setup_model(self) -> None:
        chosen = self.rollout_buffer_class
        if chosen in (None, MaskableRolloutBuffer, MaskableDictRolloutBuffer):
            is_dict = isinstance(self.observation_space, spaces.Dict)
            self.rollout_buffer_class = SignedDictRolloutBuffer if is_dict else SignedRolloutBuffer
        elif chosen is not None and not issubclass(chosen, SignedBuffer):
            raise NocrossError(f"{chosen.__name__} has no signs, so leave rollout_buffer_class out")
        policy_class = self.policy_class
        is_ours = isinstance(policy_class, type) and issubclass(policy_class, NetworkPolicy)
        times_devices = self._chooses_device and is_ours
        if times_devices:
            self.device = torch.device("cpu")
        super()._setup_model()
        if is_ours and self.env is not None and self.env.has_attr("game"):
            self._give_features(self.env)
            if times_devices:
                self._move_to_fastest_device(self.env)

    def _give_features(self, env: VecEnv) -> None:
        if isinstance(self.policy, NetworkPolicy):
            options = lessons.options_of(env)
            self.policy.network.give_features(options.features, options.rules, "the model")

    def _move_to_fastest_device(self, env: VecEnv) -> None:
        assert isinstance(self.policy, NetworkPolicy)
        rules = lessons.options_of(env).rules
        batch_size = self.batch_size or self.n_envs * self.n_steps
        self.device = fastest_device(self.policy.network, rules, batch_size, self.threads)
        self.policy.to(self.device)
        self.rollout_buffer.device = self.device

    @property
    def _sharing(self) -> Sharing:
        assert isinstance(self.policy, NetworkPolicy)
        network = self.policy.network
        return Sharing(
            in_mixed_precision(network) if self.mixed_precision else network, self.threads
        )

    def _setup_learn(self, *arguments: Any, **keywords: Any) -> tuple[int, BaseCallback]:
        total_timesteps, callback = super()._setup_learn(*arguments, **keywords)
        self._listeners = list(update_callbacks(callback))
        self._was_told_to_stop = False
        return total_timesteps, callback

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Play so many steps in every env and fill the buffer, unless a callback says stop."""
        assert isinstance(rollout_buffer, SignedBuffer)
        assert self._last_episode_starts is not None
        if self._was_told_to_stop:
            return False
        if not env.has_attr("game"):
            raise NocrossError("SelfPlayPPO needs a nocross env, which tells whose move it is")
        self.policy.set_training_mode(False)
        self._give_features(env)
        self._kernel_inputs = []
        self._sound_actions = []
        games_before = logs.whole_games(env)
        rollout_buffer.reset()
        is_observed = self._is_observed(env, callback, n_rollout_steps, use_masking)
        if is_observed:
            self._observe(env)
        callback.on_rollout_start()
        if self._needs_stock_update():  # the callback may just have added a hook
            is_observed = True
            self._observe(env)
        source = self._source(env, is_observed, use_masking)

        for n_steps in range(n_rollout_steps):
            choice = source.act(self._last_obs)
            if self.tactics_coef:
                sound = lessons.sound_actions(env, self.tactics_plies, self.threads)
                self._sound_actions.append(sound)
            if self.pressure_bonus:
                pressures = lessons.pressures(env, choice.actions)
                rollout_buffer.bonuses[n_steps] = self.pressure_bonus * pressures
            step = source.step(choice.actions)
            self.num_timesteps += env.num_envs

            callback.update_locals(
                {
                    "self": self,
                    "env": env,
                    "callback": callback,
                    "rollout_buffer": rollout_buffer,
                    "n_rollout_steps": n_rollout_steps,
                    "use_masking": use_masking,
                    "n_steps": n_steps,
                    "rewards": step.rewards,
                    "dones": step.dones,
                    **choice._asdict(),
                    **source.observed(step),
                }
            )
            if not callback.on_step():
                return False
            self._update_info_buffer(step.infos, step.dones)

            # A game that was cut short is worth its last position, which may be the other player's.
            step.rewards[:] += self.gamma * step.signs * source.values_where_cut_short(step)
            rollout_buffer.signs[n_steps] = step.signs
            source.store(rollout_buffer, self._last_obs, self._last_episode_starts, choice, step)
            self._last_obs = step.new_obs
            self._last_episode_starts = step.dones

        last_values = source.values(self._last_obs)
        rollout_buffer.compute_returns_and_advantage(last_values, self._last_episode_starts)
        games_ended = logs.whole_games(env) - games_before
        self._game_figures = logs.log_whole_games(self.logger, games_ended)
        callback.on_rollout_end()
        return True

    def _observe(self, env: VecEnv) -> None:
        """Make the present observations, if the rollout before went without."""
        if self._last_obs is None:
            self._last_obs = env.unwrapped.observations()  # type: ignore[attr-defined]

    def _is_observed(
        self, env: VecEnv, callback: BaseCallback, n_rollout_steps: int, use_masking: bool
    ) -> bool:
        """Tell whether anything could look at this rollout's observations.

        The last rollout counts too, since the caller can read the buffer after `learn`.
        """
        is_last = self.num_timesteps + n_rollout_steps * env.num_envs >= self._total_timesteps
        has_only_our_classes = (
            type(self) is SelfPlayPPO
            and "train" not in vars(self)
            and type(env) is NativeVecEnv
            and type(self.rollout_buffer) in (SignedRolloutBuffer, SignedDictRolloutBuffer)
        )
        return (
            is_last
            or not use_masking
            or not has_only_our_classes
            or reads_observations(callback)
            or self._needs_stock_update()
        )

    def _source(self, env: VecEnv, is_observed: bool, use_masking: bool) -> Source:
        if self._needs_stock_update():
            return PolicySource(env, self.policy, use_masking)
        assert isinstance(self.policy, NetworkPolicy)
        if is_observed:
            return ObservedSource(env, self.policy, use_masking, self._sharing, self.generator)
        assert isinstance(env, NativeVecEnv)
        source = KernelSource(env, self._sharing, self.generator)
        self._kernel_inputs = source.inputs
        return source

    def _needs_stock_update(self) -> bool:
        reason = reason_for_stock_update(self.policy, self.rollout_buffer)
        if reason is None:
            return False
        if self.tactics_coef:
            raise NocrossError(f"tactics_coef is not part of SB3's own update, and {reason}")
        if isinstance(self.policy, NetworkPolicy) and not self._has_named_stock_update:
            self.logger.info(f"Using SB3's own update, which is slower, since {reason}.")
            self._has_named_stock_update = True
        return True

    def train(self) -> None:
        """Learn from the latest rollout, and tell each `UpdateCallback`."""
        if not self._kernel_inputs and self._needs_stock_update():
            super().train()
            figures = logs.figures_of_stock_update(self.logger)
        else:
            figures = self._learn_from_legal_moves()
        figures["learning_rate"] = self.lr_schedule(self._current_progress_remaining)
        verdicts = [each.on_update(figures | self._game_figures) for each in self._listeners]
        self._was_told_to_stop = not all(verdicts)

    def _learn_from_legal_moves(self) -> dict[str, float]:
        buffer = self.rollout_buffer
        assert isinstance(buffer, SignedBuffer)
        assert buffer.full, "there is no whole rollout to learn from"
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        settings = self._hyperparameters()
        sharing = self._sharing
        rollout = self._rollout()

        def one_epoch() -> Iterator[ppo.Minibatch]:
            size = self.batch_size
            return minibatches(rollout, size, self.normalize_advantage, sharing, self.generator)

        metrics = ppo.update(
            sharing.network, self.policy.optimizer, one_epoch, settings, self.threads
        )
        self._n_updates += metrics.epochs
        if not self._kernel_inputs:
            buffer.flatten()
        if metrics.stopping_kl is not None and self.verbose >= 1:
            print(f"Stopping in epoch {metrics.epochs - 1}, at a KL of {metrics.stopping_kl:.2f}")
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        return logs.log_update(self.logger, metrics, explained, settings)

    def _hyperparameters(self) -> ppo.Hyperparameters:
        remaining = self._current_progress_remaining
        clip_range: Any = self.clip_range  # SB3 has made schedules of both
        clip_range_vf: Any = self.clip_range_vf
        return ppo.Hyperparameters(
            n_epochs=self.n_epochs,
            clip_range=clip_range(remaining),
            clip_range_vf=None if clip_range_vf is None else clip_range_vf(remaining),
            ent_coef=self.ent_coef,
            vf_coef=self.vf_coef,
            tactics_coef=self.tactics_coef,
            max_grad_norm=self.max_grad_norm,
            target_kl=self.target_kl,
        )

    def _rollout(self) -> Rollout:
        buffer = self.rollout_buffer
        assert isinstance(buffer, SignedBuffer)
        assert isinstance(self.policy, NetworkPolicy)

        def column(array: Any) -> torch.Tensor:
            return torch.tensor(buffer.by_step(array).ravel(), device=self.device)

        sound = None
        if len(self._sound_actions) == buffer.buffer_size:
            sound = torch.as_tensor(np.concatenate(self._sound_actions), device=self.device)
        return Rollout(
            inputs=self._kernel_inputs or gathered_from_buffer(self.policy, buffer, self._sharing),
            actions=column(buffer.actions).long(),
            log_probs=column(buffer.log_probs),
            values=column(buffer.values),
            advantages=column(buffer.advantages),
            returns=column(buffer.returns),
            sound=sound,
        )

    def dump_logs(self, iteration: int = 0) -> None:
        """Write SB3's log, with a win rate for the two players' reward, which shows no progress."""
        if self.env is None or lessons.options_of(self.env).opponent is not None:
            super().dump_logs(iteration)
            return
        episodes = self.ep_info_buffer
        if episodes:
            self.logger.record("rollout/ep_len_mean", np.mean([entry["l"] for entry in episodes]))
        self._log_win_rate(self.env)
        self.ep_info_buffer = deque()  # or SB3 would log their rewards
        super().dump_logs(iteration)
        self.ep_info_buffer = episodes

    def _log_win_rate(self, env: VecEnv) -> None:
        is_due = abs(self.num_timesteps - self._measured_at) >= _YARDSTICK_STEPS
        if is_due and isinstance(self.policy, TwoBranchPolicy) and self.logger.output_formats:
            rules = lessons.options_of(env).rules
            agent = PolicyAgent(quickest_evaluator(self.policy.network, rules))
            played = match(agent, _YARDSTICK, _YARDSTICK_GAMES, seed=self.num_timesteps)
            self.logger.record("rollout/win_rate_against_lookahead_2", played.win_rate)
            self._measured_at = self.num_timesteps
