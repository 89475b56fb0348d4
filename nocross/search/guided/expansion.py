"""Giving a leaf its moves: exact short tactics first, then the network's priors."""

import math
from typing import Any

import numpy as np

from nocross.encoding.compact import Cells, survey_moves
from nocross.game import engine
from nocross.game.backdrop import Backdrop
from nocross.game.bitboard import Board
from nocross.game.engine import Position
from nocross.game.geometry import Geometry, empty
from nocross.search.guided.short_wins import plies_to_win, view_of
from nocross.search.guided.tree import (
    Node,
    Tree,
    add_child,
    edge_at,
    put_likeliest_edge_first,
)
from nocross.support.atomic import fetch_add
from nocross.support.jit import inline

LEAST_PRIOR = np.float32(1e-6)


@inline
def expand(
    geo: Geometry,
    pos: Position,
    backdrop: Backdrop,
    tree: Tree,
    node: Node,
    cells: Cells,
    all_wins: bool,
) -> Board:
    """Give the node an edge for each move but blunders, and return the legal moves.

    A short win becomes a proven child. One is enough unless `all_wins`.
    """
    legal, kills, blunders, cramping = survey_moves(geo, pos, backdrop, cells)
    moves = legal & ~blunders
    node.mover = engine.mover(pos)
    node.first_edge = fetch_add(tree.usage[0], "edges", len(moves))
    suspects, count = kills if kills else cramping & moves, 0
    view = view_of(geo, pos, backdrop)
    for move in moves:
        plies = 0
        if move in suspects:
            plies = 1 if kills else plies_to_win(geo, pos, view, move)
        if plies:
            add_child(tree, node, move, 1 / len(moves), plies)
            suspects = suspects if all_wins else empty(geo)
        else:
            edge, count = edge_at(tree, node.first_edge + count), count + 1
            edge.move, edge.prior = move, 1 / len(moves)
    node.edges = count
    return legal


@inline
def set_priors(tree: Tree, node: Node, logits: Any, temperature: float) -> bool:
    """The softmax of the logits, by point, over the node's edges. False if they are not finite."""
    first, end = node.first_edge, node.first_edge + node.edges
    highest, total, scale = np.float32(-np.inf), np.float32(0), np.float32(1 / temperature)
    for index in range(first, end):
        highest = max(highest, logits[edge_at(tree, index).move])
    for index in range(first, end):
        edge = edge_at(tree, index)
        edge.prior = max(math.exp((logits[edge.move] - highest) * scale), LEAST_PRIOR)
        total += edge.prior
    for index in range(first, end):
        edge_at(tree, index).prior /= total
    put_likeliest_edge_first(tree, first, node.edges)
    return math.isfinite(total)
