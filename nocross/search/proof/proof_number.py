"""Depth-first proof-number search on a tree that holds only what is still open.

A node's `proof` and `disproof` estimate the work to show that its mover wins, or loses; 0 means
shown. A solved node gives its subtree back to the pool and its result to the table of proofs.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board, Table
from nocross.game.engine import (
    MAX_POINTS,
    Position,
    Positions,
    doubling_back,
    mover_energy,
    pen,
    pop,
    push,
    refilled,
    segments_shadow,
    squared_reach,
    waiting_energy,
)
from nocross.game.geometry import Geometry, disc, geometry
from nocross.game.rules import Rules
from nocross.search.proof import proofs
from nocross.search.proof.estimates import History, first_numbers, new_history, note_result
from nocross.search.proof.proofs import FAR, TERMS_FIELDS, Proofs, ProofTerms, set_terms, terms_of
from nocross.search.proof.region import Words, new_sight, seen_from, seen_on_arrival, survey
from nocross.support.jit import inline, kernel

# Until a node is solved, its terms are those on which the moves refuted so far lose.
PROOF_NODE = np.dtype(
    [
        *TERMS_FIELDS,
        ("move", "i2"),
        ("proof", "f4"),
        ("disproof", "f4"),
        ("child", "i4"),
        ("sibling", "i4"),
    ],
    align=True,
)
FRAME = np.dtype(
    [
        ("node", "i8"),
        ("edge", "i8"),
        ("proof_limit", "f8"),
        ("disproof_limit", "f8"),
        ("entered_at", "i8"),
        ("low", "u8"),
        ("high", "u8"),
    ]
)
POOL = np.dtype([("free", "i8"), ("fresh", "i8"), ("live", "i8")])
Records = NDArray[Any]

NONE = 0
FIRST_ROOT = 1  # the root for a move is node FIRST_ROOT + move
FIRST_POOLED = FIRST_ROOT + MAX_POINTS
PATIENCE = 1.5


class Workspace(NamedTuple):
    sight: Table
    words: Words
    nodes: Records
    pool: Records
    frames: Records
    history: History


def new_workspace(rules: Rules, slots: int) -> Workspace:
    """With room for so many open nodes. A root has to be cleared before it is searched."""
    return Workspace(
        *new_sight(geometry(rules.n), rules.points),
        np.empty(slots, PROOF_NODE),
        np.array([(NONE, FIRST_POOLED, 0)], POOL),
        np.empty(rules.points, FRAME),
        new_history(rules.points),
    )


@inline
def _release_children(nodes: Records, pool: Any, node: Any) -> None:
    pending, node.child = int(node.child), NONE
    while pending != NONE:
        top = nodes[pending]
        below = int(top.child)
        if below == NONE:
            freed, pending = pending, int(top.sibling)
            top.sibling, pool.free = pool.free, freed
            pool.live -= 1
        else:  # a rotation takes the tree apart without a stack
            top.child, nodes[below].sibling = nodes[below].sibling, pending
            pending = below


@inline
def _add_child(
    nodes: Records, pool: Any, node: Any, move: int, proof: float, disproof: float
) -> None:
    index = int(pool.free)
    if index == NONE:
        index = int(pool.fresh)
        pool.fresh += 1
    else:
        pool.free = nodes[index].sibling
    pool.live += 1
    child = nodes[index]
    child.move, child.proof, child.disproof, child.work = move, proof, disproof, 0
    child.child, child.sibling, node.child = NONE, node.child, index


@inline
def _settle(node: Any, wins: bool, terms: ProofTerms) -> None:
    node.proof, node.disproof = (0.0, math.inf) if wins else (math.inf, 0.0)
    set_terms(node, terms)


@inline
def _look_at_replies(
    geo: Geometry, sight: Table, pos: Position, level: int, replies: Board
) -> tuple[int, int, ProofTerms]:
    """The least room that a reply to the move just pushed leaves, and the points in play.

    Where a reply leaves no room, it also gives the terms on which that ends the game.
    """
    eye, last, least_room, in_play = pen(pos), pos.length - 1, MAX_POINTS, replies
    reach = squared_reach(refilled(pos, waiting_energy(pos)))
    for reply in replies:
        shadow = segments_shadow(geo, pos, reply, last - 1, last) | doubling_back(geo, reply, eye)
        seen = seen_from(sight, pos, level, reply) & ~shadow
        least_room, in_play = min(least_room, len(seen & disc(geo, reply, reach))), in_play | seen
        if least_room == 0:
            length = proofs.distance(pos, eye, reply)
            return 0, 0, proofs.before_winning_move(pos, length, proofs.stuck(pos, reply, seen))
    return least_room, len(in_play), (0.0, 0.0, 0)


@inline
def _expand(geo: Geometry, space: Workspace, pos: Position, level: int, frame: Any) -> None:
    """Give the node a child for each move that neither ends the game nor lets the opponent."""
    sight, node, eye, energy = space.sight, space.nodes[frame.node], pen(pos), mover_energy(pos)
    seen = seen_from(sight, pos, level, eye)
    moves = seen & disc(geo, eye, squared_reach(energy))
    if moves and frame.edge == FAR:
        _settle(node, True, (energy, math.inf, FAR))
        return
    other_energy = refilled(pos, waiting_energy(pos))
    other_reach = squared_reach(other_energy)
    for move in moves:
        ahead = seen_on_arrival(geo, sight, pos, level, move)
        if not ahead & disc(geo, move, other_reach):
            length, end = proofs.distance(pos, eye, move), proofs.stuck(pos, move, ahead)
            _settle(node, True, proofs.before_winning_move(pos, length, end))
            return
    lost = proofs.stuck(pos, eye, seen & ~moves)
    for move in moves:
        replies = seen_on_arrival(geo, sight, pos, level, move) & disc(geo, move, other_reach)
        room, points, terms = 0, 0, (other_energy, math.inf, FAR)
        if proofs.next_edge(frame.edge) != FAR:
            push(pos, move)
            room, points, terms = _look_at_replies(geo, sight, pos, level, replies)
            pop(pos)
        if room == 0:
            length = proofs.distance(pos, eye, move)
            lost = proofs.both(lost, proofs.before_losing_move(pos, length, terms))
        else:
            proof, disproof = first_numbers(space.history, eye, move, len(replies), room, points)
            _add_child(space.nodes, space.pool[0], node, move, proof, disproof)
    node.proof = node.disproof = 1
    set_terms(node, lost)


@inline
def _absorb(nodes: Records, pool: Any, pos: Position, node: Any, index: int) -> None:
    """Take in the result of a solved child, and drop the child."""
    child = nodes[index]
    length = proofs.distance(pos, pen(pos), child.move)
    if child.disproof == 0:
        _settle(node, True, proofs.before_winning_move(pos, length, terms_of(child)))
        return
    lost = proofs.before_losing_move(pos, length, terms_of(child))
    set_terms(node, proofs.both(terms_of(node), lost))
    if node.child == index:
        node.child = child.sibling
    else:
        before = nodes[node.child]
        while before.sibling != index:
            before = nodes[before.sibling]
        before.sibling = child.sibling
    child.sibling, pool.free = pool.free, index
    pool.live -= 1


@inline
def _rank_children(nodes: Records, node: Any) -> tuple[int, float]:
    """Update the node's numbers. Return its most promising child and the runner-up's disproof."""
    best, lowest, second, total = NONE, math.inf, math.inf, 0.0
    index = int(node.child)
    while index != NONE:
        child = nodes[index]
        total += child.proof
        second = min(second, max(lowest, child.disproof))
        if child.disproof < lowest:
            best, lowest = index, child.disproof
        index = int(child.sibling)
    node.proof, node.disproof = lowest, total
    return best, second


@kernel
def advance(
    geo: Geometry,
    positions: Positions,
    space: Workspace,
    table: Proofs,
    move: int,
    edge: int,
    limits: tuple[float, float],
    patience: float,
    allowance: int,
) -> int:
    """Search the position after `move`, and return the number of nodes visited.

    It stops when the move's root is solved or reaches one of its proof and disproof `limits`, when
    the `allowance` of nodes is spent, or when the pool is full. A child is searched until it looks
    `patience` times as hard as the next best: infinite patience is alpha-beta.
    """
    sight, words, nodes, pools, frames, history = space
    pos, pool = positions[0], pools[0]
    push(pos, move)
    frames[0].node, frames[0].edge = FIRST_ROOT + move, edge
    frames[0].proof_limit, frames[0].disproof_limit = limits
    level, visited, entering = 0, 0, True
    while True:
        frame = frames[level]
        node = nodes[frame.node]
        energy, other_energy = mover_energy(pos), refilled(pos, waiting_energy(pos))
        known, passing = -1, False
        if entering:
            frame.low, frame.high = survey(geo, sight, words, pos, level)
            frame.entered_at = visited
            known = proofs.recall(table, (frame.low, frame.high), energy, other_energy, frame.edge)
            # Going down to a leaf whatever the limits say means that rounding cannot stall it.
            passing = known < 0 and node.child != NONE
            visited += not passing
            if known >= 0:
                _settle(node, table[known].wins, terms_of(table[known]))
            elif not passing:
                _expand(geo, space, pos, level, frame)
        best, second = NONE, math.inf
        if node.proof > 0 and node.disproof > 0:
            best, second = _rank_children(nodes, node)
        solved = best == NONE
        stop = visited >= allowance or pool.live + FIRST_POOLED + MAX_POINTS > len(nodes)
        within = node.proof < frame.proof_limit and node.disproof < frame.disproof_limit
        entering = passing or (within and not solved and not stop)
        if entering:
            level += 1
            below, child = frames[level], nodes[best]
            below.node, below.edge = best, proofs.next_edge(frame.edge)
            below.proof_limit = frame.disproof_limit - node.disproof + child.proof
            below.disproof_limit = min(frame.proof_limit, second * patience + 1)
            push(pos, child.move)
            continue
        node.work += visited - frame.entered_at
        if solved:
            _release_children(nodes, pool, node)
        if solved and known < 0:
            # The proof holds at the energies that it was found with, however its terms rounded.
            wins = node.proof == 0
            node.least = min(node.least, energy if wins else other_energy)
            node.most = max(node.most, other_energy if wins else energy)
            proofs.remember(table, (frame.low, frame.high), wins, terms_of(node), float(node.work))
        pop(pos)
        if level == 0:
            return visited
        level -= 1
        if solved:
            note_result(history, pen(pos), node.move, node.disproof == 0)
            _absorb(nodes, pool, pos, nodes[frames[level].node], frame.node)


@kernel
def thin_out(nodes: Records, pools: Records) -> None:
    """Free half the pool by turning the subtrees that took least work back into leaves."""
    pool, cheap = pools[0], 2.0
    while pool.live > (len(nodes) - FIRST_POOLED - MAX_POINTS) // 2:
        for index in range(FIRST_ROOT, pool.fresh):
            if nodes[index].work < cheap:
                _release_children(nodes, pool, nodes[index])
        cheap *= 2
