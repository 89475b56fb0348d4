"""Taking the fingerprints of what a run is given: weights, a network, functions and players."""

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

Answers = NDArray[np.float32]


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


def of_functions(
    functions: Mapping[str, GameFunction], features: Features | None, rules: Rules
) -> dict[str, Fingerprint]:
    """By their keywords. Each is tried, and one that fails is refused with the position."""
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
    """Its code, and its answers, which show what it takes from arguments, globals and helpers.

    A function that gives other answers the second time, since it is random or has a memory, is
    known by its code alone.
    """
    answers = answers_for(games)
    again = answers_for(games[:_REPEATED_POSITIONS])
    content = None
    if np.array_equal(answers[:_REPEATED_POSITIONS], again):
        # Machines differ in the last bits, so only the sign, the exponent and ten more count.
        coarse = (answers + np.float32(0)).view(np.uint32) >> 13
        content = hashlib.sha256(coarse.tobytes()).hexdigest()
    return Fingerprint(function_name(function), content, digest_of(_code_of(function)), _PYTHON)


def _trial_games(rules: Rules) -> list[Game]:
    """The positions after each move of some whole games. Stored fingerprints depend on them."""
    games = []
    game = Game(rules)
    for number in range(_TRIAL_POSITIONS):
        game = Game(rules) if game.is_over else game.copy()
        moves = game.legal_moves()
        game.push(moves[int(digest_of(number), 16) % len(moves)])
        games.append(game)
    return games


def of_opponent(player: Player) -> Opponent:
    """The player as a run that has met only it would record it."""
    agent = as_agent(player)
    name = player_name(player)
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
