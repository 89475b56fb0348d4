"""Taking the fingerprints of what a run is given: weights, a network, functions and players.

Fingerprints are stored in a run's record, and compared with new ones when it resumes. So whatever
goes into a digest here is part of a stored format, and must not change.
"""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from nocross.agents.players import Player, as_agent, player_name
from nocross.agents.protocol import FunctionAgent, model_of
from nocross.agents.shipped import shipped_model
from nocross.encoding.features import Features
from nocross.encoding.own_functions import GameFunction, function_name
from nocross.envs.own_reward import checked_reward
from nocross.game.game import Game, stacked
from nocross.game.rules import Rules
from nocross.inference.card import digest
from nocross.study.runs.fingerprint import Fingerprint, digest_of
from nocross.study.runs.record import Opponent
from nocross.support.files import file_identity

_PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+")
_BUDGET_AND_TEMPERATURE = re.compile(r"(:t?[\d.]+s?)*$")
_TRIAL_POSITIONS = 200
_REPEATED_POSITIONS = 40
_IGNORED_BITS = 13  # of a float32, which leaves its sign, its exponent and ten more

Answers = NDArray[np.float32]


def of_weights(name: str, network: nn.Module) -> Fingerprint:
    """Return the fingerprint of a model, which is the same for its zip and for its ONNX file."""
    weights = hashlib.sha256()
    for key, parameter in sorted(network.named_parameters()):
        weights.update(key.encode())
        weights.update(parameter.detach().cpu().float().numpy().tobytes())
    return Fingerprint(name, weights.hexdigest())


def shapes_of(network: nn.Module) -> dict[str, list[int]]:
    """Return the shape of each parameter, by its name."""
    return {name: list(weight.shape) for name, weight in network.named_parameters()}


def of_own_network(module: nn.Module) -> Fingerprint:
    """Know a user's network by its shapes, its layers, and each `forward` that is not torch's."""
    kinds = dict.fromkeys(type(part) for part in module.modules())
    forwards = [_code_of(kind.forward) for kind in kinds if not _is_torchs(kind)]
    layers = _ADDRESS.sub("", repr(module))  # with their arguments
    torch_version, _, _ = torch.__version__.partition("+")
    return Fingerprint(
        name=type(module).__name__,
        content=digest_of(shapes_of(module)),
        code=digest_of(layers, forwards),
        runtime=f"{_PYTHON}, torch {torch_version}",
    )


def _is_torchs(kind: type[nn.Module]) -> bool:
    return kind.__module__.startswith("torch.")


def of_functions(
    functions: Mapping[str, GameFunction], features: Features | None, rules: Rules
) -> dict[str, Fingerprint]:
    """Return the fingerprints of the user's functions, by their keywords.

    Each is tried on some positions, and one that fails is refused with the position.
    """
    games = _trial_games(rules) if functions else []
    found = {}
    if reward_fn := functions.get("reward_fn"):

        def rewards(games: Sequence[Game]) -> Answers:
            return np.array([checked_reward(reward_fn, game) for game in games], np.float32)

        found["reward_fn"] = _of_function(reward_fn, rewards, games)
    if features is not None:

        def planes(games: Sequence[Game]) -> Answers:
            return features.planes_at(stacked(games))

        found["features"] = _of_function(functions["features"], planes, games)
    return found


def _of_function(
    function: GameFunction, answers_for: Callable[[Sequence[Game]], Answers], games: Sequence[Game]
) -> Fingerprint:
    """Know a function by its code and by its answers.

    The answers show what it takes from arguments, globals and helpers. A function that gives other
    answers the second time, since it is random or has a memory, is known by its code alone.
    """
    answers = answers_for(games)
    again = answers_for(games[:_REPEATED_POSITIONS])
    content = None
    if np.array_equal(answers[:_REPEATED_POSITIONS], again):
        without_negative_zeros = answers + np.float32(0)
        # Machines differ in the last bits.
        coarse = without_negative_zeros.view(np.uint32) >> _IGNORED_BITS
        content = hashlib.sha256(coarse.tobytes()).hexdigest()
    return Fingerprint(function_name(function), content, digest_of(_code_of(function)), _PYTHON)


def _trial_games(rules: Rules) -> list[Game]:
    """Return the position after each move of some games, which are the same in every release."""
    games = []
    game = Game(rules)
    for number in range(_TRIAL_POSITIONS):
        game = Game(rules) if game.is_over else game.copy()
        moves = game.legal_moves()
        arbitrary = int(digest_of(number), 16)
        game.push(moves[arbitrary % len(moves)])
        games.append(game)
    return games


def of_opponent(player: Player) -> Opponent:
    """Return the player as a run that has met only it would record it.

    A model is known by its file, any other spec by its text, and the user's player by its code.
    """
    agent = as_agent(player)
    name = player_name(player)
    spec = name.strip().lower()
    if model := model_of(agent):
        shipped = shipped_model(model.name)
        file = shipped or Path(model.name)
        if file_identity(file):
            suffix = _BUDGET_AND_TEMPERATURE.search(spec)
            assert suffix is not None  # it may be empty
            anywhere = None
            if isinstance(player, str) and not shipped:
                anywhere = str(Path(name.strip()).expanduser().absolute())
            return Opponent([Fingerprint(name, digest_of(digest(file), suffix[0]))], anywhere)
    if isinstance(player, str):
        return Opponent([Fingerprint(name, spec)])
    chooser = agent.function if isinstance(agent, FunctionAgent) else agent.select_move
    return Opponent([Fingerprint(name, None, digest_of(_code_of(chooser)), _PYTHON)])


def _code_of(function: Any) -> object:
    """Return what a function does, without its name, its comments or its place in a file."""
    if isinstance(function, partial):
        arguments = [*function.args, *sorted(function.keywords.items())]
        plain_arguments = [argument for argument in arguments if _is_plain(argument)]
        return _code_of(function.func), plain_arguments
    if not inspect.isroutine(function):  # an object that can be called
        function = type(function).__call__
    code = getattr(inspect.unwrap(function), "__code__", None)
    return None if code is None else _instructions(code)


def _instructions(code: CodeType) -> object:
    constants = [_constant(value) for value in code.co_consts]
    return code.co_code, code.co_names, constants


def _constant(value: object) -> object:
    """Return a constant of some code in a form that prints the same in every process."""
    if isinstance(value, CodeType):
        return _instructions(value)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return value


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, int | float | str)
