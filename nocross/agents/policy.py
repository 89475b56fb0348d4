"""Playing a network's best logit, whichever runtime evaluates it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game, stacked
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.support.errors import NocrossError


def evaluate(evaluator: Evaluator, games: Sequence[Game]) -> tuple[Logits, Values]:
    """Return the network's logits for the games, with -inf at illegal actions, and its values."""
    for game in games:
        evaluator.require_board(game.rules)
        if game.rules.n != games[0].rules.n:
            raise NocrossError("the games of one batch must have the same size of board")
    return evaluator.evaluate(stacked(games))


class TemperedChoice:
    """Varies a model's play, which at a temperature of 0 is the same game from each start."""

    def __init__(self, temperature: float, seed: int | None) -> None:
        self.temperature = temperature
        self._rng = np.random.default_rng(seed)

    def among(self, logits: NDArray[Any]) -> list[int]:
        """Draw a column for each row, from the softmax of the logits over the temperature."""
        if self.temperature:
            # The highest logit after adding Gumbel noise is such a draw.
            logits = logits + self.temperature * self._rng.gumbel(size=logits.shape)
        columns: list[int] = logits.argmax(axis=1).tolist()
        return columns


class PolicyAgent:
    """Plays a network with no search: its best logit, or with a temperature a draw from them."""

    def __init__(
        self, evaluator: Evaluator, temperature: float = 0.0, seed: int | None = None
    ) -> None:
        self.evaluator = evaluator
        self.choice = TemperedChoice(temperature, seed)

    def select_move(self, game: Game) -> int:
        """Return the move for one unfinished game."""
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        """Return a move for each game, from one call of the network."""
        for game in games:
            require_unfinished(game)
        logits, _ = evaluate(self.evaluator, games)
        return self.choice.among(logits)
