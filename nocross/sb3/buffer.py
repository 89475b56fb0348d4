"""Rollout buffers for two players in one trajectory."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer

from nocross.support.errors import NocrossError


class SignedBuffer(RolloutBuffer):
    """Values are the mover's, so what follows a change of mover counts against the step before.

    `signs[t]` is -1 where step t hands the move to the other player, and +1 where the same player
    acts again: at the opening, or after an opponent that replies inside the env. It is 0 until
    `SelfPlayPPO` records it.

    With `values_results`, the returns count only who wins. The rest of a step's reward, which must
    be less than a win's, goes to that step's advantage alone.
    """

    values_results = False

    def reset(self) -> None:
        super().reset()
        self.signs = np.zeros((self.buffer_size, self.n_envs), np.float32)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: NDArray[Any]) -> None:
        if not self.signs.all():
            raise NocrossError(
                "this model learned by self-play, and MaskablePPO cannot tell whose move each "
                "step is; load it with nocross.sb3.SelfPlayPPO.load"
            )
        rewards = self.rewards
        if self.values_results:
            rewards = np.sign(rewards) * np.vstack([self.episode_starts[1:], dones])
        next_values, next_starts = last_values.cpu().numpy().flatten(), dones
        advantages = np.zeros(self.n_envs, np.float32)
        for step in reversed(range(self.buffer_size)):
            discount = self.gamma * self.signs[step] * (1 - next_starts.astype(np.float32))
            delta = rewards[step] + discount * next_values - self.values[step]
            self.advantages[step] = advantages = delta + discount * self.gae_lambda * advantages
            next_values, next_starts = self.values[step], self.episode_starts[step]
        self.returns = self.advantages + self.values
        self.advantages += self.rewards - rewards


class SignedDictRolloutBuffer(SignedBuffer, MaskableDictRolloutBuffer):
    """For `dict_obs`."""


class SignedRolloutBuffer(SignedBuffer, MaskableRolloutBuffer):
    """For plain observations."""
