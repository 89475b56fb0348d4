"""Playing a network's best logit, whichever runtime evaluates it."""

from collections.abc import Sequence

import numpy as np

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.inference.evaluator import Evaluator, Logits, Values, require_finite
from nocross.support.errors import NocrossError


def require_same_board(evaluator: Evaluator, rules: Rules) -> None:
    n = evaluator.rules.n
    if rules.n != n:
        raise NocrossError(f"{evaluator.name} plays on {n}×{n}, not on {rules.n}×{rules.n}")


def evaluate(evaluator: Evaluator, games: Sequence[Game]) -> tuple[Logits, Values]:
    """The network's logits, -inf at illegal actions, and its values."""
    for game in games:
        require_same_board(evaluator, game.rules)
    observations, masks = evaluator.encoding.encode(games)
    logits, values = evaluator(observations, masks)
    require_finite(evaluator, logits[masks], "logits")
    return np.where(masks, logits, np.float32(-np.inf)), values


class PolicyAgent:
    """No search and no randomness."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def select_move(self, game: Game) -> int:
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        for game in games:
            require_unfinished(game)
        actions: list[int] = evaluate(self.evaluator, games)[0].argmax(axis=1).tolist()
        return actions
