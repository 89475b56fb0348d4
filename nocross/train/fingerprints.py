"""Taking the fingerprints of what a run is given: weights, a network, functions and players."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import torch
from torch import nn

from nocross.agents.players import Player, as_agent, player_name
from nocross.agents.protocol import FunctionAgent, model_of
from nocross.agents.shipped import shipped_model
from nocross.game.game import Game
from nocross.inference.card import digest
from nocross.study.runs.fingerprint import Fingerprint, digest_of
from nocross.study.runs.record import Opponent
from nocross.support.files import file_identity

_PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+")
_BUDGET_AND_TEMPERATURE = re.compile(r"(:t?[\d.]+s?)*$")
_REPEATED_POSITIONS = 20


def of_weights(name: str, network: nn.Module) -> Fingerprint:
    """The same for a model's zip and for its ONNX file."""
    weights = hashlib.sha256()
    for key, parameter in sorted(network.named_parameters()):
        weights.update(key.encode())
        weights.update(parameter.detach().cpu().float().numpy().tobytes())
    return Fingerprint(name, weights.hexdigest())


def shapes_of(network: nn.Module) -> dict[str, list[int]]:
    return {name: list(weight.shape) for name, weight in network.named_parameters()}


def of_own_network(module: nn.Module) -> Fingerprint:
    """Its shapes, its layers with their arguments, and each `forward` that is not torch's."""
    kinds = dict.fromkeys(type(part) for part in module.modules())
    forwards = [_code_of(kind.forward) for kind in kinds if not _is_torchs(kind)]
    layers = _ADDRESS.sub("", repr(module))
    runtime = f"{_PYTHON}, torch {torch.__version__.partition('+')[0]}"
    shapes = digest_of(shapes_of(module))
    return Fingerprint(type(module).__name__, shapes, digest_of(layers, forwards), runtime)


def _is_torchs(kind: type[nn.Module]) -> bool:
    return kind.__module__.startswith("torch.")


def of_function(
    name: str, function: Callable[..., Any], answer: Callable[[Game], Any], games: Sequence[Game]
) -> Fingerprint:
    """Its code, and its answers for these games, which show what it takes from elsewhere.

    `answer` calls it with the usual checks. A function that gives other answers the second time,
    since it is random or has a memory, is known by its code alone.
    """
    answers = [np.asarray(answer(game), np.float32) for game in games]
    again = [np.asarray(answer(game), np.float32) for game in games[-_REPEATED_POSITIONS:]]
    repeats = all(map(np.array_equal, answers[-_REPEATED_POSITIONS:], again))
    # Machines differ in the last bits, so only the sign, the exponent and ten more are kept.
    coarse = [
        ((each + 0.0).view(np.uint32) >> 13).tobytes() for each in map(np.atleast_1d, answers)
    ]
    content = hashlib.sha256(b"".join(coarse)).hexdigest() if repeats else None
    return Fingerprint(name, content, digest_of(_code_of(function)), _PYTHON)


def of_opponent(player: Player) -> Opponent:
    """The player as a run that has met only it would record it."""
    agent, name = as_agent(player), player_name(player)
    model = model_of(agent)
    file = model and (shipped_model(model.name) or Path(model.name))
    if file and file_identity(file):
        effort = _BUDGET_AND_TEMPERATURE.search(name.strip().lower())
        content = digest_of(digest(file), effort and effort[0])
        has_path = isinstance(player, str) and model and not shipped_model(model.name)
        anywhere = str(Path(name.strip()).expanduser().absolute()) if has_path else None
        return Opponent([Fingerprint(name, content)], anywhere)
    if isinstance(player, str):
        return Opponent([Fingerprint(name, name.strip().lower())])
    moves = agent.function if isinstance(agent, FunctionAgent) else agent.select_move
    return Opponent([Fingerprint(name, None, digest_of(_code_of(moves)), _PYTHON)])


def _code_of(function: Any) -> object:
    """What a function does, without its name, its comments or its place in a file."""
    if isinstance(function, partial):
        arguments = [*function.args, *sorted(function.keywords.items())]
        return _code_of(function.func), [each for each in arguments if _is_plain(each)]
    function = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    code = getattr(function, "__code__", None)
    return code and _instructions(code)


def _instructions(code: CodeType) -> object:
    def constant(value: object) -> object:
        if isinstance(value, CodeType):
            return _instructions(value)
        # A set's order differs from one process to the next.
        return sorted(map(repr, value)) if isinstance(value, frozenset) else value

    return code.co_code, code.co_names, [constant(value) for value in code.co_consts]


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, int | float | str)
