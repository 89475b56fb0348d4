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

    when_won: float
    when_lost: float

    @property
    def squared_error(self) -> float:
        return ((1 - self.when_won) ** 2 + self.when_lost**2) / 2


@dataclass(frozen=True)
class CalibrationBin:
    """The positions to which the network gave about the same chance."""

    positions: int
    predicted: float  # their mean chance
    won: float  # the share of them that the player to move wins


@dataclass(frozen=True)
class ValueScore:
    """How well a network's value foretells who wins, on positions of which half are won."""

    pairs: list[Beliefs] = field(repr=False)

    @property
    def positions(self) -> int:
        return 2 * len(self.pairs)

    @property
    def brier(self) -> float:
        """The mean squared error of its chances. Lower is better, and 0 is perfect."""
        return _brier(self.pairs)

    @property
    def even_brier(self) -> float:
        """The score of always saying 50%."""
        return _brier([Beliefs(0.5, 0.5)])

    @property
    def interval(self) -> tuple[float, float]:
        """The Brier score's 95% interval, in which a pair counts as one sample."""
        if len(self.pairs) < 2:
            return 0.0, 1.0
        spread = float(np.std([pair.squared_error for pair in self.pairs], ddof=1))
        margin = Z_95 * spread / math.sqrt(len(self.pairs))
        return max(self.brier - margin, 0.0), min(self.brier + margin, 1.0)

    @property
    def calibration(self) -> list[CalibrationBin]:
        """A bin for each tenth of the chances that has a position, from the lowest up."""
        chances = np.array(self.pairs).ravel()
        is_won = np.tile([True, False], len(self.pairs))
        tenths = np.minimum(chances * _BINS, _BINS - 1).astype(int)
        members = [tenths == tenth for tenth in np.unique(tenths)]
        return [
            CalibrationBin(
                positions=int(inside.sum()),
                predicted=float(chances[inside].mean()),
                won=float(is_won[inside].mean()),
            )
            for inside in members
        ]

    def summary(self) -> dict[str, Any]:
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
        won = after_winning
        lost = after_losing
    else:
        won = after_losing
        lost = after_winning
    values = evaluate(model, [won, lost])[1]
    if np.isnan(values).any():
        return None
    return Beliefs(*((values.clip(-1, 1) + 1) / 2).tolist())


def _brier(pairs: list[Beliefs]) -> float:
    return float(np.mean([pair.squared_error for pair in pairs]))
