"""A proof's length is only a bound. At a proven root the prover tightens the best move's."""

from nocross.game.game import Game
from nocross.search.guided.puct import BLUNDER_PLIES
from nocross.search.guided.summary import ranked_moves
from nocross.search.guided.tree import Tree
from nocross.search.limit import Clock
from nocross.search.proof.prover import Budget, Prover

_SLOTS = 2**18
_TIME_SHARE = 0.3
_NODES_PER_SIMULATION = 4
_NODES_PER_SECOND = 50_000  # a low guess, since the prover looks at the clock seldom
_MOST_NODES = 2_000_000


def shorten_proof(game: Game, tree: Tree, clock: Clock) -> None:
    """The new proofs go straight onto the root's children."""
    in_time = _NODES_PER_SECOND * (clock.seconds - clock.elapsed)
    most = min(_NODES_PER_SIMULATION * clock.simulations, in_time, _MOST_NODES)
    budget, prover = Budget(int(max(most, 1)), _TIME_SHARE * clock.seconds, clock), None
    while game.phase > 0 and not budget.is_spent:
        moves = ranked_moves(game, tree)[0]
        best = int(moves["proof"][0])
        if abs(best) <= BLUNDER_PLIES + 2:  # the tactics leave no shorter end unseen
            return
        rivals = moves[moves["proof"] >= 0 if best > 0 else moves["proof"] == best]
        nodes = dict(rivals[["move", "node"]].tolist())
        prover = prover or Prover(game.rules, _SLOTS)
        proofs = tree.nodes["proof"]
        for found in prover.outcomes(game, budget, nodes, within=abs(best) - 2):
            for move, outcome in found.items():
                if outcome.plies:  # it ends the game in time
                    proofs[nodes[move]] = outcome.plies if outcome.wins else -outcome.plies
            if any(outcome.wins and outcome.plies for outcome in found.values()):
                break
        if ranked_moves(game, tree)[0]["proof"][0] == best:
            return
