"""Playing a position out to the end, to show who wins it."""

from dataclasses import dataclass

from nocross.agents.guided import GuidedAgent
from nocross.game.game import Game
from nocross.search.proof.prover import Prover
from nocross.search.solve import solve
from nocross.study.game_review import Mistake, Review, usual_nodes
from nocross.study.verdicts import decide

_BUDGETS = 4  # of a review's, which had the proofs of the later positions to build on


@dataclass(frozen=True)
class Line:
    """Best play from some position on.

    Attributes:
        moves: All the moves, from the start of the game.
        winner: The player whose moves are all proven to win, if there is one.
    """

    moves: list[int]
    winner: int | None


def best_line(game: Game, search: GuidedAgent) -> Line:
    """Return proven play to the end of the game, or else as much play as the search expects.

    The winner takes the shortest proof at hand, and the loser resists longest.
    """
    game = game.copy()
    prover = Prover(game.rules)
    while not game.is_over:
        analysis = search.analyse(game)
        moves = [analysis.best] if analysis.proof else _solvers_moves(prover, game)
        if not moves:
            expected = analysis.moves[0].line
            return Line([*game.moves, *expected], None)
        for move in moves:
            game.push(move)
    return Line(game.moves, game.winner)


def line_after(review: Review, mistake: Mistake, move: int, search: GuidedAgent) -> Line:
    """Return the best line after a mistake's better move, or after the one that was played."""
    recorded = review.game.moves
    moves = [*recorded[: mistake.number], move]
    reply_number = mistake.number + 1
    has_reply = reply_number < len(recorded)
    is_punished = has_reply and review.winners[reply_number + 1] == 1 - mistake.player
    if move == mistake.played and mistake.after == 0 and is_punished:
        moves.append(recorded[reply_number])  # the review's proof may rest on this very reply
    return best_line(Game.from_moves(moves, review.game.rules), search)


def _solvers_moves(prover: Prover, game: Game) -> list[int]:
    """Return the winner's next move, or a lost position's whole line, or else nothing."""
    nodes = _BUDGETS * usual_nodes(game.rules)
    decided = decide(prover, game, nodes)
    if decided is None:
        return []
    if decided.winning_move is not None:
        return [decided.winning_move]
    return solve(game, nodes=nodes, prover=prover).line
