"""Wins in three and five plies by moves that leave few replies, found without the network.

A move wins in three if the mover has a kill after every reply. It wins in five if after every reply
there is a kill or a win in three. Only narrow moves, which leave few replies, are tried as that
second move. So whatever is found here is proven, but some wins are missed.
"""

from typing import Any, NamedTuple

from nocross.game import engine
from nocross.game.backdrop import Backdrop, hidden_from
from nocross.game.bitboard import Board, Boards, only_if, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, disc, empty, single
from nocross.support.jit import in_callers_frame, inline, subroutine

NARROW_REPLIES = 6  # the most that the winner's second move may leave, in a win in five

# The plies from a move to the end of the game, the move included.
UNSEEN = 0  # no end is in sight
KILL_PLIES = 1
BLUNDER_PLIES = 2
_WIN_IN_THREE = 3
_WIN_IN_FIVE = 5


class LeafView(NamedTuple):
    """What a leaf's line hides from each point, worked out when it is first asked for."""

    backdrop: Backdrop  # what the earlier part of that line hides
    length: int  # of the leaf's line, which the tactics go on from
    shadows: Boards  # by the point: what the line hides from it
    is_known: Any  # by the point: 1 once its shadow is worked out


@in_callers_frame
def view_of(geo: Geometry, pos: Position, backdrop: Backdrop) -> LeafView:
    """Return a view of this position, which lasts until the caller returns."""
    is_known = scratch(0, MAX_POINTS)
    for point in range(pos.n * pos.n):
        is_known[point] = 0
    return LeafView(backdrop, int(pos.length), scratch(empty(geo), MAX_POINTS), is_known)


@inline
def replies_to(geo: Geometry, pos: Position, view: LeafView, move: int) -> Board:
    """Return the opponent's moves after this one."""
    return _moves_after(geo, pos, view, move, _next_reach(pos))


@inline
def is_blunder(geo: Geometry, pos: Position, view: LeafView, move: int) -> bool:
    """Return whether a reply to the move ends the game."""
    replies = replies_to(geo, pos, view, move)
    engine.push(pos, move)
    has_kill, _ = _narrow_moves(geo, pos, view, replies)
    engine.pop(pos)
    return has_kill


@subroutine
def plies_to_win(geo: Geometry, pos: Position, view: LeafView, move: int) -> int:
    """Return 3 or 5 if a move that is no kill is seen to win within so many plies, or UNSEEN."""
    replies = replies_to(geo, pos, view, move)
    engine.push(pos, move)
    reach = _next_reach(pos)
    plies = _WIN_IN_THREE
    for reply in replies:
        answers = _moves_after(geo, pos, view, reply, reach)
        engine.push(pos, reply)
        has_kill, narrow = _narrow_moves(geo, pos, view, answers)
        if not has_kill:
            plies = UNSEEN
            for answer in narrow:
                if _wins_in_three(geo, pos, view, answer):
                    plies = _WIN_IN_FIVE
                    break
        engine.pop(pos)
        if plies == UNSEEN:
            break
    engine.pop(pos)
    return plies


@inline
def plies_to_lose(geo: Geometry, pos: Position, view: LeafView, move: int) -> int:
    """Return 4 or 6 if a move that is no blunder is seen to lose in so many plies, or UNSEEN."""
    replies = replies_to(geo, pos, view, move)
    engine.push(pos, move)
    _, narrow = _narrow_moves(geo, pos, view, replies)
    plies = UNSEEN
    for reply in narrow:
        reply_wins_in = plies_to_win(geo, pos, view, reply)
        if reply_wins_in != UNSEEN:
            plies = reply_wins_in + 1
        if reply_wins_in == _WIN_IN_THREE:
            break
    engine.pop(pos)
    return plies


@inline
def _wins_in_three(geo: Geometry, pos: Position, view: LeafView, move: int) -> bool:
    """Return whether the mover has a kill after every reply to this move."""
    replies = replies_to(geo, pos, view, move)
    engine.push(pos, move)
    reach = _next_reach(pos)
    has_kill = True
    for reply in replies:
        answers = _moves_after(geo, pos, view, reply, reach)
        engine.push(pos, reply)
        has_kill, _ = _narrow_moves(geo, pos, view, answers)
        engine.pop(pos)
        if not has_kill:
            break
    engine.pop(pos)
    return has_kill


@subroutine
def _narrow_moves(geo: Geometry, pos: Position, view: LeafView, moves: Board) -> tuple[bool, Board]:
    """Return whether one of the moves is a kill, and if not, those that leave few replies."""
    reach = _next_reach(pos)
    narrow = empty(geo)
    replies = MAX_POINTS
    for move in moves:
        replies = len(_moves_after(geo, pos, view, move, reach))
        if replies == 0:
            break
        narrow |= only_if(replies <= NARROW_REPLIES, single(geo, move))
    return replies == 0, narrow


@inline
def _next_reach(pos: Position) -> int:
    """Return the squared length that the waiting player can afford at their next turn."""
    return engine.squared_reach(engine.refilled(pos, engine.waiting_energy(pos)))


@inline
def _moves_after(geo: Geometry, pos: Position, view: LeafView, move: int, reach: int) -> Board:
    """Return the moves within `reach` that follow a move, without playing it."""
    if not view.is_known[move]:
        # The shadow is kept for other lines, so it must be of the leaf's line alone.
        length = pos.length
        pos.length = view.length
        view.shadows[move] = hidden_from(geo, pos, view.backdrop, move)
        view.is_known[move] = 1
        pos.length = length
    hidden = view.shadows[move] | engine.doubling_back(geo, move, engine.pen(pos))
    hidden |= engine.segments_shadow(geo, pos, move, view.length - 1, pos.length - 1)
    return disc(geo, move, reach) & ~hidden
