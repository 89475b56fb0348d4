"""Playing a network's best logit, whichever runtime evaluates it."""

from collections.abc import Sequence

from nocross.agents.protocol import require_unfinished
from nocross.game.game import Game, stacked
from nocross.inference.evaluator import Evaluator, Logits, Values


def evaluate(evaluator: Evaluator, games: Sequence[Game]) -> tuple[Logits, Values]:
    """The network's logits, -inf at illegal actions, and its values."""
    for game in games:
        evaluator.require_board(game.rules)
    return evaluator.evaluate(stacked(games))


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
