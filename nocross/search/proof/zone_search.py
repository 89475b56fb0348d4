"""Depth-first search of an enclosure, where a position is its pen and a set of free segments."""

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
    MARGIN,
    ProofTerms,
    before_losing_move,
    before_winning_move,
    both,
    set_terms,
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

# A move comes first that is short, leaves few replies and few segments, and has lately won.
_LENGTH_WEIGHT, _SEGMENTS_WEIGHT, _HISTORY_WEIGHT, _HISTORY_STEP = 0.35, 3.0, 2.0, 0.1
_LOGS = np.log(np.arange(MOST_SEGMENTS + 1).clip(1), dtype=np.float32)
_NODES_PER_NUMBER = 3  # what numbering a segment costs
_FREE, _NEEDED, _BARRED = range(3)
_MOVE = np.dtype([("key", "i8"), ("cost", "f4"), ("segment", "i4")])
_FRAME = np.dtype(
    [
        *((name, "f8") for name in ("energy", "other_energy", "least", "most")),
        *((name, "i8") for name in ("reach", "other_reach", "edge", "pen", "key", "segment")),
        *((name, "i8") for name in ("entered_at", "count")),
        ("moves", _MOVE, (MOST_POINTS,)),  # the first `count` are still to be tried
    ]
)


class ZoneSpace(NamedTuple):
    segments: Segments
    zones: Zones
    frames: NDArray[Any]
    sets: Table  # three for each frame
    history: NDArray[np.float32]  # for each segment and direction: from -1 to 1, if it lately won


def new_zone_space(rules: Rules, zones: int) -> ZoneSpace:
    return ZoneSpace(
        new_segments(rules),
        new_zones(zones),
        np.empty(MOST_POINTS + 1, _FRAME),
        new_sets(3 * (MOST_POINTS + 1), zeroed=False),
        np.zeros(2 * MOST_SEGMENTS, np.float32),
    )


@subroutine
def solve_enclosure(
    geo: Geometry, pos: Position, space: ZoneSpace, points: Board, sight: Boards, allowance: int
) -> tuple[int, int]:
    """The nodes spent, and plies to the end at most: positive if the mover wins, and 0 if unknown.

    `points` and `sight` are those of `enclosure`, within MOST_POINTS and MOST_SEGMENTS.
    """
    segments, frame = space.segments, space.frames[0]
    if segments.used[0] + count_unnumbered(geo, pos, segments, points, sight) > MOST_SEGMENTS:
        forget_numbers(pos, segments)
        forget_zones(space.zones)
    before, free = segments.used[0], numbered(geo, pos, segments, points, sight)
    store(space.sets, _FREE, free)
    frame.pen, frame.energy = engine.pen(pos), engine.mover_energy(pos)
    frame.key = key_of(frame.pen, free & load(segments.at_point, frame.pen))
    frame.other_energy = engine.refilled(pos, engine.waiting_energy(pos))
    frame.reach = engine.squared_reach(frame.energy)
    frame.other_reach = engine.squared_reach(frame.other_energy)
    level, nodes = 0, _NODES_PER_NUMBER * (segments.used[0] - before)
    last = nodes + allowance
    while True:
        space.frames[np.uint64(level)].entered_at, nodes = nodes, nodes + 1
        wins = _enter(pos, space, level)
        while wins or space.frames[np.uint64(level)].count == 0:
            if level == 0:
                return nodes, (FAR + frame.edge) * (1 if wins else -1)
            level, wins = level - 1, not wins
            _take_result(pos, space, level, wins, nodes)
        if nodes >= last:
            return nodes, 0
        _play_best(pos, space, level)
        level += 1


@inline
def _directed(segments: Segments, segment: int, start: int) -> np.uint64:
    return np.uint64(2 * segment + (other_end(segments, segment, start) < start))


@inline
def _enter(pos: Position, space: ZoneSpace, level: int) -> bool:
    """True if the mover is seen to win. Else the frame has the moves that are left to try."""
    frame, free = space.frames[np.uint64(level)], load(space.sets, 3 * level + _FREE)
    energy, other_energy, frame.count = frame.energy, frame.other_energy, 0
    zone = find_zone(space.zones, frame.key, frame.pen, free, True, energy, other_energy)
    wins = zone != UNKNOWN
    if not wins and level == 0:  # further down, the move's own look has ruled this out
        zone = find_zone(space.zones, frame.key, frame.pen, free, False, other_energy, energy)
    if zone != UNKNOWN:
        needed, barred = sets_of(space.zones, zone)
        _set_zone(space, level, needed, barred)
        set_terms(frame, terms_of(space.zones.facts[np.uint64(zone)]))
        return wins
    wins = _list_moves(pos, space, level) or _has_known_win(pos, space, level)
    if wins or frame.count == 0:
        _remember(space, level, wins, 1)
    return wins


@inline
def _list_moves(pos: Position, space: ZoneSpace, level: int) -> bool:
    """True if a move ends the game."""
    segments, frame = space.segments, space.frames[np.uint64(level)]
    free, at_pen = load(space.sets, 3 * level + _FREE), load(segments.at_point, frame.pen)
    affordable, count = load(segments.within, frame.reach), 0
    for move in free & at_pen & affordable:
        end, after = other_end(segments, move, frame.pen), free & ~_gone(space, level, move)
        at_end = load(segments.at_point, end)
        replies = len(after & at_end & load(segments.within, frame.other_reach))
        if replies == 0:
            terms = _stuck(segments, after & at_end)
            _set_win(pos, space, level, move, no_segments(segments), at_end & ~after, terms)
            return True
        entry, count = frame.moves[np.uint64(count)], count + 1
        entry.segment, entry.key = move, key_of(end, after & at_end)
        prefetch(bucket_of(space.zones, entry.key), 0)
        entry.cost = (
            _LOGS[np.uint64(replies)]
            + _SEGMENTS_WEIGHT * _LOGS[np.uint64(len(after))]
            + _LENGTH_WEIGHT * address_of(segments.lengths)[move]
            - _HISTORY_WEIGHT * space.history[_directed(segments, move, frame.pen)]
        )
    _set_zone(space, level, no_segments(segments), at_pen & ~free)
    set_terms(frame, _stuck(segments, free & at_pen & ~affordable))
    frame.count = count
    return False


@inline
def _stuck(segments: Segments, too_long: Board) -> ProofTerms:
    shortest = math.inf
    for segment in too_long:
        shortest = min(shortest, address_of(segments.lengths)[segment])
    return 0.0, shortest - MARGIN, -FAR


@inline
def _has_known_win(pos: Position, space: ZoneSpace, level: int) -> bool:
    segments, zones, frame = space.segments, space.zones, space.frames[np.uint64(level)]
    free = load(space.sets, 3 * level + _FREE) & ~load(segments.at_point, frame.pen)
    for index in range(frame.count):
        entry = frame.moves[index]
        move, after = entry.segment, free & ~load(segments.clashing, entry.segment)
        end = other_end(segments, move, frame.pen)
        energy = engine.refilled(pos, frame.energy - address_of(segments.lengths)[move])
        zone = find_zone(zones, entry.key, end, after, False, energy, frame.other_energy)
        if zone != UNKNOWN:
            needed, barred = sets_of(zones, zone)
            _set_win(pos, space, level, move, needed, barred, terms_of(zones.facts[zone]))
            return True
        entry.cost -= bucket_of(zones, entry.key).promise
    return False


@inline
def _play_best(pos: Position, space: ZoneSpace, level: int) -> None:
    segments, frame, best = space.segments, space.frames[np.uint64(level)], 0
    for index in range(1, frame.count):
        best = either(frame.moves[index].cost < frame.moves[np.uint64(best)].cost, index, best)
    entry, below = frame.moves[np.uint64(best)], space.frames[np.uint64(level + 1)]
    move = frame.segment = entry.segment
    below.pen, below.key = other_end(segments, move, frame.pen), entry.key
    below.energy, below.reach = frame.other_energy, frame.other_reach
    below.other_energy = engine.refilled(pos, frame.energy - address_of(segments.lengths)[move])
    below.other_reach = engine.squared_reach(below.other_energy)
    free = load(space.sets, 3 * level + _FREE) & ~_gone(space, level, move)
    store(space.sets, 3 * (level + 1) + _FREE, free)
    frame.count -= 1
    frame.moves[np.uint64(best)] = frame.moves[np.uint64(frame.count)]


@inline
def _take_result(pos: Position, space: ZoneSpace, level: int, wins: bool, nodes: int) -> None:
    """Of the move that the level last played."""
    frame, terms = space.frames[np.uint64(level)], terms_of(space.frames[np.uint64(level + 1)])
    move, (needed, barred) = frame.segment, _zone_at(space, level + 1)
    directed = _directed(space.segments, move, frame.pen)
    space.history[directed] += _HISTORY_STEP * (2 * wins - 1 - space.history[directed])
    if wins:
        _set_win(pos, space, level, move, needed, barred, terms)
    else:
        all_needed, all_barred = _zone_at(space, level)
        _set_zone(
            space, level, all_needed | needed, all_barred | barred & ~_gone(space, level, move)
        )
        lost = before_losing_move(pos, address_of(space.segments.lengths)[move], terms)
        set_terms(frame, both(terms_of(frame), lost))
    if wins or frame.count == 0:
        _remember(space, level, wins, nodes - frame.entered_at)


@inline
def _gone(space: ZoneSpace, level: int, move: int) -> Board:
    """What a move takes away need not be barred before it."""
    clashing: Board = load(space.segments.clashing, move)
    at_pen: Board = load(space.segments.at_point, space.frames[np.uint64(level)].pen)
    return clashing | at_pen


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
    """From the zone and the terms on which the position after the move is lost."""
    segments, frame = space.segments, space.frames[np.uint64(level)]
    _set_zone(
        space, level, needed | load(segments.alone, move), barred & ~_gone(space, level, move)
    )
    set_terms(frame, before_winning_move(pos, address_of(segments.lengths)[move], terms))


@inline
def _zone_at(space: ZoneSpace, level: int) -> tuple[Board, Board]:
    return load(space.sets, 3 * level + _NEEDED), load(space.sets, 3 * level + _BARRED)


@inline
def _set_zone(space: ZoneSpace, level: int, needed: Board, barred: Board) -> None:
    store(space.sets, 3 * level + _NEEDED, needed)
    store(space.sets, 3 * level + _BARRED, barred)


@inline
def _remember(space: ZoneSpace, level: int, wins: bool, nodes: int) -> None:
    """A segment that has no number yet might be one more move for the loser."""
    frame, (needed, barred) = space.frames[np.uint64(level)], _zone_at(space, level)
    barred |= load(space.segments.spare, 0)
    add_zone(space.zones, frame, wins, (needed, barred), nodes)
