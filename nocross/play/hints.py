"""A move to suggest, and how far to trust it."""

from typing import NamedTuple

from nocross.game.game import Game
from nocross.game.notation import point_name
from nocross.study.adviser import candidate_labels
from nocross.study.analyse import analyst, quick_solution


class Hint(NamedTuple):
    """A suggested move, with a sentence that says how good it is."""

    action: int
    text: str
    candidates: dict[int, str]  # this move and its rivals, with a label for the board


def hint(game: Game) -> Hint:
    """Search the position, and return the best move that was found."""
    search = analyst(game.rules)
    analysis = search.analyse(game)
    action = analysis.best
    labels = candidate_labels(analysis)
    proof = analysis.proof
    if proof is None:
        reason = f"is not proven to win or to lose, and its chance is about {analysis.chance:.0%}"
    elif proof.wins:
        reason = f"forces a win: it {proof}"
    else:
        reason = f"holds out, but {proof} to best play"
    # The solver often decides a board that is smaller than the network's own.
    if proof is None and game.rules.n < search.evaluator.rules.n:
        solution = quick_solution(game)
        if solution.verdict == "win":
            action = solution.line[0]
            labels = {action: "win"}
            reason = "forces a win"
        elif solution.verdict == "loss":
            labels = {action: "loss"}
            reason = "holds out, but loses to best play"
    return Hint(action, f"Hint: {point_name(action, game.rules.n)} {reason}.", labels)
