"""Acting in a batch of games, and handing what was played to the update in minibatches."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nocross.inference.design import FLAT, LAYERS
from nocross.networks.moves import Inputs
from nocross.networks.network import Network
from nocross.sb3.ppo import Floats, Minibatch, Samples, policy_and_values
from nocross.support.threads import map_on_threads

Counts = NDArray[np.int64]

PART_SIZE = 256  # positions, whose rows fit a core's cache and are worth a thread's while
_LEAST_ENVS_IN_A_BATCH = 32  # with fewer, the same few games would make up every minibatch


def takes_parts(network: Network) -> bool:
    """Tell whether the network gets a batch in parts, which never depends on the threads.

    A GPU wants it whole, and so do a user's batch norm and the huge gradients of a dense head.
    """
    return network.device.type == "cpu" and network.design.kind in (LAYERS, FLAT)


@dataclass(frozen=True)
class Sharing:
    """How a batch of positions is shared out among threads."""

    network: Network
    threads: int

    def parts(self, move_counts: Counts) -> list[slice]:
        """Divide positions with so many legal moves each into the parts that the network takes."""
        count = math.ceil(len(move_counts) / PART_SIZE) if takes_parts(self.network) else 1
        return _even_slices(move_counts, count)

    def read(self, read_slice: Callable[[slice], Inputs], move_counts: Counts) -> list[Inputs]:
        """Read the inputs of each of `parts`. A whole batch is still read on all the threads."""
        calls_a_user = self.network.design.features is not None  # whose code may not be thread-safe
        threads = 1 if calls_a_user else self.threads
        if takes_parts(self.network) or threads == 1:
            return map_on_threads(read_slice, self.parts(move_counts), threads)
        slices = _even_slices(move_counts, threads)
        return [Inputs.joined(map_on_threads(read_slice, slices, threads))]


def _even_slices(move_counts: Counts, count: int) -> list[slice]:
    """Cut up to `count` slices with about as many moves each, and so about the same work."""
    moves_so_far = move_counts.cumsum()
    cuts = moves_so_far.searchsorted(moves_so_far[-1] * np.arange(1, count) / count)
    bounds = sorted({0, *cuts.tolist(), len(move_counts)})
    return [slice(start, stop) for start, stop in pairwise(bounds)]


class Choice(NamedTuple):
    """What the policy made of each env's position, in the shapes that MaskablePPO has."""

    actions: NDArray[np.int64]  # [envs]
    values: Tensor  # [envs, 1]
    log_probs: Tensor  # [envs]


def act(parts: Sequence[Inputs], sharing: Sharing, generator: torch.Generator | None) -> Choice:
    """Draw a move for each position, with one random number each."""

    @torch.no_grad()
    def evaluate(inputs: Inputs) -> tuple[Tensor, Tensor]:
        return policy_and_values(sharing.network, inputs)

    outputs = map_on_threads(evaluate, parts, sharing.threads)
    log_probs = torch.cat([part_log_probs for part_log_probs, _ in outputs]).cpu()
    values = torch.cat([part_values for _, part_values in outputs]).cpu()
    legal = np.concatenate([inputs.legal.numpy() for inputs in parts])

    uniforms = torch.rand(len(legal), generator=generator).numpy()
    rows = _drawn_rows(log_probs.numpy(), np.count_nonzero(legal, 1), uniforms)
    actions = np.flatnonzero(legal)[rows] % legal.shape[1]
    return Choice(actions, values[:, None], log_probs[rows])


def _drawn_rows(
    log_probs: Floats, counts: NDArray[np.int64], uniforms: Floats
) -> NDArray[np.int64]:
    """Lay all the probabilities end to end, and drop a point on each position's stretch."""
    cumulative = np.exp(log_probs, dtype=np.float64).cumsum()
    if not np.isfinite(cumulative[-1]):
        raise FloatingPointError("the logits are not finite; try a lower learning_rate")
    last_rows = counts.cumsum() - 1
    first_rows = last_rows + 1 - counts
    stretch_ends = cumulative[last_rows]
    stretch_lengths = np.diff(stretch_ends, prepend=0)
    rows = cumulative.searchsorted(stretch_ends - uniforms * stretch_lengths)
    within_stretches: NDArray[np.int64] = rows.clip(first_rows, last_rows)  # despite rounding
    return within_stretches


@torch.no_grad()
def values_of(parts: Sequence[Inputs], network: Network) -> Tensor:
    """Return the value of each position, on the CPU."""
    outputs = [network.on_moves(inputs) for inputs in parts]
    return torch.cat([values for _, values in outputs]).cpu()


@dataclass(frozen=True)
class Rollout:
    """What was played. Each tensor has a row for every env at every step, step after step."""

    inputs: Sequence[Sequence[Inputs]]  # for each step, in parts
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    advantages: Tensor
    returns: Tensor
    sound: Tensor | None  # [rows, actions]: the moves that exact tactics leave open

    @cached_property
    def all_inputs(self) -> Inputs:
        """The inputs of all the steps, as one batch."""
        return Inputs.joined([part for step in self.inputs for part in step])


def minibatches(
    rollout: Rollout,
    batch_size: int | None,
    normalize_advantage: bool,
    sharing: Sharing,
    generator: torch.Generator | None,
) -> Iterator[Minibatch]:
    """Yield one epoch's minibatches, in a random order.

    They are equal in size, since the advantages of a tiny last one could not be normalised.
    """
    total = len(rollout.actions)
    steps = len(rollout.inputs)
    envs = total // steps
    count = math.ceil(total / (batch_size or total))
    count = max(1, min(count, total // 2))

    if count == steps and envs >= _LEAST_ENVS_IN_A_BATCH:
        # A step of all the envs is a minibatch as it stands, so no row has to be copied.
        for step in _shuffled(steps, generator).tolist():
            rows = torch.arange(step * envs, (step + 1) * envs)
            yield _minibatch(rollout, rows, rollout.inputs[step], normalize_advantage)
    else:
        move_counts = np.count_nonzero(rollout.all_inputs.legal, 1)
        rows_by_env = torch.arange(total).view(steps, envs).T.flatten()  # as SB3 numbers them
        for rows in rows_by_env[_shuffled(total, generator)].tensor_split(count):
            slices = sharing.parts(move_counts[rows.numpy()])
            parts = [rollout.all_inputs.taken(rows[part]) for part in slices]
            yield _minibatch(rollout, rows, parts, normalize_advantage)


def _shuffled(count: int, generator: torch.Generator | None) -> Tensor:
    """Draw a permutation. With no generator, a seed gives the one that MaskablePPO would draw."""
    if generator is None:
        return torch.as_tensor(np.random.permutation(count))
    return torch.randperm(count, generator=generator)


def _minibatch(
    rollout: Rollout, rows: Tensor, parts: Sequence[Inputs], normalize_advantage: bool
) -> Minibatch:
    rows = rows.to(rollout.actions.device)
    advantages = rollout.advantages[rows]
    if normalize_advantage:
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    sizes = [len(inputs.legal) for inputs in parts]
    return [
        Samples(
            inputs=inputs,
            played=inputs.moves.row_of(rollout.actions[own_rows]),
            old_log_probs=rollout.log_probs[own_rows],
            old_values=rollout.values[own_rows],
            advantages=own_advantages,
            returns=rollout.returns[own_rows],
            sound=None if rollout.sound is None else inputs.moves.rows(rollout.sound[own_rows]),
        )
        for inputs, own_rows, own_advantages in zip(
            parts, torch.split(rows, sizes), torch.split(advantages, sizes), strict=True
        )
    ]
