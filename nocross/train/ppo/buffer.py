"""Rollout buffers for two players in one trajectory. Saved models name these classes."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import (
    MaskableDictRolloutBuffer,
    MaskableRolloutBuffer,
    MaskableRolloutBufferSamples,
)
from stable_baselines3.common.buffers import RolloutBuffer

from nocross.networks.layout import Layout, unpacked
from nocross.support.errors import NocrossError


class SignedBuffer(RolloutBuffer):
    """Values are the mover's, so what follows a change of mover counts against the step before.

    `signs[t]` is -1 where step t hands the move to the other player, and +1 where the same player
    acts again: at the opening, or after an opponent that replies inside the env. It is 0 until
    `SelfPlayPPO` records it.
    """

    def reset(self) -> None:
        super().reset()
        self.signs = np.zeros((self.buffer_size, self.n_envs), np.float32)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: NDArray[Any]) -> None:
        if not self.signs.all():
            self.signs = self._signs_shown()
        next_values, next_starts = last_values.cpu().numpy().flatten(), dones
        advantages = np.zeros(self.n_envs, np.float32)
        for step in reversed(range(self.buffer_size)):
            discount = self.gamma * self.signs[step] * (1 - next_starts.astype(np.float32))
            delta = self.rewards[step] + discount * next_values - self.values[step]
            self.advantages[step] = advantages = delta + discount * self.gae_lambda * advantages
            next_values, next_starts = self.values[step], self.episode_starts[step]
        self.returns = self.advantages + self.values

    def _signs_shown(self) -> NDArray[np.float32]:
        """Under `MaskablePPO.load` nothing records the signs, but the line's growth tells them."""
        drawn = _vertices_drawn(self.observation_space, unpacked(self.observations)[0])
        in_play = (drawn[:-1] > 0) & (self.episode_starts[1:] == 0)
        growth = set(np.diff(drawn, axis=0)[in_play].tolist())
        if growth not in ({1}, {2}):
            raise NocrossError(
                "this model learned by self-play, and MaskablePPO cannot tell whose move each "
                "step is; load it with nocross.sb3.SelfPlayPPO.load"
            )
        both_seats = growth == {1}
        return np.where(both_seats & (drawn > 0), -1, 1).astype(np.float32)


def _vertices_drawn(space: spaces.Space[Any], observations: NDArray[Any]) -> NDArray[Any]:
    """[steps, envs]; zeros where the observations do not show the line."""
    try:
        layout = Layout.of(space)
    except NocrossError:
        return np.zeros(observations.shape[:2])
    vertices = layout.vertices(torch.as_tensor(observations).flatten(0, 1))
    return vertices.sum(1).reshape(observations.shape[:2]).numpy()


class SignedDictRolloutBuffer(SignedBuffer, MaskableDictRolloutBuffer):
    """For `dict_obs`."""


class SignedRolloutBuffer(SignedBuffer, MaskableRolloutBuffer):
    def reset(self) -> None:
        # The observations are large: keeping their pages saves faulting them in for every rollout.
        observations = getattr(self, "observations", None)
        super().reset()
        if observations is not None:
            self.observations = observations

    def add(  # type: ignore[override]
        self,
        obs: NDArray[Any],
        action: NDArray[Any],
        reward: NDArray[Any],
        episode_start: NDArray[Any],
        value: torch.Tensor,
        log_prob: torch.Tensor,
        action_masks: NDArray[Any] | None = None,
    ) -> None:
        """As SB3's, which copies the observations twice."""
        step = self.pos
        self.observations[step], self.actions[step] = obs, action
        self.rewards[step], self.episode_starts[step] = reward, episode_start
        self.values[step], self.log_probs[step] = value.cpu().numpy()[:, 0], log_prob.cpu().numpy()
        if action_masks is not None:
            self.action_masks[step] = action_masks
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples]:
        """Minibatches in random order, without SB3's three copies of the observations."""
        total = self.buffer_size * self.n_envs
        columns = [self.observations, self.actions, self.values, self.log_probs]
        columns += [self.advantages, self.returns, self.action_masks]
        flat = [torch.as_tensor(column).flatten(0, 1) for column in columns]
        # Equal parts, since the advantages of a tiny last batch could not be normalised.
        parts = min(-(-total // (batch_size or total)), max(total // 2, 1))
        batches: list[Any]
        if total // parts <= self.n_envs:
            # One step's rows all come from different games, so plain slices need no shuffling.
            bounds = [total * part // parts for part in range(parts + 1)]
            batches = [slice(*bounds[part : part + 2]) for part in torch.randperm(parts).tolist()]
        else:
            batches = list(torch.randperm(total).tensor_split(parts))
        for rows in batches:
            yield MaskableRolloutBufferSamples(*(column[rows].to(self.device) for column in flat))
