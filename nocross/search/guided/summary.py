"""Reading a searched root: the one ranking that agents, hints and training targets share."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import MAX_POINTS, Position, Positions, legal_moves
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry, single
from nocross.search.analysis import AnalysedMove, Analysis, Proof
from nocross.search.guided.mirrors import mirror_images
from nocross.search.guided.puct import movers_chance
from nocross.search.guided.short_wins import BLUNDER_PLIES
from nocross.search.guided.tree import (
    NONE,
    ROOT,
    UNPROVEN,
    Node,
    Records,
    Tree,
    node_at,
    simulations_of,
)
from nocross.support.jit import inline, kernel, subroutine

# One of the root's legal moves.
MOVE_SUMMARY = np.dtype(
    [
        ("rank", "f8"),  # higher is better
        ("prior", "f8"),  # 0 for a blunder
        ("chance", "f8"),  # the root's mover's; the root's own if the move was never tried
        ("move", "i8"),  # the action
        ("visits", "i8"),  # the simulations that began with it
        ("proof", "i8"),  # as a node has it
        ("node", "i8"),  # its index in the tree, or NONE for a blunder
    ]
)
_LONGEST_LINE = 24
_RANK_PER_PLY = 2.0**32  # of a proof, which outweighs any count of visits
_BEYOND_ANY_GAME = MAX_POINTS + 1  # plies


def ranked_moves(game: Game, tree: Tree) -> Records:
    """Return a MOVE_SUMMARY of each legal move, the best first. Of equals the lowest is first."""
    moves = np.empty(game.rules.points, MOVE_SUMMARY)
    count = _summarise(*compiled(game), tree, moves)
    moves = moves[:count]
    order = np.lexsort((moves["move"], -moves["rank"]))
    return moves[order]


def analysis_of(game: Game, tree: Tree, seconds: float) -> Analysis:
    """Return what the tree says of a position whose mirror images have been merged."""
    ranking = ranked_moves(game, tree)
    lines = _expected_lines(tree, ranking)
    mirrors = mirror_images(game)
    rows = ranking[["move", "visits", "prior", "chance", "proof"]].tolist()
    moves = []
    for (move, visits, prior, chance, plies), line in zip(rows, lines, strict=True):
        if move not in mirrors:  # it is listed as another's image
            continue
        proof = None if plies == UNPROVEN else Proof(wins=plies > 0, plies=abs(plies))
        known_chance = chance if visits > 0 or proof else None
        moves.append(AnalysedMove(move, visits, prior, known_chance, proof, line, mirrors[move]))
    best_chance = float(ranking["chance"][0])
    return Analysis(tuple(moves), best_chance, simulations_of(tree), seconds)


@subroutine
def summarise(geo: Geometry, pos: Position, tree: Tree, moves: Records) -> int:
    """Write a record for each legal move of a root that is set up, and return how many."""
    root = node_at(tree, ROOT)
    without_a_child = legal_moves(geo, pos)
    count = 0
    index = root.first_child
    while index != NONE:
        child = node_at(tree, index)
        entry = moves[count]
        entry.move = child.move
        entry.visits = child.visits
        entry.prior = child.prior
        entry.proof = child.proof
        entry.chance = child.chance if child.visits > 0 else movers_chance(root)
        if child.proof != UNPROVEN:
            entry.chance = 1.0 if child.proof > 0 else 0.0
        entry.node = index
        entry.rank = _rank(entry.proof, entry.visits, entry.chance, entry.prior)
        without_a_child &= ~single(geo, child.move)
        count += 1
        index = child.sibling

    for blunder in without_a_child:
        entry = moves[count]
        entry.move = blunder
        entry.visits = 0
        entry.prior = 0.0
        entry.proof = -BLUNDER_PLIES
        entry.chance = 0.0
        entry.node = NONE
        entry.rank = _rank(entry.proof, entry.visits, entry.chance, entry.prior)
        count += 1
    return count


@kernel
def _summarise(geo: Geometry, positions: Positions, tree: Tree, moves: Records) -> int:
    return summarise(geo, positions[0], tree, moves)


@inline
def _rank(proof: int, visits: int, chance: float, prior: float) -> float:
    """Put quick wins first, then open moves by visits, chance and prior, and then slow losses."""
    tie_break = chance if visits > 0 else prior
    merit = visits + tie_break / 2
    if proof == UNPROVEN:
        return merit
    plies_to_spare = _BEYOND_ANY_GAME - abs(proof)
    steps = plies_to_spare if proof > 0 else -plies_to_spare
    return _RANK_PER_PLY * steps + min(merit, _RANK_PER_PLY / 2)


def _expected_lines(tree: Tree, moves: Records) -> list[tuple[int, ...]]:
    """Return, for each of the root's moves, the play that the search expects from it on."""
    lines = np.empty((len(moves), _LONGEST_LINE), np.int16)
    lengths = np.empty(len(moves), np.int64)
    _follow_best_children(tree, moves, lines, lengths)
    pairs = zip(lines.tolist(), lengths.tolist(), strict=True)
    return [tuple(line[:length]) for line, length in pairs]


@kernel
def _follow_best_children(
    tree: Tree, moves: Records, lines: NDArray[np.int16], lengths: NDArray[np.int64]
) -> None:
    for row in range(len(moves)):
        lines[row, 0] = moves[row].move
        length = 1
        index = moves[row].node
        while index != NONE and length < _LONGEST_LINE:
            index = _best_child(tree, node_at(tree, index))
            if index != NONE:
                lines[row, length] = node_at(tree, index).move
                length += 1
        lengths[row] = length


@inline
def _best_child(tree: Tree, node: Node) -> int:
    """Return the child with the highest rank, or NONE where that says nothing about best play."""
    best = NONE
    best_rank = -np.inf
    index = node.first_child
    while index != NONE:
        child = node_at(tree, index)
        rank = _rank(child.proof, child.visits, child.chance, child.prior)
        if rank > best_rank:
            best = index
            best_rank = rank
        index = child.sibling
    if best == NONE:
        return NONE
    proof = node_at(tree, best).proof
    is_only_refuted = proof < 0 and node.edges > 0  # an untried move may well be better
    is_off_the_proof = proof == UNPROVEN and node.proof != UNPROVEN  # the prover leaves no line
    return NONE if is_only_refuted or is_off_the_proof else best
