"""A move to suggest, and how far to trust it."""

from typing import NamedTuple

from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.study.adviser import candidate_labels
from nocross.study.analyse import analyst
from nocross.study.forced_wins import quick_solution


class Hint(NamedTuple):
    action: int
    text: str
    candidates: dict[int, str]  # this move and its rivals, with a label for the board


def hint(game: Game) -> Hint:
    search = analyst(game.rules)
    analysis = search.analyse(game)
    action, labels, proof = analysis.best, candidate_labels(analysis), analysis.proof
    # The solver often decides a board that is smaller than the network's own.
    if proof is None and game.rules.n < search.evaluator.rules.n:
        solution = quick_solution(game)
        if solution.verdict == "win":
            action = solution.line[0]
            return _hint(game, action, "forces a win", {action: "win"})
        if solution.verdict == "loss":
            return _hint(game, action, "holds out, but loses to best play", {action: "loss"})
    if proof is None:
        reason = f"is not proven to win or to lose, and its chance is about {analysis.chance:.0%}"
    elif proof.wins:
        reason = f"forces a win: it {proof}"
    else:
        reason = f"holds out, but {proof} to best play"
    return _hint(game, action, reason, labels)


def _hint(game: Game, action: int, reason: str, labels: dict[int, str]) -> Hint:
    text = f"Hint: {point_name(action, game.rules.n)} {reason}."
    return Hint(action, text, labels)
