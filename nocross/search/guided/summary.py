"""Reading a searched root: the one ranking that agents, hints and training targets share."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.engine import MAX_POINTS, Position, Positions, legal_moves
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry, single
from nocross.search.analysis import AnalysedMove, Analysis, Proof
from nocross.search.guided.mirrors import mirror_images
from nocross.search.guided.puct import BLUNDER_PLIES, movers_chance
from nocross.search.guided.tree import NONE, ROOT, UNPROVEN, Node, Records, Tree, node_at
from nocross.support.jit import inline, kernel, subroutine

_LONGEST_LINE = 24
MOVE_SUMMARY = np.dtype(
    [
        ("rank", "f8"),  # higher is better
        ("prior", "f8"),
        ("chance", "f8"),
        ("move", "i8"),
        ("visits", "i8"),
        ("proof", "i8"),
        ("node", "i8"),
    ]
)
_PROVEN = 2.0**32  # beyond any count of visits


@inline
def _rank(proof: int, visits: int, chance: float, prior: float) -> float:
    """Quick wins, then open moves by visits, chance and prior, then slow losses."""
    merit = visits + (chance if visits > 0 else prior) / 2
    if proof == UNPROVEN:
        return merit
    return _PROVEN * ((MAX_POINTS + 1) * (1 if proof > 0 else -1) - proof) + min(merit, 2.0**31)


@subroutine
def summarise(geo: Geometry, pos: Position, tree: Tree, moves: Records) -> int:
    """Write a record for each legal move of a root that is set up, and return how many."""
    root, blunders, count = node_at(tree, ROOT), legal_moves(geo, pos), 0
    index = root.first_child
    while index != NONE:
        child, out = node_at(tree, index), moves[count]
        out.move, out.visits = child.move, child.visits
        out.prior, out.proof = child.prior, child.proof
        out.chance = child.chance if child.visits > 0 else movers_chance(root)
        if child.proof != UNPROVEN:
            out.chance = 1.0 if child.proof > 0 else 0.0
        out.node, out.rank = index, _rank(out.proof, out.visits, out.chance, out.prior)
        blunders, count, index = blunders & ~single(geo, child.move), count + 1, child.sibling
    for move in blunders:
        out, count = moves[count], count + 1
        out.move, out.visits, out.prior, out.proof = move, 0, 0.0, -BLUNDER_PLIES
        out.chance, out.node, out.rank = 0.0, NONE, _rank(-BLUNDER_PLIES, 0, 0.0, 0.0)
    return count


@inline
def _best_child(tree: Tree, node: Node) -> int:
    best, best_rank, index = NONE, -np.inf, node.first_child
    while index != NONE:
        child = node_at(tree, index)
        rank = _rank(child.proof, child.visits, child.chance, child.prior)
        if rank > best_rank:
            best, best_rank = index, rank
        index = child.sibling
    if best == NONE:
        return NONE
    proof = node_at(tree, best).proof
    is_only_refuted = proof < 0 and node.edges > 0
    is_off_the_proof = proof == UNPROVEN and node.proof != UNPROVEN  # the prover leaves no line
    return NONE if is_only_refuted or is_off_the_proof else best


@kernel
def _summarise_with_lines(
    geo: Geometry, positions: Positions, tree: Tree, moves: Records, lines: NDArray[np.int16]
) -> int:
    """A line's first place holds its length."""
    count = summarise(geo, positions[0], tree, moves)
    for row in range(count):
        index, length, lines[row, 1] = moves[row].node, 1, moves[row].move
        while index != NONE and length < _LONGEST_LINE:
            index = _best_child(tree, node_at(tree, index))
            if index != NONE:
                length += 1
                lines[row, length] = node_at(tree, index).move
        lines[row, 0] = length
    return count


def ranked_moves(game: Game, tree: Tree) -> tuple[Records, NDArray[np.int16]]:
    moves = np.empty(game.rules.points, MOVE_SUMMARY)
    lines = np.empty((game.rules.points, 1 + _LONGEST_LINE), np.int16)
    count = _summarise_with_lines(*compiled(game), tree, moves, lines)
    order = np.lexsort((moves["move"][:count], -moves["rank"][:count]))
    return moves[order], lines[order]


def analysis_of(game: Game, tree: Tree, seconds: float) -> Analysis:
    records, lines = ranked_moves(game, tree)
    mirrors = mirror_images(game)
    moves = tuple(
        AnalysedMove(
            move,
            visits,
            prior,
            chance if visits or proof else None,
            Proof(proof > 0, abs(proof)) if proof else None,
            tuple(line[1 : 1 + line[0]]),
            mirrors[move],
        )
        for (_, prior, chance, move, visits, proof, _), line in zip(
            records.tolist(), lines.tolist(), strict=True
        )
        if move in mirrors
    )
    return Analysis(moves, float(records["chance"][0]), int(tree.usage["started"][0]), seconds)
