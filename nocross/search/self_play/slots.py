"""Self-play's compiled loop. A slot plays one game, and takes the next as soon as that ends."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.backdrop import clear_backdrop, extend_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position, Positions
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState, random_gamma, random_gumbel
from nocross.search.guided.puct import movers_chance
from nocross.search.guided.simulation import SEARCH, Searcher, simulate, tree_in
from nocross.search.guided.subtrees import child_with, copy_subtree
from nocross.search.guided.summary import MOVE_SUMMARY, summarise
from nocross.search.guided.tree import (
    ROOT,
    Records,
    Tree,
    clear_tree,
    new_trees,
    node_at,
    room_for,
)
from nocross.search.self_play.targets import read_search
from nocross.support.jit import inline, kernel

_DIRICHLET_TOTAL = 10  # alpha is this over the number of legal moves
_KEPT_SEARCHES = 4  # a tree that grows past so many searches' worth starts again
_FREE = -1
_SIMULATIONS_A_CALL = 20_000  # so that Ctrl-C is seen

_SEARCHED = np.dtype([("game", "i8"), ("length", "i8"), ("mover", "i8"), ("q", "f8")])


class Slots(NamedTuple):
    games: Positions  # every game of the job, played on in place
    rewinds: NDArray[np.int64]  # if above 0, a game begins so many plies before the last one's end
    playing: NDArray[np.int64]  # each slot's game
    ended: NDArray[np.int64]  # each slot's last game
    counts: NDArray[np.int64]  # the games begun, and the rows of `searched` in use
    trees: Tree  # a row for each slot, and a spare one
    searches: Records
    temperatures: NDArray[np.float64]  # by the length of the line
    summary: Records
    searched: Records  # a row for each move since the caller last emptied them
    policies: NDArray[np.float32]  # the same rows' targets


def new_slots(
    rules: Rules, games: Positions, count: int, search: dict[str, Any], temperatures: list[float]
) -> Slots:
    """`search` has the fields of SEARCH that every move's search shares."""
    searches = np.zeros(count, SEARCH)
    for name, value in search.items():
        searches[name] = value
    rows = _SIMULATIONS_A_CALL // search["simulations"] + 1
    return Slots(
        games,
        np.zeros(len(games), np.int64),
        np.full(count, _FREE),
        np.full(count, _FREE),
        np.zeros(2, np.int64),
        new_trees(count + 1, *room_for(_KEPT_SEARCHES * (search["simulations"] + 1), rules.points)),
        searches,
        np.array(temperatures),
        np.empty(rules.points, MOVE_SUMMARY),
        np.empty(rows, _SEARCHED),
        np.empty((rows, rules.points), np.float32),
    )


@kernel
def advance(geo: Geometry, slots: Slots, searcher: Searcher) -> bool:
    """Play until each slot has a leaf waiting or the rows are full. False when all is played."""
    backdrop, status, is_busy = new_backdrop(geo), searcher.status[0], False
    for row in range(len(slots.playing)):
        tree, search, waiting = tree_in(slots.trees, row), slots.searches[row], status.waiting
        drawn = _FREE  # the game that the backdrop shows
        while slots.playing[row] != _FREE or slots.counts[0] < len(slots.games):
            if slots.counts[1] == len(slots.searched) or status.overflowed:
                return True
            if slots.playing[row] == _FREE:
                _take_next_game(slots, row)
                clear_tree(tree)
                _begin_search(geo, slots.games[slots.playing[row]], tree, search, searcher.rng)
            pos = slots.games[slots.playing[row]]
            if drawn != slots.playing[row]:
                clear_backdrop(geo, pos, backdrop)
                drawn = slots.playing[row]
            extend_backdrop(geo, pos, backdrop)
            simulate(geo, pos, backdrop, slots.trees, row, search, searcher, waiting + 1)
            if status.waiting > waiting or status.overflowed:
                is_busy = True
                break
            move = _record(geo, pos, slots, row, searcher.rng)
            engine.push(pos, move)
            if engine.legal_moves(geo, pos):
                _carry_over(pos, slots, tree, move, search.simulations)
                _begin_search(geo, pos, tree, search, searcher.rng)
            else:
                slots.ended[row], slots.playing[row] = slots.playing[row], _FREE
    return is_busy


@inline
def _take_next_game(slots: Slots, row: int) -> None:
    game = slots.playing[row] = slots.counts[0]
    slots.counts[0] += 1
    if slots.rewinds[game] > 0 and slots.ended[row] != _FREE:
        pos = slots.games[game]
        engine.copy_line(slots.games[slots.ended[row]], pos)
        pos.length = max(pos.length - slots.rewinds[game], 0)


@inline
def _begin_search(geo: Geometry, pos: Position, tree: Tree, search: Any, rng: RandomState) -> None:
    moves = engine.legal_moves(geo, pos)
    alpha = _DIRICHLET_TOTAL / len(moves)
    for move in moves:
        search.noise[move] = random_gumbel(rng) if search.gumbel else random_gamma(rng, alpha)
    search.root_is_set_up, tree.usage[0].started = False, 0


@inline
def _record(geo: Geometry, pos: Position, slots: Slots, row: int, rng: RandomState) -> int:
    """Keep the finished search's targets, and return the move to play."""
    tree, search, index = tree_in(slots.trees, row), slots.searches[row], slots.counts[1]
    moves = slots.summary[: summarise(geo, pos, tree, slots.summary)]
    jitter = scratch(0.0, MAX_POINTS)
    for entry in moves:
        noise = random_gumbel(rng)
        if search.gumbel and entry.prior > 0:  # the noise that the search itself went by
            noise = search.noise[entry.move] - math.log(entry.prior)
        jitter[entry.move] = slots.temperatures[pos.length] * noise
    root_chance, out = movers_chance(node_at(tree, ROOT)), slots.searched[index]
    move, out.q = read_search(moves, root_chance, search.gumbel, jitter, slots.policies[index])
    out.game, out.length, out.mover = slots.playing[row], pos.length, engine.mover(pos)
    slots.counts[1] += 1
    return move


@inline
def _carry_over(pos: Position, slots: Slots, tree: Tree, move: int, simulations: int) -> None:
    spare = tree_in(slots.trees, len(slots.playing))
    copy_subtree(tree, child_with(tree, move), spare, 0)
    usage, points = spare.usage[0], pos.n * pos.n
    has_nodes = usage.nodes + 2 * simulations + points < len(tree.nodes)
    if has_nodes and usage.edges + (simulations + 1) * points <= len(tree.edges):
        copy_subtree(spare, ROOT, tree, 0)
    else:
        clear_tree(tree)
