"""PPO's rollout and update on the legal moves alone.

Each step's rows go from the kernel to the network's device once, and stay there for the update.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.mixins import NDArrayOperatorsMixin
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor, nn

from nocross.encoding.observation import Encoding
from nocross.game.lines import replayed
from nocross.networks.moves import Inputs, Moves
from nocross.networks.network import Network
from nocross.sb3.buffer import SignedBuffer
from nocross.sb3.vec_env import NativeVecEnv
from nocross.search.sound_moves import sound_moves

_LOGGED = (
    "policy_gradient_loss",
    "value_loss",
    "entropy_loss",
    "approx_kl",
    "clip_fraction",
    "loss",
)
_LEAST_CHANCE = 1e-3  # of a sound move, so that what the network cannot see does not swamp the rest
_ENVS_IN_A_BATCH = 32  # with fewer, the same few games would make up every batch


class Tactics(NamedTuple):
    """With a weight above 0, the policy also learns to pick one of the `sound_moves`."""

    weight: float = 0.0
    plies: int = 2


class OnDemand(NDArrayOperatorsMixin):
    """Stands in for an array or a list that is dear to make, and that only callbacks might read."""

    __array_ufunc__: Any  # only for mypy: numpy converts it as it does any sequence

    def __init__(self, make: Callable[[], Any]) -> None:
        self.get = cache(make)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.get(), name)

    def __getitem__(self, key: Any) -> Any:
        return self.get()[key]

    def __len__(self) -> int:
        return len(self.get())

    def __iter__(self) -> Iterator[Any]:
        yield from self.get()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.get().__reduce_ex__(protocol)


class Rollout:
    """The scalars are in the model's signed buffer, and the network's inputs here."""

    def __init__(
        self, model: MaskablePPO, network: Network, buffer: SignedBuffer, tactics: Tactics
    ) -> None:
        self._model, self._network, self._buffer, self._tactics = model, network, buffer, tactics
        self._sound: list[Any] = []  # for each step, [envs, actions]
        self._inputs: list[Inputs] = []
        self._ranks = np.zeros(buffer.values.shape, np.int64)  # of each action among its moves

    @torch.no_grad()
    def collect(self, env: NativeVecEnv, callback: BaseCallback) -> bool:
        """False if the callback stops it."""
        model, network, buffer = self._model, self._network, self._buffer
        read, games = partial(network.read, env.rules), []
        seen: list[Any] = [model._last_obs]
        for index in range(buffer.buffer_size):
            self._inputs.append(inputs := read(env.games.batch.positions))
            scores, estimates = network.on_moves(inputs)
            both = torch.cat([inputs.moves.log_softmax(scores), estimates]).cpu().numpy()
            log_probs, values = np.split(both, [len(scores)])
            rows, self._ranks[index] = _sampled(log_probs, np.count_nonzero(inputs.legal, 1))
            actions = np.flatnonzero(inputs.legal)[rows] % inputs.legal.shape[1]
            if self._tactics.weight:
                positions, encoding = env.games.batch.positions, Encoding(network.design.encoding)
                sound = sound_moves(env.rules, positions, self._tactics.plies)
                self._sound.append(encoding.by_action(env.rules, positions, sound))
            step = env.advance(actions)
            model.num_timesteps += env.num_envs
            new_obs, dones = OnDemand(step.observations), step.dones
            buffer.observations = OnDemand(partial(_stacked, seen[:]))  # type: ignore[assignment]
            seen.append(OnDemand(step.observations))
            buffer.pos, buffer.action_masks[index] = index, inputs.legal.numpy()  # type: ignore[attr-defined]
            shown = {"actions": actions, "rewards": step.rewards, "dones": dones, "n_steps": index}
            shown |= {"values": torch.as_tensor(values)[:, None], "new_obs": new_obs}
            shown |= {"log_probs": torch.as_tensor(log_probs[rows]), "infos": OnDemand(step.infos)}
            shown |= {"rollout_buffer": buffer}
            callback.update_locals({**shown, "action_masks": inputs.legal.numpy(), "env": env})
            starts, model._last_episode_starts = model._last_episode_starts, dones
            model._last_obs = new_obs  # type: ignore[assignment]
            if not callback.on_step():
                return False
            model._update_info_buffer([{"episode": entry} for entry in step.episodes.values()])
            games += step.whole_games
            buffer.signs[index] = signs = np.where(step.handed_over, -1, 1)
            if (cut := step.cut_short).any():
                last = read(replayed(env.rules, step.lines[0][cut], step.lines[1][cut]))
                step.rewards[cut] += (
                    model.gamma * signs[cut] * network.on_moves(last)[1].cpu().numpy()
                )
            buffer.actions[index, :, 0], buffer.rewards[index] = actions, step.rewards
            buffer.values[index], buffer.log_probs[index] = values, log_probs[rows]
            buffer.episode_starts[index] = starts
        last_values = network.on_moves(read(env.games.batch.positions))[1]
        buffer.compute_returns_and_advantage(last_values, dones)
        if games:
            length, second_player_wins = np.mean(games, 0)
            model.logger.record("rollout/game_length", length)
            model.logger.record("rollout/first_player_wins", 1 - second_player_wins)
        return True

    def learn(self, clip_range: float, clip_range_vf: float | None) -> None:
        """MaskablePPO's update. Only `target_kl` makes it wait for the device before its end."""
        model, buffer, device = self._model, self._buffer, self._network.device
        arrays = self._ranks, buffer.log_probs, buffer.values, buffer.advantages, buffer.returns
        columns = [torch.as_tensor(array.ravel()).to(device) for array in arrays]
        if self._sound:
            columns.append(torch.as_tensor(np.concatenate(self._sound)).to(device))
        total, logged = buffer.values.size, []
        # Equal parts, since the advantages of a tiny last batch could not be normalised.
        parts = min(-(-total // (model.batch_size or total)), max(total // 2, 1))
        weights = [*self._network.parameters()]
        for batch, there in self._minibatches(parts):
            outputs = batch.moves, *self._network.on_moves(batch)
            losses = self._losses(*outputs, [c[there] for c in columns], clip_range, clip_range_vf)
            logged.append(losses.detach())
            if model.target_kl and losses[_LOGGED.index("approx_kl")] > 1.5 * model.target_kl:
                break
            model.policy.optimizer.zero_grad()
            losses[-1].backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(weights, model.max_grad_norm, foreach=device.type != "mps")
            model.policy.optimizer.step()
        model._n_updates += -(-len(logged) // parts)
        figures = dict(zip(_LOGGED, torch.stack(logged).mean(0).tolist(), strict=True))
        figures["explained_variance"] = explained_variance(arrays[2].ravel(), arrays[4].ravel())
        for name, figure in {**figures, "clip_range": clip_range}.items():
            model.logger.record(f"train/{name}", figure)
        model.logger.record("train/n_updates", model._n_updates, exclude="tensorboard")

    def _minibatches(self, parts: int) -> Iterator[tuple[Inputs, slice | Tensor]]:
        """Each with its rows in the buffer. A step of all the envs is one as it stands."""
        steps, self._inputs, size = self._inputs, [], self._buffer.n_envs
        whole = None if parts == len(steps) and size >= _ENVS_IN_A_BATCH else Inputs.joined(steps)
        for _ in range(self._model.n_epochs):
            if whole is None:
                for index in torch.randperm(parts).tolist():
                    yield steps[index], slice(index * size, (index + 1) * size)
            else:
                steps.clear()
                for rows in torch.randperm(len(whole.legal)).tensor_split(parts):
                    yield whole.taken(rows), rows.to(self._network.device)

    def _losses(
        self,
        moves: Moves,
        scores: Tensor,
        values: Tensor,
        columns: list[Tensor],
        clip_range: float,
        clip_range_vf: float | None,
    ) -> Tensor:
        """Those of `_LOGGED`."""
        model, (ranks, old_log_probs, old_values, advantages, returns) = self._model, columns[:5]
        log_probs = moves.log_softmax(scores)
        log_ratio = log_probs.index_select(0, moves.starts + ranks) - old_log_probs
        if model.normalize_advantage:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.minimum(advantages * ratio, advantages * clipped).mean()
        if clip_range_vf is not None:
            values = old_values + (values - old_values).clamp(-clip_range_vf, clip_range_vf)
        value_loss = nn.functional.mse_loss(values, returns)
        entropy_loss = log_probs.exp().dot(log_probs) / len(values)
        loss = policy_loss + model.ent_coef * entropy_loss + model.vf_coef * value_loss
        if self._sound:
            shares = log_probs.exp() * moves.rows(columns[-1])
            chances = torch.full_like(values, _LEAST_CHANCE).index_add(0, moves.owner, shares)
            loss = loss - self._tactics.weight * chances.log().mean()
        with torch.no_grad():
            drift = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            others = torch.stack([policy_loss, value_loss, entropy_loss, *drift])
        return torch.cat([others, loss[None]])


def _stacked(seen: list[Any]) -> Any:
    """A stock buffer's observations, for the steps so far."""
    parts = [part.get() if isinstance(part, OnDemand) else part for part in seen]
    if isinstance(parts[0], dict):
        return {key: np.stack([part[key] for part in parts]) for key in parts[0]}
    return np.stack(parts)


def _sampled(log_probs: Any, counts: Any) -> tuple[Any, Any]:
    """A row for each position and its rank there, from one of torch's random numbers each."""
    cumulative, ends = np.exp(log_probs, dtype=np.float64).cumsum(), counts.cumsum()
    if not np.isfinite(cumulative[-1]):
        raise FloatingPointError("the logits are not finite; try a lower learning_rate")
    highs = cumulative[ends - 1]
    draws = highs - torch.rand(len(counts)).numpy() * np.diff(highs, prepend=0)
    rows = cumulative.searchsorted(draws).clip(ends - counts, ends - 1)
    return rows, rows - (ends - counts)
