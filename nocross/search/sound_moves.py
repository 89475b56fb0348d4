"""The moves that short, exact tactics leave to choose from, as labels for a policy to learn.

Each legal move gets a merit. A win's is high, and the higher the quicker it is. A loss's is low,
and the lower the quicker it is. Open moves lie between. The sound moves have the highest merit.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.compact import PLANES, TIGHT, survey_moves
from nocross.game.backdrop import clear_backdrop, extend_backdrop, new_backdrop
from nocross.game.bitboard import Board, scratch
from nocross.game.engine import MAX_POINTS, Position, Positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.search.guided.short_wins import (
    BLUNDER_PLIES,
    UNSEEN,
    LeafView,
    plies_to_lose,
    plies_to_win,
    view_of,
)
from nocross.support.jit import inline, kernel
from nocross.support.llvm import address_of

_HIGHEST = MAX_POINTS  # a kill's merit, from which a slower win's plies are taken off
_OPEN = 0
_LOWEST = -MAX_POINTS  # to which a loss's plies are added
_SHORTEST_FORCED_WIN = 3  # plies, beyond a kill
_SHORTEST_FORCED_LOSS = 4  # and beyond a blunder


def sound_moves(rules: Rules, positions: Positions, plies: int) -> NDArray[np.bool_]:
    """Mark the quickest wins, else the moves not seen to lose, else the slowest losses.

    Args:
        rules: The rules of all the positions.
        positions: The positions. A finished game has no sound move.
        plies: How far to look. Whatever it sees is proven, but beyond two plies it follows only
            forcing moves.

    Returns:
        A mask of shape [positions, n*n].
    """
    sound = np.zeros((len(positions), rules.points), np.bool_)
    cells = np.empty(rules.points * PLANES, np.float32)
    _mark(geometry(rules.n), positions, plies, cells, sound)
    return sound


@kernel
def _mark(
    geo: Geometry,
    positions: Positions,
    plies: int,
    cells: NDArray[np.float32],
    sound: NDArray[np.bool_],
) -> None:
    backdrop = new_backdrop(geo)
    merits = scratch(0, MAX_POINTS)
    for row in range(len(positions)):
        pos = positions[row]
        clear_backdrop(geo, pos, backdrop)
        extend_backdrop(geo, pos, backdrop)
        legal, kills, blunders, cramping = survey_moves(geo, pos, backdrop, address_of(cells))
        view = view_of(geo, pos, backdrop)

        seeks_wins = plies >= _SHORTEST_FORCED_WIN and not bool(kills)
        best = _LOWEST
        for move in legal:
            merits[move] = _HIGHEST if move in kills else _OPEN
            if move in blunders:
                merits[move] = _LOWEST + BLUNDER_PLIES
            elif seeks_wins and move in cramping:
                won_in = plies_to_win(geo, pos, view, move)
                merits[move] = _HIGHEST - won_in if UNSEEN < won_in <= plies else _OPEN
            best = max(best, merits[move])

        if plies >= _SHORTEST_FORCED_LOSS and best == _OPEN and pos.length > 0:
            best = _find_losses(geo, pos, view, legal & ~blunders, plies, cells, merits)
        for move in legal:
            sound[row, move] = merits[move] == best


@inline
def _find_losses(
    geo: Geometry,
    pos: Position,
    view: LeafView,
    moves: Board,
    plies: int,
    cells: NDArray[np.float32],
    merits: Any,
) -> int:
    """Lower the merits of the open moves that lose by force, and return the best one left."""
    best = _LOWEST
    for move in moves:
        # A forcing line begins with a tight reply, and the survey has counted those.
        is_risky = cells[move * PLANES + TIGHT] > 0
        lost_in = plies_to_lose(geo, pos, view, move) if is_risky else UNSEEN
        merits[move] = _LOWEST + lost_in if UNSEEN < lost_in <= plies else _OPEN
        best = max(best, merits[move])
    return best
