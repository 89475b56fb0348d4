"""PPO's arithmetic: the advantages, the loss and the update. Nothing here knows of SB3.

A position has about 30 legal moves among 196 points, so logits are kept for the legal moves alone.
A tensor marked [moves] has a row for each of them, position after position, and `Moves` says which
position a row belongs to. Everything else is PPO as usual.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.moves import Inputs
from nocross.networks.network import Network
from nocross.support.threads import map_on_threads

Floats = NDArray[np.float32]

_KL_TOLERANCE = 1.5  # how far past `target_kl` an update may go, as in SB3
_LEAST_SOUND_CHANCE = 1e-3  # so that what the network cannot see does not swamp the rest


@dataclass(frozen=True)
class Hyperparameters:
    """What one update needs. The names are those of `SelfPlayPPO`'s arguments."""

    n_epochs: int
    clip_range: float
    clip_range_vf: float | None
    ent_coef: float
    vf_coef: float
    tactics_coef: float
    max_grad_norm: float
    target_kl: float | None


class Samples(NamedTuple):
    """Positions that were played, with what came of them."""

    inputs: Inputs
    played: Tensor  # [positions]: the row of the move that was played
    old_log_probs: Tensor  # [positions]
    old_values: Tensor  # [positions]
    advantages: Tensor  # [positions]
    returns: Tensor  # [positions]
    sound: Tensor | None  # [moves]: whether exact tactics leave the move open


# A minibatch comes in parts, whose gradients can be worked out side by side.
Minibatch = Sequence[Samples]


class Losses(NamedTuple):
    """Means over some samples. `total` is what the update minimises."""

    total: Tensor
    policy: Tensor
    value: Tensor
    entropy: Tensor
    approx_kl: Tensor
    clip_fraction: Tensor


class Metrics(NamedTuple):
    """The figures of one update, as MaskablePPO defines them."""

    loss: float  # of the last minibatch
    policy_loss: float
    value_loss: float
    entropy: float
    approx_kl: float  # over the last epoch
    clip_fraction: float
    epochs: int  # that were begun
    stopping_kl: float | None  # the divergence at which `target_kl` ended the update, if it did


def signed_gae(
    rewards: Floats,
    values: Floats,
    signs: Floats,
    dones: Floats,
    last_values: Floats,
    gamma: float,
    gae_lambda: float,
) -> Floats:
    """Estimate the advantages, by GAE, of a trajectory that holds both players' moves.

    A reward, a value and an advantage all belong to the player who moves. What is good for the
    next mover is bad for this one, so whatever follows a step counts with that step's sign: -1
    where it hands the move over, and +1 where the same player acts again. With all signs at +1
    this is the usual estimate. For each step, from the last one back:

        discount = gamma * sign * (1 - done)
        advantage = reward + discount * next_value - value + discount * gae_lambda * next_advantage

    The arrays are [steps, envs], and `last_values` are those of the positions after the last step.
    """
    advantages = np.zeros_like(values)
    next_values = last_values
    next_advantages = np.zeros_like(last_values)
    for step in reversed(range(len(values))):
        discount = gamma * signs[step] * (1 - dones[step])
        surprise = rewards[step] + discount * next_values - values[step]
        advantages[step] = surprise + discount * gae_lambda * next_advantages
        next_values = values[step]
        next_advantages = advantages[step]
    return advantages


def policy_and_values(network: Network, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Return the log-probabilities [moves] and the values [positions]."""
    logits, values = network.on_moves(inputs)
    if inputs.allowed is not None:
        logits = logits.where(inputs.moves.rows(inputs.allowed), MASKED_LOGIT)
    return inputs.moves.log_softmax(logits), values


def ppo_loss(network: Network, samples: Samples, settings: Hyperparameters) -> Losses:
    """Compute PPO's clipped loss, and with `tactics_coef` the loss of exact tactics as well."""
    log_probs, values = policy_and_values(network, samples.inputs)
    probs = log_probs.exp()

    log_ratio = log_probs.index_select(0, samples.played) - samples.old_log_probs
    ratio = log_ratio.exp()
    clipped_ratio = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
    gains = torch.minimum(samples.advantages * ratio, samples.advantages * clipped_ratio)
    policy_loss = -gains.mean()

    if settings.clip_range_vf is not None:
        change = (values - samples.old_values).clamp(
            -settings.clip_range_vf, settings.clip_range_vf
        )
        values = samples.old_values + change
    value_loss = nn.functional.mse_loss(values, samples.returns)

    entropy = -probs.dot(log_probs) / len(values)
    total = policy_loss + settings.vf_coef * value_loss - settings.ent_coef * entropy

    if samples.sound is not None:
        floor = torch.full_like(values, _LEAST_SOUND_CHANCE)
        sound_chances = floor.index_add(0, samples.inputs.moves.owner, probs * samples.sound)
        total = total - settings.tactics_coef * sound_chances.log().mean()

    with torch.no_grad():
        approx_kl = (ratio - 1 - log_ratio).mean()
        clip_fraction = (ratio != clipped_ratio).float().mean()
    return Losses(total, policy_loss, value_loss, entropy, approx_kl, clip_fraction)


def update(
    network: Network,
    optimizer: torch.optim.Optimizer,
    minibatches: Callable[[], Iterable[Minibatch]],
    settings: Hyperparameters,
    threads: int = 1,
) -> Metrics:
    """Step the optimizer once for each minibatch. A call of `minibatches` gives one epoch's.

    Only `target_kl` makes it wait for a GPU before its end.
    """
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    can_batch_weights = network.device.type != "mps"
    epochs: list[list[Losses]] = []
    stopping_kl = None
    while len(epochs) < settings.n_epochs and stopping_kl is None:
        epochs.append([])
        for minibatch in minibatches():
            losses = _set_gradients(network, weights, minibatch, settings, threads)
            epochs[-1].append(losses)
            if _has_gone_too_far(losses, settings):
                stopping_kl = float(losses.approx_kl)
                break
            nn.utils.clip_grad_norm_(weights, settings.max_grad_norm, foreach=can_batch_weights)
            optimizer.step()

    overall = _mean([losses for epoch in epochs for losses in epoch])
    return Metrics(
        loss=float(epochs[-1][-1].total),
        policy_loss=float(overall.policy),
        value_loss=float(overall.value),
        entropy=float(overall.entropy),
        approx_kl=float(_mean(epochs[-1]).approx_kl),
        clip_fraction=float(overall.clip_fraction),
        epochs=len(epochs),
        stopping_kl=stopping_kl,
    )


def _set_gradients(
    network: Network,
    weights: Sequence[Tensor],
    minibatch: Minibatch,
    settings: Hyperparameters,
    threads: int,
) -> Losses:
    """Give each weight the gradient of the minibatch's loss, and return that loss.

    The parts are added up in order, so the result is the same on any number of threads.
    """
    size = sum(len(part.played) for part in minibatch)

    def contribution(part: Samples) -> tuple[Tensor, Sequence[Tensor | None]]:
        share = len(part.played) / size
        losses = ppo_loss(network, part, settings)
        gradients = torch.autograd.grad(share * losses.total, weights, allow_unused=True)
        return share * torch.stack(losses).detach(), gradients

    figures, gradients_by_part = zip(*map_on_threads(contribution, minibatch, threads), strict=True)
    for weight, *gradients in zip(weights, *gradients_by_part, strict=True):
        weight.grad = _total(gradients, like=weight)
    return Losses(*torch.stack(figures).sum(0))


def _total(gradients: Sequence[Tensor | None], like: Tensor) -> Tensor | None:
    """Sum into a new tensor, which clipping may change. Give None if the weight was not used."""
    used = [gradient for gradient in gradients if gradient is not None]
    if not used:
        return None
    total = torch.empty_like(like).copy_(used[0])
    for gradient in used[1:]:
        total += gradient
    return total


def _has_gone_too_far(losses: Losses, settings: Hyperparameters) -> bool:
    if settings.target_kl is None:
        return False
    return bool(losses.approx_kl > _KL_TOLERANCE * settings.target_kl)


def _mean(many: Sequence[Losses]) -> Losses:
    return Losses(*(torch.stack(column).mean() for column in zip(*many, strict=True)))
