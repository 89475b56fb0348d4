"""Self-play's compiled loop. A slot plays one game, and takes the next as soon as that ends."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game import engine
from nocross.game.backdrop import clear_backdrop, extend_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position, Positions
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState, random_gamma, random_gumbel
from nocross.search.guided.enclosures import grant_nodes
from nocross.search.guided.puct import movers_chance
from nocross.search.guided.simulation import SEARCH, Searcher, simulate, tree_in
from nocross.search.guided.subtrees import child_with, copy_subtree
from nocross.search.guided.summary import MOVE_SUMMARY, summarise
from nocross.search.guided.tree import (
    ROOT,
    UNPROVEN,
    Records,
    Tree,
    clear_tree,
    new_trees,
    node_at,
    room_for,
)
from nocross.search.self_play.effort import Effort, deserves_more, first_budget, teaches
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.search.self_play.targets import read_search
from nocross.support.jit import inline, kernel

_DIRICHLET_TOTAL = 10  # alpha is this over the number of legal moves
_KEPT_SEARCHES = 4  # a tree that grows past so many searches' worth starts again
_FREE = -1
_SIMULATIONS_PER_CALL = 20_000  # so that Ctrl-C is seen

_SEARCHED = np.dtype(
    [("game", "i8"), ("length", "i8"), ("mover", "i8"), ("q", "f8"), ("teaches", "?")], align=True
)
_SLOT = np.dtype(
    [
        ("game", "i8"),
        ("last_game", "i8"),
        # The rest are lengths of the line.
        ("restarted_at", "i8"),  # or 0
        ("full_until", "i8"),  # up to here no search is a quick one
        ("undecided", "i8"),  # at the last search that ended without a proof
    ]
)


class Slots(NamedTuple):
    games: Positions  # every game of the job, played on in place
    rewinds: NDArray[np.int64]  # if above 0, the plies back from the last game's final proof
    states: Records  # one for each slot
    effort: Effort
    counts: NDArray[np.int64]  # the games begun, and the rows of `searched` in use
    trees: Tree  # a row for each slot, and a spare one
    searches: Records
    temperatures: NDArray[np.float64]  # by the plies since the empty board or a restart
    summary: Records
    searched: Records  # a row for each move since the caller last emptied them
    policies: NDArray[np.float32]  # the same rows' targets


def new_slots(
    rules: Rules, games: Positions, count: int, settings: SelfPlaySettings, effort: Effort
) -> Slots:
    searches = np.zeros(count, SEARCH)
    searches["gumbel"], searches["noise_share"] = settings.root == "gumbel", settings.noise_share
    rows = _SIMULATIONS_PER_CALL // effort.full + 1
    room = room_for(_KEPT_SEARCHES * (effort.quick + effort.full + 1), rules.points)
    return Slots(
        games,
        np.zeros(len(games), np.int64),
        np.full(count, _FREE, _SLOT),
        effort,
        np.zeros(2, np.int64),
        new_trees(count + 1, *room),
        searches,
        np.array([settings.temperature_at(ply, rules.n) for ply in range(rules.points)]),
        np.empty(rules.points, MOVE_SUMMARY),
        np.empty(rows, _SEARCHED),
        np.empty((rows, rules.points), np.float32),
    )


@kernel
def advance(geo: Geometry, slots: Slots, searcher: Searcher) -> bool:
    """Play until each slot has a leaf waiting or the rows are full. False when all is played."""
    backdrop, status, is_busy = new_backdrop(geo), searcher.status[0], False
    for row in range(len(slots.states)):
        slot = slots.states[row]
        tree, search, waiting = tree_in(slots.trees, row), slots.searches[row], status.waiting
        drawn = _FREE  # the game that the backdrop shows
        while slot.game != _FREE or slots.counts[0] < len(slots.games):
            if slots.counts[1] == len(slots.searched) or status.overflowed:
                return True
            if slot.game == _FREE:
                _take_next_game(slots, row)
                clear_tree(tree)
                _begin_search(geo, slots, row, searcher)
            pos = slots.games[slot.game]
            if drawn != slot.game:
                clear_backdrop(geo, pos, backdrop)
                drawn = slot.game
            extend_backdrop(geo, pos, backdrop)
            simulate(geo, pos, backdrop, slots.trees, row, search, searcher, waiting + 1)
            if status.waiting > waiting or status.overflowed:
                is_busy = True
                break
            if deserves_more(slots.effort, search.simulations, node_at(tree, ROOT)):
                search.simulations, tree.usage[0].started = slots.effort.full, 0
                continue
            move = _record(geo, pos, slots, row, searcher.rng)
            engine.push(pos, move)
            if engine.legal_moves(geo, pos):
                _carry_over(pos, slots, tree, move)
                _begin_search(geo, slots, row, searcher)
            else:
                slot.last_game, slot.game = slot.game, _FREE
    return is_busy


@inline
def _take_next_game(slots: Slots, row: int) -> None:
    slot = slots.states[row]
    slot.game = slots.counts[0]
    slots.counts[0] += 1
    pos, rewind = slots.games[slot.game], slots.rewinds[slot.game]
    slot.restarted_at, slot.full_until = 0, pos.length
    if rewind > 0 and slot.last_game != _FREE:
        engine.copy_line(slots.games[slot.last_game], pos)
        slot.restarted_at = pos.length = max(slot.undecided + 1 - rewind, 0)
        slot.full_until = max(slot.undecided, pos.length)
    slot.undecided = pos.length - 1


@inline
def _begin_search(geo: Geometry, slots: Slots, row: int, searcher: Searcher) -> None:
    slot, search, effort = slots.states[row], slots.searches[row], slots.effort
    pos, tree, rng = slots.games[slot.game], tree_in(slots.trees, row), searcher.rng
    grant_nodes(searcher.prover, effort.prover_nodes)
    search.simulations = first_budget(effort, rng) if pos.length > slot.full_until else effort.full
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
    slot, root, jitter = slots.states[row], node_at(tree, ROOT), scratch(0.0, MAX_POINTS)
    for entry in moves:
        noise = random_gumbel(rng)
        if search.gumbel and entry.prior > 0:  # the noise that the search itself went by
            noise = search.noise[entry.move] - math.log(entry.prior)
        jitter[entry.move] = slots.temperatures[pos.length - slot.restarted_at] * noise
    root_chance, out = movers_chance(root), slots.searched[index]
    move, out.q = read_search(moves, root_chance, search.gumbel, jitter, slots.policies[index])
    out.game, out.length, out.mover = slot.game, pos.length, engine.mover(pos)
    out.teaches = teaches(slots.effort, search.simulations, root)
    if root.proof == UNPROVEN:
        slot.undecided = pos.length
    slots.counts[1] += 1
    return move


@inline
def _carry_over(pos: Position, slots: Slots, tree: Tree, move: int) -> None:
    spare = tree_in(slots.trees, len(slots.states))
    simulations = slots.effort.quick + slots.effort.full
    copy_subtree(tree, child_with(tree, move), spare, 0)
    usage, points = spare.usage[0], pos.n * pos.n
    has_nodes = usage.nodes + 2 * simulations + points < len(tree.nodes)
    if has_nodes and usage.edges + (simulations + 1) * points <= len(tree.edges):
        copy_subtree(spare, ROOT, tree, 0)
    else:
        clear_tree(tree)
