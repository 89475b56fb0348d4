"""Rollout buffers for two players in one trajectory."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer
from typing_extensions import override

from nocross.sb3.ppo import signed_gae
from nocross.support.errors import NocrossError


class SignedBuffer(RolloutBuffer):
    """SB3's buffer with two more arrays of [steps, envs], which `SelfPlayPPO` fills.

    `signs` is -1 where a step hands the move to the other player, and +1 where the same player acts
    again: at the opening, or after an opponent that replies inside the env. `bonuses` go to their
    own step's advantage and not to the returns, so they steer the policy and leave the value alone.
    """

    action_masks: NDArray[np.float32]

    @override
    def reset(self) -> None:
        super().reset()
        self._change_observations(self._laid_out_by_env)
        self.signs = np.zeros((self.buffer_size, self.n_envs), np.float32)
        self.bonuses = np.zeros((self.buffer_size, self.n_envs), np.float32)

    def _change_observations(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> None:
        stored: Any = self.observations
        if isinstance(stored, dict):
            stored.update({key: change(array) for key, array in stored.items()})
        else:
            self.observations = change(stored)

    def _laid_out_by_env(self, zeros: NDArray[Any]) -> NDArray[Any]:
        """Keep the shape, but put each env's steps together in memory, so flattening is free."""
        return zeros.reshape(self.n_envs, self.buffer_size, *zeros.shape[2:]).swapaxes(0, 1)

    def flatten(self) -> None:
        """Give the arrays one row for each sample, as SB3's update leaves them."""
        if self.generator_ready:
            return
        self._change_observations(self.swap_and_flatten)
        for name in ("actions", "values", "log_probs", "advantages", "returns", "action_masks"):
            setattr(self, name, self.swap_and_flatten(getattr(self, name)))
        self.generator_ready = True

    def add_unobserved(
        self,
        actions: NDArray[np.int64],
        rewards: NDArray[np.float32],
        episode_starts: NDArray[np.bool_],
        values: torch.Tensor,
        log_probs: torch.Tensor,
    ) -> None:
        """Do as `add` does, for a step whose observations and masks nobody will read."""
        self.actions[self.pos, :, 0] = actions
        self.rewards[self.pos] = rewards
        self.episode_starts[self.pos] = episode_starts
        self.values[self.pos] = values.numpy().ravel()
        self.log_probs[self.pos] = log_probs.numpy()
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def by_step(self, array: NDArray[Any]) -> NDArray[Any]:
        """View one of the buffer's arrays as [steps, envs, ...], also once it is flattened."""
        if not self.generator_ready:
            return array
        return array.reshape(self.n_envs, self.buffer_size, *array.shape[1:]).swapaxes(0, 1)

    @override
    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: NDArray[Any]) -> None:
        if not self.signs.all():
            raise NocrossError(
                "this model learned by self-play, and MaskablePPO cannot tell whose move each "
                "step is; load it with nocross.sb3.SelfPlayPPO.load"
            )
        advantages = signed_gae(
            rewards=self.rewards,
            values=self.values,
            signs=self.signs,
            dones=np.vstack([self.episode_starts[1:], dones], dtype=np.float32),
            last_values=last_values.cpu().numpy().ravel(),
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
        )
        self.returns = advantages + self.values
        self.advantages = advantages + self.bonuses


class SignedDictRolloutBuffer(SignedBuffer, MaskableDictRolloutBuffer):
    """The buffer for envs with `dict_obs`."""


class SignedRolloutBuffer(SignedBuffer, MaskableRolloutBuffer):
    """The buffer for plain observations."""
