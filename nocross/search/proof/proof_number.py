"""Depth-first proof-number search, on a tree that holds only what is still open.

Each node has two numbers. Its proof number estimates the work to show that its mover wins, and its
disproof number the work to show that its mover loses; 0 means that it is shown. One move suffices
to win, so the proof number is the lowest of the children's disproof numbers. To lose, every move
has to fail, so the disproof number is the sum of the children's proof numbers.

The search always goes down to the child that looks easiest to refute. It does not return to the
root after each leaf. It hands the child a limit for each number, and stays below it until one is
reached, which is when a sibling or an ancestor's sibling has come to look easier.

A solved node gives its subtree back to the pool, and its result to the table of proofs. So memory
holds only the open part of the tree. Compiled code cannot recurse, so the way down is a stack of
frames.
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
from nocross.search.proof.proofs import (
    FAR,
    NOT_FOUND,
    TERMS_FIELDS,
    ProofTable,
    ProofTerms,
    set_terms,
    terms_of,
)
from nocross.search.proof.region import Words, new_sight, seen_from, seen_on_arrival, survey
from nocross.support.jit import inline, kernel

PROOF_NODE = np.dtype(
    [
        # Until the node is solved, its terms are those on which the moves refuted so far lose.
        *TERMS_FIELDS,
        ("move", "i2"),  # the action that leads here
        ("proof_number", "f4"),  # the work to show that the mover wins
        ("disproof_number", "f4"),  # and that the mover loses
        ("child", "i4"),  # the first open child, or NONE
        ("sibling", "i4"),  # the parent's next open child; of a free node, the next free one
    ],
    align=True,
)
# One level of the way down.
FRAME = np.dtype(
    [
        ("node", "i8"),  # its index
        ("slack", "i8"),  # the mover's
        ("proof_limit", "f8"),  # the search leaves the node when its proof number reaches this
        ("disproof_limit", "f8"),  # or its disproof number this
        ("entered_at", "i8"),  # the count of visited nodes when the search came down here
        ("key_low", "u8"),  # the position's key, in two halves
        ("key_high", "u8"),
    ]
)
POOL = np.dtype(
    [
        ("free", "i8"),  # the first of the nodes that were given back, or NONE
        ("fresh", "i8"),  # the first node that was never used
        ("live", "i8"),  # how many are in use
    ]
)
Records = NDArray[Any]

NONE = 0
FIRST_ROOT = 1  # the root for a move is node FIRST_ROOT + move
FIRST_POOLED = FIRST_ROOT + MAX_POINTS
RESERVED_NODES = FIRST_POOLED + MAX_POINTS  # the roots, and the children of one more expansion
EMPTY_POOL = (NONE, FIRST_POOLED, 0)
PATIENCE = 1.5


class Workspace(NamedTuple):
    """All that a search writes to, apart from the table of proofs."""

    sight: Table  # for each level and point, the points that it sees
    words: Words  # the same memory, as flat words to write through
    nodes: Records  # the roots, and then the pool
    pool: Records  # one record
    frames: Records  # one for each level
    history: History  # the segments' recent results, which order the moves


def new_workspace(rules: Rules, slots: int) -> Workspace:
    """Return a workspace for so many open nodes. A root has to be cleared before it is searched."""
    sight, words = new_sight(geometry(rules.n), rules.points)
    return Workspace(
        sight=sight,
        words=words,
        nodes=np.empty(slots, PROOF_NODE),
        pool=np.array([EMPTY_POOL], POOL),
        frames=np.empty(rules.points, FRAME),
        history=new_history(rules.points),
    )


@kernel
def advance(
    geo: Geometry,
    positions: Positions,
    space: Workspace,
    table: ProofTable,
    move: int,
    slack: int,
    limits: tuple[float, float],
    patience: float,
    allowance: int,
) -> int:
    """Search the position after `move`, and return the number of nodes visited.

    It stops when the move's root is solved or reaches a limit, when the allowance is spent, or
    when the pool is full. A later call goes on from the same tree.

    Args:
        geo: The board's table.
        positions: An array of one position, that before the move.
        space: The tree, whose root for the move gets the result.
        table: The proofs so far, to which it adds.
        move: The action to decide.
        slack: That of the player who is to move after it.
        limits: The proof number and the disproof number at which to leave the root.
        patience: A child is searched until it looks so many times as hard as the next best.
            Infinite patience is alpha-beta.
        allowance: The most nodes to visit.
    """
    pos = positions[0]
    nodes = space.nodes
    frames = space.frames
    pool = space.pool[0]

    push(pos, move)
    frames[0].node = FIRST_ROOT + move
    frames[0].slack = slack
    frames[0].proof_limit, frames[0].disproof_limit = limits
    level = 0
    visited = 0
    is_entering = True  # or else the search has just come back up from a child
    while True:
        frame = frames[level]
        node = nodes[frame.node]

        was_known = False
        is_passing = False
        if is_entering:
            frame.entered_at = visited
            was_known = _look_up(geo, space, table, pos, level, frame)
            # Going down to a leaf whatever the limits say means that rounding cannot stall it.
            is_passing = not was_known and node.child != NONE
            if not is_passing:
                visited += 1
                if not was_known:
                    _expand(geo, space, pos, level, frame)

        best = NONE
        runner_up = math.inf
        if node.proof_number > 0 and node.disproof_number > 0:
            best, runner_up = _rank_children(nodes, node)
        is_solved = best == NONE
        must_stop = visited >= allowance or pool.live + RESERVED_NODES > len(nodes)
        is_entering = is_passing or (_is_within(node, frame) and not is_solved and not must_stop)
        if is_entering:
            level += 1
            _set_up_frame(nodes, frame, frames[level], best, runner_up * patience + 1)
            push(pos, nodes[best].move)
            continue

        node.work += visited - frame.entered_at
        if is_solved:
            _release_children(nodes, pool, node)
            if not was_known:
                _remember(table, pos, frame, node)
        pop(pos)
        if level == 0:
            return visited
        level -= 1
        if is_solved:
            note_result(space.history, pen(pos), node.move, node.disproof_number == 0)
            _absorb(nodes, pool, pos, nodes[frames[level].node], frame.node)


@kernel
def thin_out(nodes: Records, pools: Records) -> None:
    """Free half the pool by turning the subtrees that took least work back into leaves."""
    pool = pools[0]
    cheap_work = 2.0
    while pool.live > (len(nodes) - RESERVED_NODES) // 2:
        for index in range(FIRST_ROOT, pool.fresh):
            if nodes[index].work < cheap_work:
                _release_children(nodes, pool, nodes[index])
        cheap_work *= 2


@inline
def _waiters_energy(pos: Position) -> float:
    """Return the energy that the other player will have at their next turn."""
    return refilled(pos, waiting_energy(pos))


@inline
def _look_up(
    geo: Geometry, space: Workspace, table: ProofTable, pos: Position, level: int, frame: Any
) -> bool:
    """Survey a level that is entered, and return whether a stored proof settled its node."""
    key = survey(geo, space.sight, space.words, pos, level)
    frame.key_low, frame.key_high = key
    index = proofs.recall(table, key, mover_energy(pos), _waiters_energy(pos), frame.slack)
    if index == NOT_FOUND:
        return False
    _settle(space.nodes[frame.node], table[index].wins, terms_of(table[index]))
    return True


@inline
def _remember(table: ProofTable, pos: Position, frame: Any, node: Any) -> None:
    """Put a solved node's proof into the table."""
    wins = node.proof_number == 0
    energy = mover_energy(pos)
    other_energy = _waiters_energy(pos)
    # The proof holds at the energies that it was found with, however its terms rounded.
    node.least = min(node.least, energy if wins else other_energy)
    node.most = max(node.most, other_energy if wins else energy)
    key = frame.key_low, frame.key_high
    proofs.remember(table, key, wins, terms_of(node), float(node.work))


@inline
def _is_within(node: Any, frame: Any) -> bool:
    """Return whether both of the node's numbers are below its frame's limits."""
    return bool(
        node.proof_number < frame.proof_limit and node.disproof_number < frame.disproof_limit
    )


@inline
def _set_up_frame(nodes: Records, frame: Any, below: Any, child: int, rivals_limit: float) -> None:
    """Give a child the limits at which its parent's are reached, or a sibling looks easier."""
    node = nodes[frame.node]
    below.node = child
    below.slack = proofs.next_slack(frame.slack)
    below.proof_limit = frame.disproof_limit - node.disproof_number + nodes[child].proof_number
    below.disproof_limit = min(frame.proof_limit, rivals_limit)


@inline
def _rank_children(nodes: Records, node: Any) -> tuple[int, float]:
    """Update the node's numbers. Return its best child, and the next best's disproof number."""
    best = NONE
    lowest = math.inf
    second_lowest = math.inf
    total = 0.0
    index = int(node.child)
    while index != NONE:
        child = nodes[index]
        total += child.proof_number
        second_lowest = min(second_lowest, max(lowest, child.disproof_number))
        if child.disproof_number < lowest:
            best = index
            lowest = child.disproof_number
        index = int(child.sibling)
    node.proof_number = lowest
    node.disproof_number = total
    return best, second_lowest


@inline
def _settle(node: Any, wins: bool, terms: ProofTerms) -> None:
    """Mark the node as solved: its mover wins, or loses, on these terms."""
    node.proof_number = 0.0 if wins else math.inf
    node.disproof_number = math.inf if wins else 0.0
    set_terms(node, terms)


@inline
def _expand(geo: Geometry, space: Workspace, pos: Position, level: int, frame: Any) -> None:
    """Settle a leaf that wins at once. Else give it a child for each move but the blunders."""
    node = space.nodes[frame.node]
    eye = pen(pos)
    energy = mover_energy(pos)
    seen = seen_from(space.sight, pos, level, eye)
    moves = seen & disc(geo, eye, squared_reach(energy))
    if moves and frame.slack == FAR:  # the mover has held out until the deadline
        _settle(node, True, _holding_out(energy))
        return

    other_reach = squared_reach(_waiters_energy(pos))
    for move in moves:
        ahead = seen_on_arrival(geo, space.sight, pos, level, move)
        if not ahead & disc(geo, move, other_reach):  # a kill
            length = proofs.distance(pos, eye, move)
            ending = proofs.stuck(pos, move, ahead)
            _settle(node, True, proofs.before_winning_move(pos, length, ending))
            return

    too_far = seen & ~moves
    set_terms(node, proofs.stuck(pos, eye, too_far))
    _add_children(geo, space, pos, level, frame, moves)
    node.proof_number = node.disproof_number = 1  # open, until its children are ranked


@inline
def _add_children(
    geo: Geometry, space: Workspace, pos: Position, level: int, frame: Any, moves: Board
) -> None:
    """Add a child for each move. One that loses at once only narrows the node's terms."""
    node = space.nodes[frame.node]
    eye = pen(pos)
    other_energy = _waiters_energy(pos)
    other_reach = squared_reach(other_energy)
    other_holds_out = proofs.next_slack(frame.slack) == FAR
    lost = terms_of(node)
    for move in moves:
        ahead = seen_on_arrival(geo, space.sight, pos, level, move)
        replies = ahead & disc(geo, move, other_reach)
        room = 0
        points = 0
        terms = _holding_out(other_energy)
        if not other_holds_out:
            push(pos, move)
            room, points, terms = _look_at_replies(geo, space.sight, pos, level, replies)
            pop(pos)
        if room == 0:
            length = proofs.distance(pos, eye, move)
            lost = proofs.both(lost, proofs.before_losing_move(pos, length, terms))
        else:
            numbers = first_numbers(space.history, eye, move, len(replies), room, points)
            _add_child(space.nodes, space.pool[0], node, move, numbers)
    set_terms(node, lost)


@inline
def _holding_out(energy: float) -> ProofTerms:
    """Return the terms on which a player who has a move at the deadline has won."""
    return energy, math.inf, FAR


@inline
def _look_at_replies(
    geo: Geometry, sight: Table, pos: Position, level: int, replies: Board
) -> tuple[int, int, ProofTerms]:
    """Return the least room that a reply to the move just pushed leaves, and the points in play.

    The third result matters only where a reply leaves no room: the terms on which that wins.
    """
    eye = pen(pos)
    last = pos.length - 1
    reach = squared_reach(_waiters_energy(pos))
    least_room = MAX_POINTS
    in_play = replies
    for reply in replies:
        shadow = segments_shadow(geo, pos, reply, last - 1, last) | doubling_back(geo, reply, eye)
        seen = seen_from(sight, pos, level, reply) & ~shadow
        least_room = min(least_room, len(seen & disc(geo, reply, reach)))
        in_play |= seen
        if least_room == 0:
            length = proofs.distance(pos, eye, reply)
            ending = proofs.stuck(pos, reply, seen)
            return 0, 0, proofs.before_winning_move(pos, length, ending)
    return least_room, len(in_play), (0.0, 0.0, 0)


@inline
def _absorb(nodes: Records, pool: Any, pos: Position, node: Any, index: int) -> None:
    """Take in the result of a solved child. One that wins settles the node, and others go."""
    child = nodes[index]
    length = proofs.distance(pos, pen(pos), child.move)
    if child.disproof_number == 0:
        _settle(node, True, proofs.before_winning_move(pos, length, terms_of(child)))
        return
    lost = proofs.before_losing_move(pos, length, terms_of(child))
    set_terms(node, proofs.both(terms_of(node), lost))
    _unlink_child(nodes, node, index)
    _give_back(nodes, pool, index)


@inline
def _add_child(
    nodes: Records, pool: Any, node: Any, move: int, numbers: tuple[float, float]
) -> None:
    """Put a leaf with these proof and disproof numbers before the node's other children."""
    index = _take_node(nodes, pool)
    child = nodes[index]
    child.move = move
    child.proof_number, child.disproof_number = numbers
    child.work = 0
    child.child = NONE
    child.sibling = node.child
    node.child = index


@inline
def _unlink_child(nodes: Records, node: Any, index: int) -> None:
    after = nodes[index].sibling
    if node.child == index:
        node.child = after
        return
    before = nodes[node.child]
    while before.sibling != index:
        before = nodes[before.sibling]
    before.sibling = after


@inline
def _release_children(nodes: Records, pool: Any, node: Any) -> None:
    """Give everything below the node back to the pool."""
    pending = int(node.child)
    node.child = NONE
    while pending != NONE:
        top = nodes[pending]
        below = int(top.child)
        if below == NONE:
            following = int(top.sibling)
            _give_back(nodes, pool, pending)
            pending = following
        else:  # lift the first child in front of its parent, which needs no stack
            top.child = nodes[below].sibling
            nodes[below].sibling = pending
            pending = below


@inline
def _take_node(nodes: Records, pool: Any) -> int:
    """Return a node that was given back, or else a fresh one."""
    index = int(pool.free)
    if index == NONE:
        index = int(pool.fresh)
        pool.fresh += 1
    else:
        pool.free = nodes[index].sibling
    pool.live += 1
    return index


@inline
def _give_back(nodes: Records, pool: Any, index: int) -> None:
    nodes[index].sibling = pool.free
    pool.free = index
    pool.live -= 1
