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
from nocross.game.rules import Rules, player_of_move

TERM = "reward_fn"  # the keyword, and the term's name in `reward_terms`

_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


class OwnReward:
    """A batch's `reward_fn`, which is called after the compiled step for each move of that step.

    Attributes:
        terms: What it paid each row in that row's last step.
    """

    def __init__(self, function: GameFunction, rules: Rules, size: int) -> None:
        self._function = function
        self._rules = rules
        self._lengths = np.zeros(size, np.int64)
        self.terms = np.zeros(size)

    def note_start(self, positions: Positions) -> None:
        """Note each line's length before a step, so that `pay` knows which moves are new."""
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
            for move_number in range(starts[row], ends[row]):
                later_moves = ends[row] - 1 - move_number
                value = _reward(self._function, self._rules, position, undone=later_moves)
                is_learners = seats[row] in (NOBODY, player_of_move(move_number))
                terms[row] += value if is_learners else -value
        episodes["reward"] += terms
        self.terms = np.where(actions == SKIP, self.terms, terms)


def checked_reward(function: GameFunction, game: Game) -> float:
    """Return what the function pays in this position, or raise an OwnFunctionError."""
    return _reward(function, game.rules, stacked([game]), undone=0)


def _reward(function: GameFunction, rules: Rules, position: Positions, undone: int) -> float:
    """Return what the function pays for the position without its last `undone` moves."""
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
    """Return a new game, which the user's function may keep or change."""
    game = game_at(rules, position)
    for _ in range(undone):
        game.pop()
    return game
