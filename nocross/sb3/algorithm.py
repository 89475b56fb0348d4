"""MaskablePPO for an env in which the learner makes both players' moves."""

from collections import deque
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from nocross.agents.policy import PolicyAgent
from nocross.arena.head_to_head import match
from nocross.networks.network import Network, quickest_evaluator
from nocross.sb3.buffer import SignedBuffer, SignedDictRolloutBuffer, SignedRolloutBuffer
from nocross.sb3.policy import NetworkPolicy, TwoBranchPolicy
from nocross.sb3.rollout import OnDemand, Rollout, Tactics
from nocross.sb3.vec_env import NativeVecEnv
from nocross.support.errors import NocrossError

_YARDSTICK, _YARDSTICK_GAMES, _YARDSTICK_STEPS = "lookahead:2", 100, 20_000


class SelfPlayPPO(MaskablePPO):
    """MaskablePPO with the signed GAE: what is good for the next mover is bad for this one.

    It takes MaskablePPO's arguments and any of its policies. Against an opponent that replies
    inside the env, the mover never changes and it learns as MaskablePPO does.

    With `TwoBranchPolicy` on an unwrapped env of our `make_vec_env`, it computes and stores only
    the legal moves, which is several times as fast.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {
        **MaskablePPO.policy_aliases,
        "TwoBranchPolicy": TwoBranchPolicy,
    }
    _rollout: Rollout | None = None
    _tactics = Tactics()  # the trainer's to set
    _plays_both_seats = False
    _measured_at = -_YARDSTICK_STEPS

    def _setup_model(self) -> None:
        chosen = self.rollout_buffer_class
        if chosen in (None, MaskableRolloutBuffer, MaskableDictRolloutBuffer):
            is_dict = isinstance(self.observation_space, spaces.Dict)
            self.rollout_buffer_class = SignedDictRolloutBuffer if is_dict else SignedRolloutBuffer
        elif chosen is not None and not issubclass(chosen, SignedBuffer):
            raise NocrossError(f"{chosen.__name__} has no signs, so leave rollout_buffer_class out")
        super()._setup_model()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_rollout", "_tactics"]

    def _network_on_moves(self) -> Network | None:
        """None where a wrapper or a subclass of the user's has to see whole observations."""
        policy, parts = self.policy, (self.policy, self.rollout_buffer, self.env)
        is_ours = all(type(part).__module__.startswith("nocross.") for part in parts)
        is_plain = is_ours and type(self).train is SelfPlayPPO.train
        return policy.network if is_plain and isinstance(policy, NetworkPolicy) else None

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        assert isinstance(rollout_buffer, SignedBuffer)
        if not env.has_attr("game"):
            raise NocrossError("SelfPlayPPO needs a nocross env, which tells whose move it is")
        self._plays_both_seats = env.get_attr("options", 0)[0].opponent is None
        network, self._rollout = self._network_on_moves(), None
        if network is None or not use_masking or not isinstance(env, NativeVecEnv):
            if isinstance(self._last_obs, OnDemand):
                self._last_obs = self._last_obs.get()
            recorder = _SignRecorder(env, rollout_buffer, self)
            return super().collect_rollouts(
                recorder, callback, rollout_buffer, n_rollout_steps, use_masking
            )
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        self._rollout = Rollout(self, network, rollout_buffer, self._tactics)
        if goes_on := self._rollout.collect(env, callback):
            callback.on_rollout_end()
        return goes_on

    def train(self) -> None:
        if self._rollout is None:
            return super().train()
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        ranges: Any = self.clip_range, self.clip_range_vf
        self._rollout.learn(*(each and each(self._current_progress_remaining) for each in ranges))
        return None

    def dump_logs(self, iteration: int = 0) -> None:
        """The sum of both players' rewards shows no progress, so a win rate takes its place."""
        if not self._plays_both_seats:
            return super().dump_logs(iteration)
        episodes, self.ep_info_buffer = self.ep_info_buffer, deque()
        if episodes:
            self.logger.record("rollout/ep_len_mean", np.mean([entry["l"] for entry in episodes]))
        is_due = abs(self.num_timesteps - self._measured_at) >= _YARDSTICK_STEPS
        if is_due and isinstance(self.policy, TwoBranchPolicy) and self.logger.output_formats:
            rules = self.env.get_attr("options", 0)[0].rules  # type: ignore[union-attr]
            agent = PolicyAgent(quickest_evaluator(self.policy.network, rules))
            rate = match(agent, _YARDSTICK, _YARDSTICK_GAMES, seed=self.num_timesteps).win_rate
            self.logger.record("rollout/win_rate_against_lookahead_2", rate)
            self._measured_at = self.num_timesteps
        super().dump_logs(iteration)
        self.ep_info_buffer = episodes
        return None


class _SignRecorder(VecEnvWrapper):
    """The buffer's `add` sees no infos, so the signs go round it."""

    def __init__(self, env: VecEnv, buffer: SignedBuffer, model: MaskablePPO) -> None:
        super().__init__(env)
        self._buffer, self._model = buffer, model
        self._movers = np.array([game.to_move for game in env.get_attr("game")])

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        movers = np.array([info["to_move"] for info in infos])
        changed = movers != self._movers
        self._buffer.signs[self._buffer.pos] = np.where(changed, -1, 1)
        for row in np.flatnonzero(dones):
            movers[row] = self.unwrapped.reset_infos[row]["to_move"]
            if changed[row] and infos[row].get("TimeLimit.truncated"):
                # SB3 is about to add the other player's value, which has to count against.
                rewards[row] -= 2 * self._model.gamma * self._value(infos[row])
        self._movers = movers
        return observations, rewards, dones, infos

    @torch.no_grad()
    def _value(self, info: dict[str, Any]) -> float:
        policy = self._model.policy
        return policy.predict_values(policy.obs_to_tensor(info["terminal_observation"])[0]).item()
