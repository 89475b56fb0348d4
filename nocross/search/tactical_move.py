"""The move of `tactics`: a random one of those that `sound_moves` leaves open at six plies.

It tries the moves in a random order and takes the first that is not seen to lose. That is far
cheaper than judging them all, and gives each sound move the same chance.
"""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.compact import FEW_REPLIES
from nocross.game.backdrop import clear_backdrop, extend_backdrop, new_backdrop
from nocross.game.bitboard import Board
from nocross.game.engine import MAX_POINTS, Position, Positions, legal_moves
from nocross.game.geometry import Geometry, empty, single
from nocross.game.sampling import RandomState, random_point
from nocross.search.guided.short_wins import (
    BLUNDER_PLIES,
    KILL_PLIES,
    UNSEEN,
    LeafView,
    is_blunder,
    plies_to_lose,
    plies_to_win,
    replies_to,
    view_of,
)
from nocross.support.jit import inline, kernel
from nocross.support.threads import run_in_slices


def tactical_moves(
    geo: Geometry,
    positions: Positions,
    rows: NDArray[np.int64],
    rngs: RandomState,
    threads: int = 1,
) -> NDArray[np.int64]:
    """Return a move for each of these rows' unfinished games. `rngs` has a state for each game."""
    moves = np.empty(len(rows), np.int64)
    run_in_slices(_choose, len(rows), threads, geo, positions, rows, rngs, moves)
    return moves


@kernel
def _choose(
    start: int,
    stop: int,
    geo: Geometry,
    positions: Positions,
    rows: NDArray[np.int64],
    rngs: RandomState,
    moves: NDArray[np.int64],
) -> None:
    backdrop = new_backdrop(geo)
    for index in range(start, stop):
        pos = positions[rows[index]]
        rng = rngs[rows[index]]
        legal = legal_moves(geo, pos)
        if pos.length == 0:
            moves[index] = random_point(geo, legal, rng)
            continue
        clear_backdrop(geo, pos, backdrop)
        extend_backdrop(geo, pos, backdrop)
        view = view_of(geo, pos, backdrop)
        wins = _quickest_wins(geo, pos, view, legal)
        if wins:
            moves[index] = random_point(geo, wins, rng)
        else:
            moves[index] = _safe_move(geo, pos, view, legal, rng)


@inline
def _quickest_wins(geo: Geometry, pos: Position, view: LeafView, legal: Board) -> Board:
    """Return the moves that are seen to win soonest, which may be none."""
    wins = empty(geo)
    fewest_plies = MAX_POINTS
    for move in legal:
        replies = len(replies_to(geo, pos, view, move))
        plies = UNSEEN
        if replies == 0:
            plies = KILL_PLIES
        elif replies <= FEW_REPLIES and fewest_plies > KILL_PLIES:
            plies = plies_to_win(geo, pos, view, move)
        if UNSEEN < plies < fewest_plies:
            wins = empty(geo)
            fewest_plies = plies
        if plies == fewest_plies:
            wins |= single(geo, move)
    return wins


@inline
def _safe_move(
    geo: Geometry, pos: Position, view: LeafView, untried: Board, rng: RandomState
) -> int:
    """Return a random move that is not seen to lose, or else one of those that lose last."""
    slowest_loss = -1
    most_plies = 0
    while untried:
        move = random_point(geo, untried, rng)
        untried &= ~single(geo, move)
        if is_blunder(geo, pos, view, move):
            plies = BLUNDER_PLIES
        else:
            plies = plies_to_lose(geo, pos, view, move)
        if plies == UNSEEN:
            return move
        if plies > most_plies:
            slowest_loss = move
            most_plies = plies
    return slowest_loss
