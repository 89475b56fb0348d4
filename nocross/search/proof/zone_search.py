"""Depth-first search of an enclosure, where a position is its pen and a set of free segments.

A move takes away the segments that it clashes with and the others at the pen, which is a few
vector instructions. The search tries a position's moves in the order of their costs. One move that
wins decides the position, and else it is lost once they have all failed.

Each result comes with its zone, which `zones.py` explains, and that is built on the way back up. A
player with no move loses while the segments that are gone from the pen stay gone: they are barred.
A win has the zone of the position after the winning move, and needs that segment too. A loss has
the zones of all its moves together. What a move takes away need not be barred before it.

Every zone is stored, and each move is looked up before any is searched. So one proof cuts off the
many positions that differ from it only where it does not matter. Compiled code cannot recurse, so
the way down is a stack of frames.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.bitboard import Board, Boards, Table, either, load, prefetch, store
from nocross.game.engine import Position
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.search.proof.proofs import (
    FAR,
    ProofTerms,
    before_losing_move,
    before_winning_move,
    both,
    set_terms,
    short_of,
    terms_of,
)
from nocross.search.proof.segments import (
    MOST_SEGMENTS,
    Segments,
    count_unnumbered,
    forget_numbers,
    new_segments,
    new_sets,
    no_segments,
    numbered,
    other_end,
)
from nocross.search.proof.zones import (
    UNKNOWN,
    Zones,
    add_zone,
    bucket_of,
    find_zone,
    forget_zones,
    key_of,
    new_zones,
    sets_of,
)
from nocross.support.jit import inline, subroutine
from nocross.support.llvm import address_of

MOST_POINTS = 96  # that the pen may yet reach
NODES_PER_NUMBER = 3  # what numbering a segment costs

# A move comes first that is short, leaves few replies and few segments, and has lately won.
_LENGTH_WEIGHT = 0.35
_SEGMENTS_WEIGHT = 3.0
_HISTORY_WEIGHT = 2.0
_HISTORY_STEP = 0.1
_LOGS = np.log(np.arange(MOST_SEGMENTS + 1).clip(1), dtype=np.float32)

# A frame's rows in `ZoneSpace.sets`: its position, and the zone of what is proven there so far.
_SETS_PER_FRAME = 3
_FREE, _NEEDED, _BARRED = range(_SETS_PER_FRAME)

_MOVE = np.dtype(
    [
        ("key", "i8"),  # of the position after the move
        ("cost", "f4"),  # the cheapest move is tried first
        ("segment", "i4"),  # its number
    ]
)
# One level of the way down.
_FRAME = np.dtype(
    [
        ("energy", "f8"),  # the mover's
        ("other_energy", "f8"),  # the other player's, as it will be refilled
        ("least", "f8"),  # with `most` and `slack`, the terms of what is proven here so far
        ("most", "f8"),
        ("reach", "i8"),  # the squared length that the mover can afford
        ("other_reach", "i8"),  # and the other player
        ("slack", "i8"),
        ("pen", "i8"),  # the point that the pen is at
        ("key", "i8"),  # under which the position's zones are listed
        ("segment", "i8"),  # the move that is being searched
        ("entered_at", "i8"),  # the count of nodes when the search came down here
        ("untried", "i8"),  # so many of the first `moves` are still to be tried
        ("moves", _MOVE, (MOST_POINTS,)),
    ]
)


class ZoneSpace(NamedTuple):
    """All that the search writes to. Its numbers and zones serve later searches too."""

    segments: Segments  # those that have numbers
    zones: Zones  # the proofs so far
    frames: NDArray[Any]  # one for each level
    sets: Table  # _SETS_PER_FRAME rows for each level
    history: NDArray[np.float32]  # for each segment and direction: from -1 to 1, if it lately won


def new_zone_space(rules: Rules, zones: int) -> ZoneSpace:
    """Return an empty space that keeps so many dear `zones`, a power of two up to MOST_ZONES."""
    levels = MOST_POINTS + 1
    return ZoneSpace(
        segments=new_segments(rules),
        zones=new_zones(zones),
        frames=np.empty(levels, _FRAME),
        sets=new_sets(_SETS_PER_FRAME * levels, zeroed=False),
        history=np.zeros(2 * MOST_SEGMENTS, np.float32),
    )


@subroutine
def solve_enclosure(
    geo: Geometry, pos: Position, space: ZoneSpace, points: Board, sight: Boards, allowance: int
) -> tuple[int, int]:
    """Search a position until it is decided, or the allowance is spent.

    Args:
        geo: The board's table.
        pos: The position.
        space: The numbers and the proofs so far, to which it adds.
        points: What `enclosure` returned, which is at most MOST_POINTS.
        sight: What `enclosure` wrote, which is at most MOST_SEGMENTS lines.
        allowance: The most nodes to visit. Numbering the segments is charged on top.

    Returns:
        The nodes spent, and the plies within which the game ends. Those are positive if the mover
        wins, negative if the mover loses, and 0 if that is still unknown.
    """
    nodes = NODES_PER_NUMBER * _set_up_root(geo, pos, space, points, sight)
    last_node = nodes + allowance
    level = 0
    while True:
        _frame_at(space, level).entered_at = nodes
        nodes += 1
        wins = _enter(pos, space, level)

        # Go back up for as long as the position is decided.
        while wins or _frame_at(space, level).untried == 0:
            if level == 0:
                plies = FAR + _frame_at(space, 0).slack
                return nodes, plies if wins else -plies
            level -= 1
            wins = not wins
            _take_result(pos, space, level, wins, nodes)

        if nodes >= last_node:
            return nodes, 0
        _play_cheapest(pos, space, level)
        level += 1


@inline
def _set_up_root(
    geo: Geometry, pos: Position, space: ZoneSpace, points: Board, sight: Boards
) -> int:
    """Make the position level 0, and return how many of its segments needed a number."""
    segments = space.segments
    if segments.used[0] + count_unnumbered(geo, pos, segments, points, sight) > MOST_SEGMENTS:
        forget_numbers(pos, segments)
        forget_zones(space.zones)
    used_before = segments.used[0]
    free = numbered(geo, pos, segments, points, sight)
    _set_free(space, 0, free)

    frame = _frame_at(space, 0)
    frame.pen = engine.pen(pos)
    frame.key = key_of(frame.pen, free & load(segments.at_point, frame.pen))
    frame.energy = engine.mover_energy(pos)
    frame.reach = engine.squared_reach(frame.energy)
    frame.other_energy = engine.refilled(pos, engine.waiting_energy(pos))
    frame.other_reach = engine.squared_reach(frame.other_energy)
    return int(segments.used[0] - used_before)


@inline
def _enter(pos: Position, space: ZoneSpace, level: int) -> bool:
    """Return True if the mover is seen to win. Else the frame has the moves that are left."""
    zones = space.zones
    frame = _frame_at(space, level)
    free = _free_at(space, level)
    energy = frame.energy
    other_energy = frame.other_energy
    frame.untried = 0

    zone = find_zone(zones, frame.key, frame.pen, free, True, energy, other_energy)
    wins = zone != UNKNOWN
    if not wins and level == 0:  # further down, the look at the move has ruled a known loss out
        zone = find_zone(zones, frame.key, frame.pen, free, False, other_energy, energy)
    if zone != UNKNOWN:
        needed, barred = sets_of(zones, zone)
        _set_zone(space, level, needed, barred)
        set_terms(frame, terms_of(zones.facts[np.uint64(zone)]))
        return wins

    has_kill = _list_moves(pos, space, level)
    wins = has_kill or _has_known_win(pos, space, level)
    if wins or frame.untried == 0:
        _remember(space, level, wins, 1)
    return wins


@inline
def _list_moves(pos: Position, space: ZoneSpace, level: int) -> bool:
    """Give the frame its moves with their costs, unless one is a kill. Return whether one is."""
    segments = space.segments
    frame = _frame_at(space, level)
    free = _free_at(space, level)
    at_pen = load(segments.at_point, frame.pen)
    affordable = load(segments.within, frame.reach)
    count = 0
    for move in free & at_pen & affordable:
        end = other_end(segments, move, frame.pen)
        free_after = free & ~_taken_by(space, level, move)
        at_end = load(segments.at_point, end)
        replies = len(free_after & at_end & load(segments.within, frame.other_reach))
        if replies == 0:
            terms = _stuck(segments, free_after & at_end)
            _set_win(pos, space, level, move, no_segments(segments), at_end & ~free_after, terms)
            return True
        entry = frame.moves[np.uint64(count)]
        count += 1
        entry.segment = move
        entry.key = key_of(end, free_after & at_end)
        prefetch(bucket_of(space.zones, entry.key), 0)
        entry.cost = (
            _LOGS[np.uint64(replies)]
            + _SEGMENTS_WEIGHT * _LOGS[np.uint64(len(free_after))]
            + _LENGTH_WEIGHT * _length(segments, move)
            - _HISTORY_WEIGHT * space.history[_directed(segments, move, frame.pen)]
        )

    # So far it is only proven that the mover has no other move than these.
    _set_zone(space, level, no_segments(segments), at_pen & ~free)
    set_terms(frame, _stuck(segments, free & at_pen & ~affordable))
    frame.untried = count
    return False


@inline
def _has_known_win(pos: Position, space: ZoneSpace, level: int) -> bool:
    """Return whether a stored zone shows that a move wins. Moves that promise to get cheaper."""
    segments = space.segments
    zones = space.zones
    frame = _frame_at(space, level)
    away_from_pen = _free_at(space, level) & ~load(segments.at_point, frame.pen)
    for index in range(frame.untried):
        entry = frame.moves[index]
        move = entry.segment
        free_after = away_from_pen & ~load(segments.clashing, move)
        end = other_end(segments, move, frame.pen)
        energy = engine.refilled(pos, frame.energy - _length(segments, move))
        zone = find_zone(zones, entry.key, end, free_after, False, energy, frame.other_energy)
        if zone != UNKNOWN:
            needed, barred = sets_of(zones, zone)
            _set_win(pos, space, level, move, needed, barred, terms_of(zones.facts[zone]))
            return True
        entry.cost -= bucket_of(zones, entry.key).promise
    return False


@inline
def _play_cheapest(pos: Position, space: ZoneSpace, level: int) -> None:
    """Take the cheapest move off the untried ones, and make its position the next level."""
    segments = space.segments
    frame = _frame_at(space, level)
    cheapest = 0
    for index in range(1, frame.untried):
        is_cheaper = frame.moves[index].cost < frame.moves[np.uint64(cheapest)].cost
        cheapest = either(is_cheaper, index, cheapest)
    entry = frame.moves[np.uint64(cheapest)]
    move = entry.segment
    frame.segment = move

    below = _frame_at(space, level + 1)
    below.pen = other_end(segments, move, frame.pen)
    below.key = entry.key
    below.energy = frame.other_energy
    below.reach = frame.other_reach
    below.other_energy = engine.refilled(pos, frame.energy - _length(segments, move))
    below.other_reach = engine.squared_reach(below.other_energy)
    _set_free(space, level + 1, _free_at(space, level) & ~_taken_by(space, level, move))

    frame.untried -= 1
    frame.moves[np.uint64(cheapest)] = frame.moves[np.uint64(frame.untried)]


@inline
def _take_result(pos: Position, space: ZoneSpace, level: int, wins: bool, nodes: int) -> None:
    """Merge the proof of the level below into this frame, whose last move `wins` or loses."""
    frame = _frame_at(space, level)
    move = frame.segment
    terms = terms_of(_frame_at(space, level + 1))
    needed, barred = _zone_at(space, level + 1)

    directed = _directed(space.segments, move, frame.pen)
    result = 1.0 if wins else -1.0
    space.history[directed] += _HISTORY_STEP * (result - space.history[directed])

    if wins:
        _set_win(pos, space, level, move, needed, barred, terms)
    else:
        _add_loss(pos, space, level, move, needed, barred, terms)
    if wins or frame.untried == 0:
        _remember(space, level, wins, nodes - frame.entered_at)


@inline
def _set_win(
    pos: Position,
    space: ZoneSpace,
    level: int,
    move: int,
    needed: Board,
    barred: Board,
    terms: ProofTerms,
) -> None:
    """Prove the frame from the zone and terms on which the opponent loses after `move`."""
    segments = space.segments
    still_barred = barred & ~_taken_by(space, level, move)
    _set_zone(space, level, needed | load(segments.alone, move), still_barred)
    set_terms(_frame_at(space, level), before_winning_move(pos, _length(segments, move), terms))


@inline
def _add_loss(
    pos: Position,
    space: ZoneSpace,
    level: int,
    move: int,
    needed: Board,
    barred: Board,
    terms: ProofTerms,
) -> None:
    """Add to the frame's proof the zone and terms on which the opponent wins after `move`."""
    frame = _frame_at(space, level)
    all_needed, all_barred = _zone_at(space, level)
    still_barred = barred & ~_taken_by(space, level, move)
    _set_zone(space, level, all_needed | needed, all_barred | still_barred)
    lost = before_losing_move(pos, _length(space.segments, move), terms)
    set_terms(frame, both(terms_of(frame), lost))


@inline
def _remember(space: ZoneSpace, level: int, wins: bool, nodes: int) -> None:
    """Store the frame's finished proof, which took so many nodes."""
    needed, barred = _zone_at(space, level)
    # A segment that has no number yet might be one more move for the loser.
    barred |= load(space.segments.spare, 0)
    add_zone(space.zones, _frame_at(space, level), wins, needed, barred, nodes)


@inline
def _stuck(segments: Segments, too_long: Board) -> ProofTerms:
    """Return the terms on which a player can afford none of the segments `too_long`."""
    shortest = math.inf
    for segment in too_long:
        shortest = min(shortest, _length(segments, segment))
    return short_of(shortest)


@inline
def _taken_by(space: ZoneSpace, level: int, move: int) -> Board:
    """Return the segments that cannot be drawn after a move."""
    clashing: Board = load(space.segments.clashing, move)
    at_pen: Board = load(space.segments.at_point, _frame_at(space, level).pen)
    return clashing | at_pen


@inline
def _length(segments: Segments, segment: int) -> float:
    length: float = address_of(segments.lengths)[segment]
    return length


@inline
def _directed(segments: Segments, segment: int, start: int) -> np.uint64:
    """Return the place in `history` of a segment that is drawn from `start`."""
    goes_down = other_end(segments, segment, start) < start
    return np.uint64(2 * segment + int(goes_down))


@inline
def _frame_at(space: ZoneSpace, level: int) -> Any:
    return space.frames[np.uint64(level)]  # an unsigned index needs no test for a negative one


@inline
def _free_at(space: ZoneSpace, level: int) -> Board:
    free: Board = load(space.sets, _SETS_PER_FRAME * level + _FREE)
    return free


@inline
def _set_free(space: ZoneSpace, level: int, free: Board) -> None:
    store(space.sets, _SETS_PER_FRAME * level + _FREE, free)


@inline
def _zone_at(space: ZoneSpace, level: int) -> tuple[Board, Board]:
    first = _SETS_PER_FRAME * level
    return load(space.sets, first + _NEEDED), load(space.sets, first + _BARRED)


@inline
def _set_zone(space: ZoneSpace, level: int, needed: Board, barred: Board) -> None:
    first = _SETS_PER_FRAME * level
    store(space.sets, first + _NEEDED, needed)
    store(space.sets, first + _BARRED, barred)
