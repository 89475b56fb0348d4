"""Trying a network and its ONNX file on real positions."""

from copy import deepcopy
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from nocross.agents.policy import PolicyAgent, evaluate
from nocross.arena.match import match
from nocross.encoding.features import features_in
from nocross.encoding.observation import Encoding
from nocross.game.game import Game, sample_games
from nocross.game.rules import Rules
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks.network import Network, quickest_evaluator
from nocross.support.errors import NocrossError

Module = TypeVar("Module", bound=nn.Module)

TOLERANCE = 1e-3
_LARGE_OUTPUT = 100  # beyond it, float32's rounding alone could exceed the tolerance
_POSITIONS = 96
_CONTRACT_POSITIONS = 5
_SINGLE_POSITION_STRIDE = 8
_OWN_GAMES = 8
_MOVE_STRIDE = 5  # odd, so that the two players' positions alternate
_MOST_BIAS = 0.2  # of the mean value, which is a tenth as a chance


def on_cpu(module: Module) -> Module:
    """Return the module if it is on the CPU, and otherwise a copy that is.

    A file is checked there, since a GPU rounds its products more coarsely than the check allows.
    """
    is_there = all(weight.device.type == "cpu" for weight in module.parameters())
    return module if is_there else deepcopy(module).cpu()


def real_inputs(network: Network, rules: Rules, count: int = _POSITIONS) -> tuple[Tensor, Tensor]:
    """Return observations and masks of random games, from the empty board on."""
    observations, masks = _real_inputs(rules, network.design.layout)
    return torch.tensor(observations[:count]), torch.tensor(masks[:count])


@lru_cache(maxsize=1)
def _real_inputs(rules: Rules, encoding: Encoding) -> tuple[Any, Any]:
    games = sample_games(rules, _POSITIONS)
    features = features_in(encoding)
    if features is None or features.function is not None:
        return encoding.encode(games)
    # A stored model comes without its function, and any numbers do for comparing two back ends.
    observations, masks = Encoding(encoding.name).encode(games)
    shape = (*observations.shape[:-1], features.planes)
    stand_ins = np.random.default_rng(0).random(shape, np.float32)
    return np.concatenate([observations, stand_ins], axis=-1), masks


def values_are_zero_sum(network: Network, rules: Rules) -> bool:
    """Tell whether, in its own games, the network's values for the two players cancel out."""
    evaluator = quickest_evaluator(network, rules)
    agent = PolicyAgent(evaluator)
    positions = [
        Game.from_moves(game.moves[:end], rules)
        for game in match(agent, agent, _OWN_GAMES, rules=rules).games
        for end in range(0, len(game.moves), _MOVE_STRIDE)
    ]
    _, values = evaluate(evaluator, positions)
    return bool(abs(values.mean()) <= _MOST_BIAS)


@torch.no_grad()
def require_contract(network: Network, rules: Rules) -> None:
    """Refuse a user's module that does not take and give what an ONNX policy does."""
    obs, mask = real_inputs(network, rules, _CONTRACT_POSITIONS)
    batch, actions = mask.shape
    call = (
        f"{network.design.own}.forward(obs, action_mask), with the {network.design.encoding} "
        f"encoding's obs {list(obs.shape)} and a bool action_mask {[batch, actions]},"
    )
    try:
        outputs = network.get_submodule("module")(obs, mask)
    except Exception as error:  # the user's own code
        raise NocrossError(f"{call} raised {type(error).__name__}: {error}") from error
    found = _shapes(outputs)
    if found not in ([[batch, actions], [batch, 1]], [[batch, actions], [batch]]):
        raise NocrossError(
            f"{call} must return logits {[batch, actions]} and values {[batch, 1]}, not {found}"
        )
    if any(output.dtype != torch.float32 for output in outputs):
        raise NocrossError(f"{call} must return float32 tensors")
    logits, values = outputs
    if not (logits[mask].isfinite().all() and values.isfinite().all()):
        raise NocrossError(f"{call} returned numbers that are not finite")


def _shapes(outputs: object) -> object:
    if isinstance(outputs, tuple | list):
        return [_shapes(part) for part in outputs]
    return list(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__


@torch.no_grad()
def largest_difference(network: Network, exported: OnnxPolicy) -> float:
    """Return how far the file's outputs on onnxruntime are from torch's, at most.

    It tries a whole batch and some positions alone. Large outputs are scaled down first.
    """
    inputs = real_inputs(network, exported.rules)
    observations, masks = (part.numpy() for part in inputs)
    logits, values = (part.numpy() for part in network(*inputs))
    values = values[:, 0]
    logit_scale = max(1, np.abs(logits[masks]).max() / _LARGE_OUTPUT)
    value_scale = max(1, np.abs(values).max() / _LARGE_OUTPUT)
    whole_batch = slice(None)
    single_positions = [
        slice(row, row + 1) for row in range(0, len(masks), _SINGLE_POSITION_STRIDE)
    ]
    differences = []
    for rows in [whole_batch, *single_positions]:
        file_logits, file_values = exported(observations[rows], masks[rows])
        differences.append(np.abs(file_logits - logits[rows]).max() / logit_scale)
        differences.append(np.abs(file_values - values[rows]).max() / value_scale)
    return float(np.max(differences))
