"""Shortening the best move's proof at a proven root, since a proof's length is only a bound.

The proof-number search is asked for an end that is a round earlier, until it finds none.
"""

from nocross.game.game import Game
from nocross.search.guided.summary import ranked_moves
from nocross.search.guided.tree import UNPROVEN, Records, Tree
from nocross.search.limit import Limit, Meter
from nocross.search.proof.prover import BY_DEADLINE, Prover

_SLOTS = 2**18
_TIME_SHARE = 0.3  # of the whole search's seconds
_NODES_PER_SIMULATION = 4
_NODES_PER_SECOND = 50_000  # a low guess, since the prover looks at the time seldom
_MOST_NODES = 2_000_000
_ROUND_PLIES = 2
_EXACT_PLIES = 4  # up to this length, the tactics leave no shorter end unseen


def shorten_proof(game: Game, tree: Tree, search_meter: Meter) -> None:
    """Write shorter proofs onto a proven root's children, within a share of the search's limit."""
    if game.phase == 0:
        return
    meter = search_meter.for_part(_share_of(search_meter))
    prover = None
    moves = ranked_moves(game, tree)
    while not meter.is_spent:
        best_proof = int(moves["proof"][0])
        if abs(best_proof) <= _EXACT_PLIES:
            return
        if best_proof > 0:
            rivals = moves[moves["proof"] >= UNPROVEN]  # any move but a lost one may win sooner
        else:
            rivals = moves[moves["proof"] == best_proof]  # each may be refuted sooner
        prover = prover or Prover(game.rules, _SLOTS)
        _prove_within(prover, game, tree, rivals, abs(best_proof) - _ROUND_PLIES, meter)
        moves = ranked_moves(game, tree)
        if moves["proof"][0] == best_proof:
            return


def _share_of(search_meter: Meter) -> Limit:
    in_time = _NODES_PER_SECOND * search_meter.seconds_left
    nodes = min(_NODES_PER_SIMULATION * search_meter.simulations, in_time, _MOST_NODES)
    return Limit(seconds=_TIME_SHARE * search_meter.seconds, nodes=int(max(nodes, 1)))


def _prove_within(
    prover: Prover, game: Game, tree: Tree, moves: Records, plies: int, meter: Meter
) -> None:
    """Give those of the moves that end the game within `plies` their proofs, until one wins."""
    node_of = dict(moves[["move", "node"]].tolist())
    for found in prover.prove(game, meter, list(node_of), within=plies):
        ending = {move: proof for move, proof in found.items() if proof.plies != BY_DEADLINE}
        for move, proof in ending.items():
            tree.nodes["proof"][node_of[move]] = proof.plies if proof.wins else -proof.plies
        if any(proof.wins for proof in ending.values()):
            return
