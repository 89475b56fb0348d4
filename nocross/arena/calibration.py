"""Scoring a network's value on solved positions.

Every critical position is won for its mover, so a value that always said "won" would be perfect on
those. The value is asked instead about a pair that follows from each: one position after a winning
move, and one after a losing move. Exactly half of these are won for the player to move.
"""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nocross.agents.policy import evaluate
from nocross.arena.critical import CriticalPosition
from nocross.arena.games import Z_95
from nocross.game.game import Game
from nocross.inference.evaluator import Evaluator

_BINS = 10


class Beliefs(NamedTuple):
    """The chances that a network gives the player to move, in a pair of positions."""

    when_won: float  # in the position that this player wins, where 1 is right
    when_lost: float  # in the position that this player loses, where 0 is right

    @property
    def squared_error(self) -> float:
        """Return the mean of the two chances' squared errors."""
        return ((1 - self.when_won) ** 2 + self.when_lost**2) / 2


@dataclass(frozen=True)
class CalibrationBin:
    """The positions to which the network gave about the same chance."""

    positions: int  # how many there are
    predicted: float  # their mean chance
    won: float  # the share of them that the player to move wins


@dataclass(frozen=True)
class ValueScore:
    """How well a network's value foretells who wins, on positions of which half are won."""

    pairs: list[Beliefs] = field(repr=False)  # its chances in each pair of positions

    @property
    def positions(self) -> int:
        """Return how many positions the network was asked about."""
        return 2 * len(self.pairs)

    @property
    def brier(self) -> float:
        """Return the mean squared error of the chances. Lower is better, and 0 is perfect."""
        return float(np.mean([pair.squared_error for pair in self.pairs]))

    @property
    def even_brier(self) -> float:
        """Return the Brier score of always saying 50%."""
        return Beliefs(0.5, 0.5).squared_error

    @property
    def interval(self) -> tuple[float, float]:
        """Return the Brier score's 95% interval, in which a pair counts as one sample."""
        if len(self.pairs) < 2:
            return 0.0, 1.0
        deviation = float(np.std([pair.squared_error for pair in self.pairs], ddof=1))
        margin = Z_95 * deviation / math.sqrt(len(self.pairs))
        return max(self.brier - margin, 0.0), min(self.brier + margin, 1.0)

    @property
    def calibration(self) -> list[CalibrationBin]:
        """Return a bin for each tenth of the chances that has a position, from the lowest up."""
        chances = np.array(self.pairs).ravel()
        is_won = np.tile([True, False], len(self.pairs))
        tenths = np.minimum(chances * _BINS, _BINS - 1).astype(int)
        bins = []
        for tenth in np.unique(tenths):
            inside = tenths == tenth
            predicted = float(chances[inside].mean())
            won = float(is_won[inside].mean())
            bins.append(CalibrationBin(int(inside.sum()), predicted, won))
        return bins

    def summary(self) -> dict[str, Any]:
        """Return the score and the bins as plain values for JSON."""
        return {
            "positions": self.positions,
            "brier": self.brier,
            "interval": list(self.interval),
            "even_brier": self.even_brier,
            "calibration": [asdict(part) for part in self.calibration],
        }


def ask_value(
    model: Evaluator, position: CriticalPosition, rng: np.random.Generator
) -> Beliefs | None:
    """Ask about the positions after a random winning move and a random losing one.

    The answer is None if every winning move ends the game, or if a value is not a number.
    """
    game = position.game
    following = {
        move: Game.from_moves([*game.moves, move], game.rules) for move in game.legal_moves()
    }
    winning = [move for move in sorted(position.winning_moves) if not following[move].is_over]
    losing = [move for move in following if move not in position.winning_moves]
    if not winning:
        return None

    after_winning = following[int(rng.choice(winning))]
    after_losing = following[int(rng.choice(losing))]
    if after_winning.to_move == game.to_move:  # as after the start point
        won_then_lost = [after_winning, after_losing]
    else:
        won_then_lost = [after_losing, after_winning]
    _, values = evaluate(model, won_then_lost)
    if np.isnan(values).any():
        return None
    chances = (values.clip(-1, 1) + 1) / 2
    return Beliefs(*chances.tolist())
