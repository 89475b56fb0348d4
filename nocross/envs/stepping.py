"""The compiled step behind every environment.

A batch has a row for each env: a Position, and an Episode with all else that the env must know.
`step_rows` takes an action or a command for each row. It plays the move, adds up the reward's
terms, lets a shallow lookahead opponent reply, and writes the new legal moves.
"""

import struct
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.flat import extend_segment_plane, write_flat_from
from nocross.encoding.observation import Masks, Observations
from nocross.encoding.rewards import ILLEGAL, MISSED_KILL, TERMS, RewardTerms, add_terms
from nocross.game.bitboard import WORD_BITS, Board, prefetch, unpack, word, word_count
from nocross.game.engine import Position, Positions, legal_moves, mover, push
from nocross.game.geometry import Geometry, empty
from nocross.game.sampling import RandomState, random_below
from nocross.game.tactics import killing_moves
from nocross.search.lookahead import lookahead_move
from nocross.support.jit import inline, kernel

# Commands that stand in place of an action. They are negative, and no action is.
RESTART = -1  # begin a new episode on the empty board
ADOPT = -2  # begin a new episode on the position as it stands
OBSERVE = -3  # only write the observation and the mask
SKIP = -4  # leave the row and its outputs alone

NOBODY = -1  # as a winner, the game runs; as a seat, the caller plays both
RANDOM_SEAT = 2  # as a wanted seat, each episode draws one
EXTERNAL = -1  # as an opponent's depth: the caller supplies that opponent's moves

# The two sets of weights share one array, since a single env feels each argument of the kernel.
WITH_OPPONENT = 0
BOTH_SEATS = 1

_LEGAL_WORDS = 12  # those of the widest Board of points
_PREFETCHED_BYTES = 512  # a position with a path of average length
_CACHE_LINE_BYTES = 64


class Episode(Protocol):
    """One EPISODE record: all that an env knows of its game besides the position.

    Attributes:
        reward: What the last step paid, which is the sum of `terms`.
        terms: The value of each of the reward's TERMS in the last step.
        winner: The player who has won, on the board or by a forfeit, or else NOBODY.
        to_move: The player who acts next.
        seat: The player whom the caller plays in this episode, or NOBODY if it plays both.
        wanted_seat: The `seat` of the next episode, or RANDOM_SEAT.
        steps: The caller's actions since the episode began.
        drawn: The number of vertices that the kept segment plane showed before the last step.
        can_kill: Whether the player to move has a kill. It is 0 where no reward depends on that.
        rng: The random state for seats, starts and the baseline opponents.
        legal: The legal moves, as the words of a Board. A finished game has none.
    """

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


EPISODE = np.dtype(
    [
        ("reward", "f8"),
        ("terms", "f8", (len(TERMS),)),
        ("winner", "i8"),
        ("to_move", "i8"),
        ("seat", "i8"),
        ("wanted_seat", "i8"),
        ("steps", "i8"),
        ("drawn", "i8"),
        ("can_kill", "i8"),
        ("rng", "u8", (1,)),
        ("legal", "i8", (_LEGAL_WORDS,)),
    ],
    align=True,
)
Episodes = NDArray[Any]  # an array of EPISODE records

# The first four fields: the reward, its terms, the winner and the player to move. A single env
# reads them straight from a record's bytes, which is much faster than through NumPy.
OUTCOME = struct.Struct(f"d {len(TERMS)}d q q")


@kernel
def step_rows(
    start: int,
    stop: int,
    geo: Geometry,
    positions: Positions,
    episodes: Episodes,
    segment_sums: NDArray[np.float64],
    segments: NDArray[np.float32],
    weight_table: NDArray[np.float64],
    opponent_plies: NDArray[np.int64] | None,
    actions: NDArray[np.int64],
    masks: NDArray[np.int8],
    flat_out: Observations | None,
) -> None:
    """Step some rows of a batch. Numba compiles no code for an argument that is None.

    Args:
        start: The first row.
        stop: The row after the last.
        geo: The geometry table.
        positions: Each row's position.
        episodes: Each row's Episode.
        segment_sums: Each row's segment plane before it is capped, kept from step to step.
        segments: Each row's segment plane as `flat` shows it, kept likewise.
        weight_table: The reward's weights, at the indices WITH_OPPONENT and BOTH_SEATS.
        opponent_plies: Each row's depth of lookahead or EXTERNAL, or None if all are EXTERNAL.
        actions: Each row's point or command.
        masks: Where each row's legal points are written.
        flat_out: Where each row's `flat` observation is written, or None. Only that encoding is
            written here, since it builds on the segment plane of the step before.
    """
    for row in range(start, stop):
        action = actions[row]
        if action == SKIP:
            continue
        pos = positions[row]
        episode = episodes[row]
        _prefetch_after(positions, row, stop)
        is_command = action < 0
        weights = weight_table[BOTH_SEATS if episode.wanted_seat == NOBODY else WITH_OPPONENT]
        episode.drawn = 0 if is_command else pos.length
        moves = _apply(geo, pos, episode, action, weights)
        if opponent_plies is not None:
            plies = opponent_plies[row]
            while plies != EXTERNAL and _awaits_opponent(pos, episode):
                reply = lookahead_move(geo, pos, plies, episode.rng)
                moves = _play(geo, pos, episode, reply, weights)
        if is_command:  # a reset pays nothing, even where the opponent opens the game
            _clear_terms(episode)
        _write_outcome(geo, pos, episode, moves)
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


@inline
def _apply(
    geo: Geometry, pos: Position, episode: Episode, action: int, weights: RewardTerms
) -> Board:
    """Carry out an action or a command, and return the moves that are open afterwards."""
    if action >= 0:
        if not _awaits_opponent(pos, episode):  # a reply adds to the step that it answers
            _clear_terms(episode)
            episode.steps += 1
        if episode.winner != NOBODY:
            return empty(geo)
        if _is_legal(episode, action):
            return _play(geo, pos, episode, action, weights)
        episode.terms[ILLEGAL] = weights[ILLEGAL]
        episode.winner = 1 - mover(pos)
    elif action != OBSERVE:
        if action == RESTART:
            pos.length = 0
        _begin(episode)
    moves = legal_moves(geo, pos) if episode.winner == NOBODY else empty(geo)
    episode.can_kill = weights[MISSED_KILL] != 0 and bool(killing_moves(geo, pos, moves))
    return moves


@inline
def _begin(episode: Episode) -> None:
    episode.winner = NOBODY
    episode.steps = 0
    episode.seat = episode.wanted_seat
    if episode.seat == RANDOM_SEAT:
        episode.seat = random_below(episode.rng, 2)


@inline
def _play(
    geo: Geometry, pos: Position, episode: Episode, action: int, weights: RewardTerms
) -> Board:
    """Play a legal move of either player, add what it pays the caller, and return the replies."""
    player = mover(pos)
    push(pos, action)
    replies = legal_moves(geo, pos)
    is_opponent = episode.seat == 1 - player
    sign = -1 if is_opponent else 1
    could_kill = episode.can_kill != 0
    episode.can_kill = add_terms(geo, pos, replies, weights, sign, could_kill, episode.terms)
    if not replies:
        episode.winner = player
    return replies


@inline
def _awaits_opponent(pos: Position, episode: Episode) -> bool:
    return episode.winner == NOBODY and episode.seat == 1 - mover(pos)


@inline
def _is_legal(episode: Episode, action: int) -> bool:
    """Look an action up among the legal moves that the step before has stored."""
    bits = episode.legal[action // WORD_BITS]
    return bool((bits >> (action % WORD_BITS)) & 1)


@inline
def _clear_terms(episode: Episode) -> None:
    for term in range(len(episode.terms)):
        episode.terms[term] = 0.0


@inline
def _write_outcome(geo: Geometry, pos: Position, episode: Episode, moves: Board) -> None:
    """Store the step's reward, the player to move and their legal `moves`."""
    episode.reward = 0.0
    for value in episode.terms:
        episode.reward += value
    episode.to_move = mover(pos)
    for index in range(word_count(geo)):
        episode.legal[index] = word(moves, index)


@inline
def _prefetch_after(positions: Positions, row: int, stop: int) -> None:
    """Fetch the next row's position. They lie pages apart, so the processor would not guess it."""
    for offset in range(0, _PREFETCHED_BYTES, _CACHE_LINE_BYTES):
        prefetch(positions[min(row + 1, stop - 1)], offset)


@kernel
def move_to_nearest(masks: Masks, places: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
    """Replace each illegal action by the lowest of the closest legal ones, if there is any.

    This is `on_illegal="nearest"`. `places` has two coordinates for each action.
    """
    for row in range(len(actions)):
        wanted = actions[row]
        is_command = wanted < 0
        if is_command or masks[row, wanted]:
            continue
        least = np.inf
        for action in range(len(places)):
            if masks[row, action]:
                dx = places[action, 0] - places[wanted, 0]
                dy = places[action, 1] - places[wanted, 1]
                squared_distance = dx * dx + dy * dy
                if squared_distance < least:
                    least = squared_distance
                    actions[row] = action
