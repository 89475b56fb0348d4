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
from nocross.search.guided.short_wins import KILL_PLIES, UNSEEN, plies_to_win, view_of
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
    """Give a leaf an edge for each move but the blunders. A short win becomes a proven child.

    Args:
        geo: The board's table.
        pos: The leaf's position.
        backdrop: What the line up to the root hides.
        tree: The tree that the edges and the children go into.
        node: The leaf, which the caller has claimed.
        cells: Where the position's `compact` features are written, for the network.
        all_wins: Whether to look for more short wins once one is found.

    Returns:
        The legal moves, blunders included.
    """
    legal, kills, blunders, cramping = survey_moves(geo, pos, backdrop, cells)
    moves = legal & ~blunders
    node.mover = engine.mover(pos)
    node.first_edge = fetch_add(tree.usage[0], "edges", len(moves))
    possible_wins = kills if kills else cramping & moves
    view = view_of(geo, pos, backdrop)
    edges = 0
    for move in moves:
        even_prior = 1 / len(moves)
        plies = UNSEEN
        if move in possible_wins:
            plies = KILL_PLIES if kills else plies_to_win(geo, pos, view, move)
        if plies == UNSEEN:
            edge = edge_at(tree, node.first_edge + edges)
            edge.move = move
            edge.prior = even_prior
            edges += 1
        else:
            add_child(tree, node, move, even_prior, plies)
            if not all_wins:
                possible_wins = empty(geo)
    node.edges = edges
    return legal


@inline
def set_priors(tree: Tree, node: Node, logits: Any, temperature: float) -> bool:
    """Give a leaf's edges the softmax of `logits`, by action. Return whether they are finite."""
    first = node.first_edge
    end = first + node.edges
    scale = np.float32(1 / temperature)

    highest = np.float32(-np.inf)
    for index in range(first, end):
        highest = max(highest, logits[edge_at(tree, index).move])
    total = np.float32(0)
    for index in range(first, end):
        edge = edge_at(tree, index)
        edge.prior = max(math.exp((logits[edge.move] - highest) * scale), LEAST_PRIOR)
        total += edge.prior
    for index in range(first, end):
        edge_at(tree, index).prior /= total

    put_likeliest_edge_first(tree, first, node.edges)
    return math.isfinite(total)
