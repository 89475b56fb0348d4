"""Wins in three and five plies by moves that leave few replies, found without the network."""

from typing import Any, NamedTuple

from nocross.game import engine
from nocross.game.backdrop import Backdrop, hidden_from
from nocross.game.bitboard import Board, Boards, only_if, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, disc, empty, single
from nocross.support.jit import in_callers_frame, inline, subroutine

NARROW_REPLIES = 6  # the most that the winner's second move may leave, in a win in five


class LeafView(NamedTuple):
    """What a leaf's line hides from each point, worked out when it is first asked for."""

    backdrop: Backdrop
    length: int
    shadows: Boards
    is_known: Any


@in_callers_frame
def view_of(geo: Geometry, pos: Position, backdrop: Backdrop) -> LeafView:
    is_known = scratch(0, MAX_POINTS)
    for point in range(pos.n * pos.n):
        is_known[point] = 0
    return LeafView(backdrop, int(pos.length), scratch(empty(geo), MAX_POINTS), is_known)


@inline
def _next_reach(pos: Position) -> int:
    return engine.squared_reach(engine.refilled(pos, engine.waiting_energy(pos)))


@inline
def _moves_after(geo: Geometry, pos: Position, view: LeafView, move: int, reach: int) -> Board:
    if not view.is_known[move]:
        length, pos.length = pos.length, view.length
        view.shadows[move], view.is_known[move] = hidden_from(geo, pos, view.backdrop, move), 1
        pos.length = length
    hidden = view.shadows[move] | engine.doubling_back(geo, move, engine.pen(pos))
    hidden |= engine.segments_shadow(geo, pos, move, view.length - 1, pos.length - 1)
    return disc(geo, move, reach) & ~hidden


@subroutine
def _narrow_moves(geo: Geometry, pos: Position, view: LeafView, moves: Board) -> tuple[bool, Board]:
    """Whether one of the moves is a kill, and if not, those that leave few replies."""
    narrow, reach, replies = empty(geo), _next_reach(pos), MAX_POINTS
    for move in moves:
        replies = len(_moves_after(geo, pos, view, move, reach))
        if replies == 0:
            break
        narrow |= only_if(replies <= NARROW_REPLIES, single(geo, move))
    return replies == 0, narrow


@inline
def _wins_in_three(geo: Geometry, pos: Position, view: LeafView, move: int) -> bool:
    replies, wins = _moves_after(geo, pos, view, move, _next_reach(pos)), True
    engine.push(pos, move)
    reach = _next_reach(pos)
    for reply in replies:
        room = _moves_after(geo, pos, view, reply, reach)
        engine.push(pos, reply)
        wins = _narrow_moves(geo, pos, view, room)[0]
        engine.pop(pos)
        if not wins:
            break
    engine.pop(pos)
    return wins


@subroutine
def plies_to_win(geo: Geometry, pos: Position, view: LeafView, move: int) -> int:
    """3 or 5 if the move, which is no kill, is seen to win within so many plies, and else 0."""
    replies, plies = _moves_after(geo, pos, view, move, _next_reach(pos)), 3
    engine.push(pos, move)
    reach = _next_reach(pos)
    for reply in replies:
        room = _moves_after(geo, pos, view, reply, reach)
        engine.push(pos, reply)
        has_kill, narrow = _narrow_moves(geo, pos, view, room)
        if not has_kill:
            plies = 0
            for answer in narrow:
                if _wins_in_three(geo, pos, view, answer):
                    plies = 5
                    break
        engine.pop(pos)
        if plies == 0:
            break
    engine.pop(pos)
    return plies


@inline
def replies_to(geo: Geometry, pos: Position, view: LeafView, move: int) -> Board:
    """The opponent's moves after this one."""
    return _moves_after(geo, pos, view, move, _next_reach(pos))


@inline
def is_blunder(geo: Geometry, pos: Position, view: LeafView, move: int) -> bool:
    """Whether a reply to the move ends the game."""
    replies = replies_to(geo, pos, view, move)
    engine.push(pos, move)
    has_kill = _narrow_moves(geo, pos, view, replies)[0]
    engine.pop(pos)
    return has_kill


@inline
def plies_to_lose(geo: Geometry, pos: Position, view: LeafView, move: int) -> int:
    """4 or 6 if the move, which is no blunder, is seen to lose within so many plies, and else 0."""
    replies, plies = _moves_after(geo, pos, view, move, _next_reach(pos)), 0
    engine.push(pos, move)
    for reply in _narrow_moves(geo, pos, view, replies)[1]:
        won = plies_to_win(geo, pos, view, reply)
        plies = won + 1 if won else plies
        if won == 3:
            break
    engine.pop(pos)
    return plies
