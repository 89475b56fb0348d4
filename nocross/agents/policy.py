"""Playing a network's best logit, whichever runtime evaluates it."""

from collections.abc import Sequence

from nocross.agents.protocol import require_unfinished
from nocross.agents.temperature import TemperedChoice
from nocross.game.game import Game, stacked
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.support.errors import NocrossError


def evaluate(evaluator: Evaluator, games: Sequence[Game]) -> tuple[Logits, Values]:
    """The network's logits, -inf at illegal actions, and its values."""
    for game in games:
        evaluator.require_board(game.rules)
        if game.rules.n != games[0].rules.n:
            raise NocrossError("the games of one batch must have the same size of board")
    return evaluator.evaluate(stacked(games))


class PolicyAgent:
    """No search. With a temperature it draws its move from the softmax of the logits over that."""

    def __init__(
        self, evaluator: Evaluator, temperature: float = 0.0, seed: int | None = None
    ) -> None:
        self.evaluator, self.choice = evaluator, TemperedChoice(temperature, seed)

    def select_move(self, game: Game) -> int:
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        for game in games:
            require_unfinished(game)
        return self.choice.among(evaluate(self.evaluator, games)[0])
