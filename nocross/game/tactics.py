"""Compiled one-move tactics, shared by the rewards and by every search."""

from nocross.game.bitboard import Board
from nocross.game.engine import (
    Position,
    legal_moves,
    pen,
    pop,
    push,
    refilled_waiting_energy,
    squared_reach,
)
from nocross.game.geometry import Geometry, axes, empty, single, unit_steps, unit_steps_cut
from nocross.support.jit import inline


@inline
def killing_moves(geo: Geometry, pos: Position, moves: Board) -> Board:
    """Return those of the legal `moves` that leave the opponent without a move.

    A move to a point with a free unit step cannot kill, so only the few other moves are played.
    """
    kills = empty(geo)
    if pos.length == 0:
        return kills
    can_afford_unit_step = squared_reach(refilled_waiting_energy(pos)) >= 1
    if can_afford_unit_step:
        moves &= _possible_dead_ends(geo, pos)
    for move in moves:
        push(pos, move)
        if not legal_moves(geo, pos):
            kills |= single(geo, move)
        pop(pos)
    return kills


@inline
def _possible_dead_ends(geo: Geometry, pos: Position) -> Board:
    """Return the points from which no unit step is sure to be legal once the pen is there."""
    # Each of `right`, `up`, `left` and `down` holds the points from which that step is free.
    right, up = unit_steps(geo)
    for index in range(1, pos.length):
        cut_right, cut_up = unit_steps_cut(geo, pos.path[index - 1].point, pos.path[index].point)
        right &= ~cut_right
        up &= ~cut_up
    left = right << 1
    down = up << int(pos.n)
    has_one_step = right | left | up | down
    has_two_steps = (right & left) | (up & down) | ((right | left) & (up | down))
    # The move itself blocks one step at most, and only if it runs along a row or a column.
    return ~has_one_step | (~has_two_steps & axes(geo, pen(pos)))
