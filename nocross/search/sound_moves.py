"""The moves that short, exact tactics leave to choose from, as labels for a policy to learn."""

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.compact import PLANES, TIGHT, survey_moves
from nocross.game.backdrop import clear_backdrop, extend_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.search.guided.short_wins import plies_to_lose, plies_to_win, view_of
from nocross.support.jit import kernel
from nocross.support.llvm import address_of

_OPEN = 0  # a move's merit, between the losses' and the wins'


def sound_moves(rules: Rules, positions: Positions, plies: int) -> NDArray[np.bool_]:
    """[positions, n*n]: the quickest wins, else those not seen to lose, else the slowest losses.

    Whatever it sees within `plies` is proven. Beyond two plies it follows only forcing moves.
    """
    sound = np.zeros((len(positions), rules.points), np.bool_)
    _mark(geometry(rules.n), positions, plies, np.empty(rules.points * PLANES, np.float32), sound)
    return sound


@kernel
def _mark(
    geo: Geometry,
    positions: Positions,
    plies: int,
    cells: NDArray[np.float32],
    sound: NDArray[np.bool_],
) -> None:
    backdrop, merits = new_backdrop(geo), scratch(0, MAX_POINTS)
    for row in range(len(positions)):
        pos = positions[row]
        clear_backdrop(geo, pos, backdrop)
        extend_backdrop(geo, pos, backdrop)
        legal, kills, blunders, cramping = survey_moves(geo, pos, backdrop, address_of(cells))
        view, best = view_of(geo, pos, backdrop), -MAX_POINTS
        for move in legal:
            merits[move] = MAX_POINTS if move in kills else _OPEN
            if move in blunders:
                merits[move] = 2 - MAX_POINTS
            elif plies > 2 and not kills and move in cramping:
                won = plies_to_win(geo, pos, view, move)
                merits[move] = MAX_POINTS - won if 0 < won <= plies else _OPEN
            best = max(best, merits[move])
        if plies > 3 and best == _OPEN and pos.length > 0:
            best = -MAX_POINTS
            for move in legal & ~blunders:
                # A forcing line begins with a tight reply, and the survey has counted those.
                is_risky = cells[move * PLANES + TIGHT] > 0
                lost = plies_to_lose(geo, pos, view, move) if is_risky else 0
                merits[move] = lost - MAX_POINTS if 0 < lost <= plies else _OPEN
                best = max(best, merits[move])
        for move in legal:
            sound[row, move] = merits[move] == best
