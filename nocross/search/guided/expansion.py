"""Giving a leaf its moves: exact short tactics first, then the network's priors."""

import math
from typing import Any

import numpy as np

from nocross.encoding.compact import Cells, survey_moves
from nocross.game import engine
from nocross.game.backdrop import Backdrop, hidden_from
from nocross.game.bitboard import Board
from nocross.game.engine import Position
from nocross.game.geometry import Geometry, disc, empty
from nocross.search.guided.tree import (
    Node,
    Tree,
    add_child,
    edge_at,
    put_likeliest_edge_first,
)
from nocross.support.atomic import fetch_add
from nocross.support.jit import inline, subroutine

_LEAST_PRIOR = np.float32(1e-6)


@subroutine
def _moves_from(
    geo: Geometry, pos: Position, backdrop: Backdrop, point: int, energy: float
) -> Board:
    """What is left to a player with this energy, after a move to `point`."""
    hidden = hidden_from(geo, pos, backdrop, point)
    hidden |= engine.doubling_back(geo, point, engine.pen(pos))
    return disc(geo, point, engine.squared_reach(energy)) & ~hidden


@inline
def _next_energy(pos: Position) -> float:
    return engine.refilled(pos, engine.waiting_energy(pos))


@inline
def _wins_in_three(geo: Geometry, pos: Position, backdrop: Backdrop, move: int) -> bool:
    """Whether every reply to the move allows a kill."""
    replies, length = _moves_from(geo, pos, backdrop, move, _next_energy(pos)), pos.length
    engine.push(pos, move)
    kills = True
    for reply in replies:
        room, kills = _moves_from(geo, pos, backdrop, reply, _next_energy(pos)), False
        engine.push(pos, reply)
        for answer in room:
            if not _moves_from(geo, pos, backdrop, answer, _next_energy(pos)):
                kills = True
                break
        engine.pop(pos)
        if not kills:
            break
    pos.length = length
    return kills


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

    A move that wins within three plies becomes a proven child. One is enough unless `all_wins`.
    """
    legal, kills, blunders, cramping = survey_moves(geo, pos, backdrop, cells)
    moves = legal & ~blunders
    node.mover = engine.mover(pos)
    node.first_edge = fetch_add(tree.usage[0], "edges", len(moves))
    suspects, count = kills if kills else cramping & moves, 0
    for move in moves:
        if move in suspects and (bool(kills) or _wins_in_three(geo, pos, backdrop, move)):
            add_child(tree, node, move, 1 / len(moves), 1 if kills else 3)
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
        edge.prior = max(math.exp((logits[edge.move] - highest) * scale), _LEAST_PRIOR)
        total += edge.prior
    for index in range(first, end):
        edge_at(tree, index).prior /= total
    put_likeliest_edge_first(tree, first, node.edges)
    return math.isfinite(total)
