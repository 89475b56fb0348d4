"""Trying a network and its ONNX file on real positions."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from nocross.encoding.observation import Encoding
from nocross.game.rules import Rules
from nocross.game.samples import sample_games
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks.network import Network
from nocross.networks.own_network import OwnNetwork
from nocross.support.errors import NocrossError

TOLERANCE = 1e-3
_POSITIONS = 96


def real_inputs(network: Network, count: int = _POSITIONS) -> tuple[Tensor, Tensor]:
    """Observations and masks of random games from the empty board on, on the network's device."""
    device = next(network.parameters(), torch.empty(0)).device
    observations, masks = _real_inputs(network.spec.rules, network.spec.encoding)
    return observations[:count].to(device, copy=True), masks[:count].to(device, copy=True)


@lru_cache(maxsize=1)
def _real_inputs(rules: Rules, encoding: Encoding) -> tuple[Tensor, Tensor]:
    observations, masks = encoding.encode(sample_games(rules, _POSITIONS))
    return torch.as_tensor(observations), torch.as_tensor(masks)


@torch.no_grad()
def require_contract(network: OwnNetwork) -> None:
    """Refuse a user's module that does not take and give what an ONNX policy does."""
    obs, mask = real_inputs(network, 5)
    batch, actions = mask.shape
    call = (
        f"{network.class_name}.forward(obs, action_mask), with the {network.spec.encoding.name} "
        f"encoding's obs {list(obs.shape)} and a bool action_mask {[batch, actions]},"
    )
    try:
        outputs = network.module(obs, mask)
    except Exception as error:  # the user's own code
        raise NocrossError(f"{call} raised {type(error).__name__}: {error}") from error
    found = _shapes(outputs)
    if found not in ([[batch, actions], [batch, 1]], [[batch, actions], [batch]]):
        raise NocrossError(
            f"{call} must return logits {[batch, actions]} and values {[batch, 1]}, not {found}"
        )
    if any(output.dtype != torch.float32 for output in outputs):
        raise NocrossError(f"{call} must return float32 tensors")
    if not (outputs[0][mask].isfinite().all() and outputs[1].isfinite().all()):
        raise NocrossError(f"{call} returned numbers that are not finite")


def _shapes(outputs: object) -> object:
    if isinstance(outputs, tuple | list):
        return [_shapes(part) for part in outputs]
    return list(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__


@torch.no_grad()
def largest_difference(network: Network, exported: OnnxPolicy) -> float:
    """Between torch and onnxruntime, over a whole batch and over each position alone."""
    inputs = real_inputs(network)
    observations, masks = (part.cpu().numpy() for part in inputs)
    logits, values = (part.cpu().numpy() for part in network(*inputs))
    batches = [slice(None), *(slice(row, row + 1) for row in range(len(masks)))]
    differences = [
        np.abs(actual - wanted[rows]).max()
        for rows in batches
        for actual, wanted in zip(
            exported(observations[rows], masks[rows]), (logits, values[:, 0]), strict=True
        )
    ]
    return float(np.max(differences))
