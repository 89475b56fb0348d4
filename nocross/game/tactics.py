"""Compiled one-move tactics, shared by the rewards and by every search."""

from nocross.game.bitboard import Board
from nocross.game.engine import (
    Position,
    legal_moves,
    pen,
    pop,
    push,
    refilled,
    squared_reach,
    waiting_energy,
)
from nocross.game.geometry import Geometry, axes, empty, single, unit_steps, unit_steps_cut
from nocross.support.jit import inline


@inline
def _possible_dead_ends(geo: Geometry, pos: Position) -> Board:
    """The points from which no unit step is sure to be legal once the pen has moved there."""
    right, up = unit_steps(geo)
    for index in range(1, pos.length):
        cut_right, cut_up = unit_steps_cut(geo, pos.path[index - 1].point, pos.path[index].point)
        right &= ~cut_right
        up &= ~cut_up
    left, down = right << 1, up << int(pos.n)
    one_step = right | left | up | down
    two_steps = (right & left) | (up & down) | ((right | left) & (up | down))
    # The move itself blocks one step at most, and only if it runs along a row or a column.
    return ~one_step | (~two_steps & axes(geo, pen(pos)))


@inline
def killing_moves(geo: Geometry, pos: Position, moves: Board) -> Board:
    """Those of the legal `moves` that leave the opponent without a move."""
    kills = empty(geo)
    if pos.length == 0:
        return kills
    if squared_reach(refilled(pos, waiting_energy(pos))) >= 1:
        moves &= _possible_dead_ends(geo, pos)
    for move in moves:
        push(pos, move)
        if not legal_moves(geo, pos):
            kills |= single(geo, move)
        pop(pos)
    return kills
