"""Calling a user's function of a game, so that a failure names the function and the position."""

import reprlib
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nocross.game.game import Game
from nocross.game.notation import path_text
from nocross.support.errors import NocrossError

GameFunction = Callable[[Game], Any]


class OwnFunctionError(NocrossError):
    """A `reward_fn` or `features` function raised an error, or gave an unusable result."""


def function_name(function: Callable[..., Any]) -> str:
    """Return what a message should call a function, a partial one or a callable object."""
    if isinstance(function, partial):
        return function_name(function.func)
    return getattr(function, "__name__", type(function).__name__)


def require_function(keyword: str, value: object) -> None:
    """Refuse a keyword's value unless it is a function or None. Text is never imported."""
    if value is not None and not callable(value):
        raise NocrossError(f"{keyword} must be a function of a game, not {reprlib.repr(value)}")


def position_text(game: Game) -> str:
    """Say where in a game something happened, as the end of a sentence."""
    moves = path_text(game.moves, game.rules.n)
    where = f"after {moves}" if moves else "on the empty board"
    return f"{where} ({game.rules})"


def unusable_result(
    keyword: str, function: GameFunction, game: Game, fault: str
) -> OwnFunctionError:
    """Return the error for a function whose `fault` is a phrase such as "returned nan"."""
    return OwnFunctionError(f"{keyword}={function_name(function)} {fault}, {position_text(game)}")


def failed_call(
    keyword: str, function: GameFunction, game: Game, error: Exception
) -> OwnFunctionError:
    """Return the error for a function that raised, with its line: commands show no traceback."""
    fault = f"raised {type(error).__name__}: {error}"
    _caller, *own_frames = traceback.extract_tb(error.__traceback__)
    if own_frames:
        outermost = own_frames[0]
        fault += f" ({Path(outermost.filename).name}, line {outermost.lineno})"
    return unusable_result(keyword, function, game, fault)
