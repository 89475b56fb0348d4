"""`reward_fn`: a user's own term of the reward."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.own_functions import GameFunction, failed_call, unusable_result
from nocross.encoding.rewards import MAX_WEIGHT
from nocross.envs.stepping import NOBODY, SKIP, Episodes
from nocross.game.engine import Positions
from nocross.game.game import Game, game_at, stacked
from nocross.game.rules import Rules

TERM = "reward_fn"  # the keyword, and the term's name in `reward_terms`

_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


class OwnReward:
    """It is worked out after the compiled step, on the positions that the step went through."""

    def __init__(self, function: GameFunction, rules: Rules, size: int) -> None:
        self._function = function
        self._rules = rules
        self._lengths = np.zeros(size, np.int64)
        self.terms = np.zeros(size)  # what each row's last step paid

    def note_start(self, positions: Positions) -> None:
        """Call this before each step."""
        self._lengths = positions["length"].copy()

    def pay(self, positions: Positions, episodes: Episodes, actions: NDArray[np.int64]) -> None:
        """Add the term to the rewards of the rows that were given an action and not a command.

        What the function gives for an opponent's reply is taken from the learner.
        """
        terms = [0.0] * len(positions)
        starts = self._lengths.tolist()
        ends = positions["length"].tolist()
        seats = episodes["seat"].tolist()
        for row in np.flatnonzero(actions >= 0).tolist():
            position = positions[row : row + 1]
            for length in range(starts[row] + 1, ends[row] + 1):
                value = _reward(self._function, self._rules, position, undone=ends[row] - length)
                mover = 0 if length == 1 else length % 2  # player 0 acts twice at the opening
                terms[row] += value if seats[row] in (NOBODY, mover) else -value
        episodes["reward"] += terms
        self.terms = np.where(actions == SKIP, self.terms, terms)


def checked_reward(function: GameFunction, game: Game) -> float:
    """What the function pays in this position. Raises an OwnFunctionError if it fails."""
    return _reward(function, game.rules, stacked([game]), undone=0)


def _reward(function: GameFunction, rules: Rules, position: Positions, undone: int) -> float:
    """For the position less its last moves. The function may keep or change its game."""
    try:
        result = function(_game(rules, position, undone))
    except Exception as error:  # the user's own code
        raise failed_call(TERM, function, _game(rules, position, undone), error) from error
    value: Any = result
    if not isinstance(result, _NUMBERS) and getattr(result, "shape", None) == ():
        value = result.item()  # an array or a tensor of one number
    if isinstance(value, _NUMBERS) and -MAX_WEIGHT <= value <= MAX_WEIGHT:  # which NaN is not
        return float(value)
    span = f"from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
    fault = f"returned {reprlib.repr(result)} instead of a number {span}"
    raise unusable_result(TERM, function, _game(rules, position, undone), fault)


def _game(rules: Rules, position: Positions, undone: int) -> Game:
    game = game_at(rules, position)
    for _ in range(undone):
        game.pop()
    return game
