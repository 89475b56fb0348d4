"""Self-play's compiled loop.

A slot plays one game at a time with a search tree of its own, and takes the next game as soon as
that ends. `advance` searches in each slot until a leaf has to wait for the network. The caller then
has all the waiting leaves valued in one batch, and calls it again. When a search has spent its
simulations, the slot writes a row of targets, plays the move, and keeps the subtree below it.

In most positions any safe move will do, and a long search only confirms the prior. Those are also
the dearest to search, since they have the most moves. So a move may get a quick search first. It
gets the full one, and is learnt from, only if the quick one shows that the choice matters.
"""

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
from nocross.game.sampling import RandomState, random_below, random_gamma, random_gumbel
from nocross.search.guided.enclosures import grant_nodes
from nocross.search.guided.puct import movers_chance
from nocross.search.guided.simulation import SEARCH, Searcher, simulate, tree_in
from nocross.search.guided.subtrees import child_with, copy_subtree
from nocross.search.guided.summary import MOVE_SUMMARY, summarise
from nocross.search.guided.tree import (
    ROOT,
    UNPROVEN,
    Node,
    Records,
    Tree,
    clear_tree,
    new_trees,
    node_at,
    size_for,
)
from nocross.search.self_play.settings import SelfPlaySettings
from nocross.search.self_play.targets import read_search
from nocross.support.jit import inline, kernel

GAMES_BEGUN, ROWS_USED = range(2)  # the places in `Slots.counts`

_NO_GAME = -1
_DIRICHLET_TOTAL = 10  # the noise's alpha is this over the number of legal moves
_SEARCHES_PER_TREE = 4  # a tree that grows past so many searches' worth starts again
_SIMULATIONS_PER_CALL = 20_000  # after about so many `advance` returns, so that Ctrl-C is seen

_MOVES_PER_FULL_SEARCH = 25  # one in so many gets it however calm, so that calm ones are learnt too
_TENSE_MARGIN = 0.05  # a chance this far from a half shows that the choice matters
_OBVIOUS_PLIES = 4  # the search's tactics prove an end this near without the network

# What is kept of one finished search, besides its policy target.
_SEARCHED = np.dtype(
    [
        ("game", "i8"),  # the index in `Slots.games`
        ("length", "i8"),  # the moves that had been played
        ("mover", "i8"),  # the player to move
        ("q", "f8"),  # the search's value for that player, from -1 to 1
        ("teaches", "?"),  # whether the position is to be learnt from
    ],
    align=True,
)
# The state of one slot. The last three fields are lengths of its game's line.
_SLOT = np.dtype(
    [
        ("game", "i8"),  # the index of the game that it plays, or _NO_GAME
        ("last_game", "i8"),  # the index of the game that it played before, or _NO_GAME
        ("restarted_at", "i8"),  # where this game branched off from the last one, or else 0
        ("full_until", "i8"),  # up to here no search is a quick one
        ("undecided", "i8"),  # where the latest search ended without a proof
    ]
)


class Effort(NamedTuple):
    """What the search may spend on one move.

    Attributes:
        quick: The simulations of a quick search. With 0, every move gets the full one.
        full: The simulations of a full search.
        prover_nodes: The nodes that the exact prover may visit.
    """

    quick: int
    full: int
    prover_nodes: int = 0


class Slots(NamedTuple):
    """All that `advance` works on.

    Attributes:
        games: Every game of the job, each played on in place from its start.
        rewinds: For each game, 0 if it keeps its own start. Otherwise it restarts its slot's last
            game, so many plies before the point from which that one was proven to the end.
        states: A `_SLOT` record for each slot.
        effort: What a move's search may spend.
        counts: The games that have begun, and the rows of `searched` that are in use.
        trees: A search tree for each slot, and a spare one to copy a subtree through.
        searches: The budget and the root's noise of each slot's present search.
        temperatures: The temperature by the plies since the empty board, or since a restart.
        summary: Room for one search's summary of the legal moves.
        searched: A `_SEARCHED` row for each move since the caller last took the rows.
        policies: The policy targets of those rows.
    """

    games: Positions
    rewinds: NDArray[np.int64]
    states: Records
    effort: Effort
    counts: NDArray[np.int64]
    trees: Tree
    searches: Records
    temperatures: NDArray[np.float64]
    summary: Records
    searched: Records
    policies: NDArray[np.float32]


def new_slots(
    rules: Rules, games: Positions, count: int, settings: SelfPlaySettings, effort: Effort
) -> Slots:
    """Make `count` free slots that are to play the `games` to their ends, with no restarts."""
    searches = np.zeros(count, SEARCH)
    searches["gumbel"] = settings.root == "gumbel"
    searches["noise_share"] = settings.noise_share
    rows = _SIMULATIONS_PER_CALL // effort.full + 1
    simulations_per_tree = _SEARCHES_PER_TREE * (effort.quick + effort.full + 1)
    tree_size = size_for(simulations_per_tree, rules.points)
    temperatures = [settings.temperature_at(ply, rules.n) for ply in range(rules.points)]
    return Slots(
        games=games,
        rewinds=np.zeros(len(games), np.int64),
        states=np.full(count, _NO_GAME, _SLOT),
        effort=effort,
        counts=np.zeros(2, np.int64),
        trees=new_trees(count + 1, *tree_size),
        searches=searches,
        temperatures=np.array(temperatures),
        summary=np.empty(rules.points, MOVE_SUMMARY),
        searched=np.empty(rows, _SEARCHED),
        policies=np.empty((rows, rules.points), np.float32),
    )


@kernel
def advance(geo: Geometry, slots: Slots, searcher: Searcher) -> bool:
    """Play until each slot has a leaf waiting or the rows are full, and tell if play remains."""
    backdrop = new_backdrop(geo)
    status = searcher.status[0]
    is_busy = False
    for index in range(len(slots.states)):
        slot = slots.states[index]
        tree = tree_in(slots.trees, index)
        search = slots.searches[index]
        waiting_before = status.waiting
        game_in_backdrop = _NO_GAME
        while slot.game != _NO_GAME or slots.counts[GAMES_BEGUN] < len(slots.games):
            if slots.counts[ROWS_USED] == len(slots.searched) or status.overflowed:
                return True
            if slot.game == _NO_GAME:
                _take_next_game(slots, index)
                clear_tree(tree)
                _begin_search(geo, slots, index, searcher)

            pos = slots.games[slot.game]
            if game_in_backdrop != slot.game:
                clear_backdrop(geo, pos, backdrop)
                game_in_backdrop = slot.game
            extend_backdrop(geo, pos, backdrop)
            simulate(geo, pos, backdrop, slots.trees, index, search, searcher, waiting_before + 1)
            if status.waiting > waiting_before or status.overflowed:
                is_busy = True
                break
            if _deserves_full_search(slots.effort, search.simulations, node_at(tree, ROOT)):
                search.simulations = slots.effort.full
                tree.usage[0].started = 0
                continue

            move = _keep_targets(geo, pos, slots, index, searcher.rng)
            engine.push(pos, move)
            if engine.legal_moves(geo, pos):
                _keep_subtree(pos, slots, tree, move)
                _begin_search(geo, slots, index, searcher)
            else:
                slot.last_game = slot.game
                slot.game = _NO_GAME
    return is_busy


@inline
def _take_next_game(slots: Slots, index: int) -> None:
    """Give the slot the next game, which may be a restart of its last one."""
    slot = slots.states[index]
    slot.game = slots.counts[GAMES_BEGUN]
    slots.counts[GAMES_BEGUN] += 1
    pos = slots.games[slot.game]
    rewind = slots.rewinds[slot.game]
    if rewind > 0 and slot.last_game != _NO_GAME:
        engine.copy_line(slots.games[slot.last_game], pos)
        proven_from = slot.undecided + 1
        branch_length = max(proven_from - rewind, 0)
        pos.length = branch_length
        slot.restarted_at = branch_length
        slot.full_until = max(slot.undecided, pos.length)
    else:
        slot.restarted_at = 0
        slot.full_until = pos.length
    slot.undecided = pos.length - 1


@inline
def _begin_search(geo: Geometry, slots: Slots, index: int, searcher: Searcher) -> None:
    """Set the budget and draw the root's noise for the slot's next move."""
    slot = slots.states[index]
    search = slots.searches[index]
    pos = slots.games[slot.game]
    grant_nodes(searcher.prover, slots.effort.prover_nodes)
    if pos.length > slot.full_until:
        search.simulations = _first_budget(slots.effort, searcher.rng)
    else:
        search.simulations = slots.effort.full

    moves = engine.legal_moves(geo, pos)
    alpha = _DIRICHLET_TOTAL / len(moves)
    for move in moves:
        if search.gumbel:
            search.noise[move] = random_gumbel(searcher.rng)
        else:
            search.noise[move] = random_gamma(searcher.rng, alpha)
    search.root_is_set_up = False
    tree = tree_in(slots.trees, index)
    tree.usage[0].started = 0


@inline
def _first_budget(effort: Effort, rng: RandomState) -> int:
    """Return the simulations that a move begins with, which are mostly the quick ones."""
    if effort.quick > 0 and random_below(rng, _MOVES_PER_FULL_SEARCH) != 0:
        return effort.quick
    return effort.full


@inline
def _deserves_full_search(effort: Effort, budget: int, root: Node) -> bool:
    """Tell whether a quick search has ended with no proof, and with a chance far from even."""
    was_quick = budget < effort.full
    return was_quick and root.proof == UNPROVEN and abs(root.chance - 0.5) > _TENSE_MARGIN


@inline
def _teaches(effort: Effort, budget: int, root: Node) -> bool:
    """Tell whether the search was a full one, or found a proof that is not obvious."""
    return budget == effort.full or abs(root.proof) > _OBVIOUS_PLIES


@inline
def _keep_targets(geo: Geometry, pos: Position, slots: Slots, index: int, rng: RandomState) -> int:
    """Write the finished search's row of targets, and return the move to play."""
    slot = slots.states[index]
    search = slots.searches[index]
    tree = tree_in(slots.trees, index)
    root = node_at(tree, ROOT)
    move_count = summarise(geo, pos, tree, slots.summary)
    moves = slots.summary[:move_count]

    temperature = slots.temperatures[pos.length - slot.restarted_at]
    jitter = scratch(0.0, MAX_POINTS)
    for entry in moves:
        noise = random_gumbel(rng)
        if search.gumbel and entry.prior > 0:  # take the noise that the search itself went by
            noise = search.noise[entry.move] - math.log(entry.prior)
        jitter[entry.move] = temperature * noise

    row = slots.counts[ROWS_USED]
    slots.counts[ROWS_USED] += 1
    move, q = read_search(moves, movers_chance(root), search.gumbel, jitter, slots.policies[row])
    searched = slots.searched[row]
    searched.game = slot.game
    searched.length = pos.length
    searched.mover = engine.mover(pos)
    searched.q = q
    searched.teaches = _teaches(slots.effort, search.simulations, root)
    if root.proof == UNPROVEN:
        slot.undecided = pos.length
    return move


@inline
def _keep_subtree(pos: Position, slots: Slots, tree: Tree, move: int) -> None:
    """Make the played move's subtree the whole tree, if that leaves space for another search."""
    spare = tree_in(slots.trees, len(slots.states))
    copy_subtree(tree, child_with(tree, move), spare, 0)
    kept = spare.usage[0]
    simulations = slots.effort.quick + slots.effort.full
    points = pos.n * pos.n
    nodes_fit = kept.nodes + 2 * simulations + points < len(tree.nodes)
    edges_fit = kept.edges + (simulations + 1) * points <= len(tree.edges)
    if nodes_fit and edges_fit:
        copy_subtree(spare, ROOT, tree, 0)
    else:
        clear_tree(tree)
