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
    moves: list[int]  # from the start of the game
    winner: int | None  # where each of that player's moves is proven to win


def best_line(game: Game, search: GuidedAgent) -> Line:
    """Proven play to the end of the game, or else as much play as the search expects.

    The winner takes the shortest proof at hand, and the loser resists longest.
    """
    game = game.copy()
    prover = Prover(game.rules)
    nodes = _BUDGETS * usual_nodes(game.rules)
    while not game.is_over:
        analysis = search.analyse(game)
        if analysis.proof:
            moves = [analysis.best]
        elif (decided := decide(prover, game, nodes)) and decided.winning_move is not None:
            moves = [decided.winning_move]
        else:
            moves = solve(game, nodes=nodes, prover=prover).line if decided else []
        if not moves:
            return Line([*game.moves, *analysis.moves[0].line], None)
        for move in moves:
            game.push(move)
    return Line(game.moves, game.winner)


def line_after(review: Review, mistake: Mistake, move: int, search: GuidedAgent) -> Line:
    """The best line after a mistake's better move, or after the one that was played."""
    recorded = review.game.moves
    moves = [*recorded[: mistake.number], move]
    is_punished = review.winners[len(moves) + 1 :][:1] == [1 - mistake.player]
    if move == mistake.played and mistake.after == 0 and is_punished:
        moves.append(recorded[len(moves)])  # the review's proof may rest on this very reply
    return best_line(Game.from_moves(moves, review.game.rules), search)
