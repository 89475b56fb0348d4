"""The compiled step behind every environment."""

import struct
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.flat import write_flat_from
from nocross.encoding.observation import Observations
from nocross.encoding.rewards import ILLEGAL, MISSED_KILL, TERMS, RewardTerms, add_terms
from nocross.encoding.segment_plane import extend_segment_plane
from nocross.game.bitboard import Board, capacity, prefetch, unpack, word
from nocross.game.engine import Position, Positions, legal_moves, mover, push
from nocross.game.geometry import Geometry, empty
from nocross.game.sampling import RandomState, random_below
from nocross.game.tactics import killing_moves
from nocross.search.lookahead import lookahead_move
from nocross.support.jit import inline, kernel

# Commands that stand in place of an action.
RESTART = -1  # begin a new episode on the empty board
ADOPT = -2  # begin a new episode on the position as it stands
OBSERVE = -3  # only write the observation and the mask
SKIP = -4  # leave the row and its outputs alone

NOBODY = -1  # as a winner, the game runs; as a seat, the caller plays both
RANDOM_SEAT = 2
EXTERNAL = -1  # as an opponent's depth: the caller supplies that opponent's moves

_PREFETCHED_BYTES = 512  # a position with a path of average length

EPISODE = np.dtype(
    [
        ("reward", "f8"),
        ("terms", "f8", (len(TERMS),)),
        ("winner", "i8"),
        ("to_move", "i8"),
        ("seat", "i8"),
        ("wanted_seat", "i8"),
        ("steps", "i8"),  # the caller's actions since the episode began
        ("drawn", "i8"),  # the vertices that the kept segment plane shows
        ("can_kill", "i8"),  # whether the mover can, where a reward depends on it
        ("rng", "u8", (1,)),
        ("legal", "i8", (12,)),
    ],
    align=True,
)
OUTCOME = struct.Struct(f"d{len(TERMS)}dqq")  # the first four fields, for reading them quickly
Episodes = NDArray[Any]


class Episode(Protocol):
    """One EPISODE record."""

    reward: float
    terms: RewardTerms
    winner: int
    to_move: int
    seat: int
    wanted_seat: int
    steps: int
    drawn: int
    can_kill: bool
    rng: RandomState
    legal: NDArray[np.int64]


@inline
def _play(
    geo: Geometry, pos: Position, episode: Episode, action: int, weights: RewardTerms
) -> Board:
    player = mover(pos)
    push(pos, action)
    replies = legal_moves(geo, pos)
    sign, could_kill = -1 if episode.seat == 1 - player else 1, episode.can_kill != 0
    episode.can_kill = add_terms(geo, pos, replies, weights, sign, could_kill, episode.terms)
    if not replies:
        episode.winner = player
    return replies


@inline
def _clear_terms(episode: Episode) -> None:
    for term in range(len(episode.terms)):
        episode.terms[term] = 0.0


@inline
def _apply(
    geo: Geometry, pos: Position, episode: Episode, action: int, weights: RewardTerms
) -> Board:
    """Carry out an action or a command, and return the moves that are open afterwards."""
    if action >= 0:
        if episode.winner != NOBODY or episode.seat != 1 - mover(pos):
            _clear_terms(episode)  # an opponent's reply adds to the step that it answers
            episode.steps += 1
        if episode.winner != NOBODY:
            return empty(geo)
        if episode.legal[action >> 6] >> (action & 63) & 1:
            return _play(geo, pos, episode, action, weights)
        episode.terms[ILLEGAL], episode.winner = weights[ILLEGAL], 1 - mover(pos)
    elif action != OBSERVE:
        if action == RESTART:
            pos.length = 0
        episode.winner, episode.seat, episode.steps = NOBODY, episode.wanted_seat, 0
        if episode.seat == RANDOM_SEAT:
            episode.seat = random_below(episode.rng, 2)
    moves = legal_moves(geo, pos) if episode.winner == NOBODY else empty(geo)
    episode.can_kill = weights[MISSED_KILL] != 0 and bool(killing_moves(geo, pos, moves))
    return moves


@inline
def _prefetch_after(positions: Positions, row: int, stop: int) -> None:
    """Positions lie pages apart, where the processor does not guess at what comes next."""
    for offset in range(0, _PREFETCHED_BYTES, 64):
        prefetch(positions[min(row + 1, stop - 1)], offset)


@kernel
def step_rows(
    start: int,
    stop: int,
    geo: Geometry,
    positions: Positions,
    episodes: Episodes,
    segment_sums: NDArray[np.float64],
    segments: NDArray[np.float32],
    row_weights: NDArray[np.float64],
    opponent_plies: NDArray[np.int64] | None,
    actions: NDArray[np.int64],
    masks: NDArray[np.int8],
    flat_out: Observations | None,
) -> None:
    """Step rows `start` to `stop`. Numba compiles nothing for an argument that is None.

    `row_weights` are the terms' against an opponent, and then with both seats.
    Only `flat` is written here, since it builds on the segment plane of the step before.
    """
    for row in range(start, stop):
        pos, episode, action = positions[row], episodes[row], actions[row]
        if action == SKIP:
            continue
        _prefetch_after(positions, row, stop)
        weights = row_weights[int(episode.wanted_seat == NOBODY)]
        episode.drawn = pos.length if action >= 0 else 0
        moves = _apply(geo, pos, episode, action, weights)
        if opponent_plies is not None:
            plies = opponent_plies[row]
            while plies != EXTERNAL and episode.winner == NOBODY and episode.seat == 1 - mover(pos):
                reply = lookahead_move(geo, pos, plies, episode.rng)
                moves = _play(geo, pos, episode, reply, weights)
        if action < 0:
            _clear_terms(episode)
        episode.reward, episode.to_move = 0.0, mover(pos)
        for term in episode.terms:
            episode.reward += term
        for index in range(capacity(geo) >> 6):
            episode.legal[index] = word(moves, index)
        unpack(moves, masks[row])
    # A pass of its own: the observations would push the geometry table out of the cache.
    if flat_out is not None:
        for row in range(start, stop):
            if actions[row] == SKIP:
                continue
            pos = positions[row]
            _prefetch_after(positions, row, stop)
            extend_segment_plane(pos, episodes[row].drawn, segment_sums[row], segments[row])
            write_flat_from(pos, segments[row], flat_out[row])
