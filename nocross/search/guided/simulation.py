"""Running simulations. The search's own network values each leaf at once; others get a batch."""

import math
from typing import Any, NamedTuple

import numpy as np

from nocross.encoding.compact import MOVE_PLANES, PLANES
from nocross.encoding.rows import pack_rows
from nocross.game import engine
from nocross.game.backdrop import Backdrop
from nocross.game.engine import MAX_POINTS, Position, Positions, new_positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState, random_playout
from nocross.inference.compiled_network import forward
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.inference.program import NO_PROGRAM, Floats, Program
from nocross.search.guided.enclosures import (
    EnclosureProver,
    is_due,
    new_enclosure_prover,
    note_simulation,
    try_to_prove,
)
from nocross.search.guided.expansion import expand, set_priors
from nocross.search.guided.gumbel import add_log_priors, gumbel_child
from nocross.search.guided.puct import NEXT_EDGE, add_value, puct_child, renew
from nocross.search.guided.tree import (
    ADDING_A_CHILD,
    EXPANDING,
    LEAF,
    NONE,
    READY,
    ROOT,
    UNPROVEN,
    Records,
    Tree,
    node_at,
    try_next_edge,
)
from nocross.support.atomic import acquire, fetch_add, publish, swap_if
from nocross.support.errors import NocrossError
from nocross.support.jit import inline, kernel, subroutine
from nocross.support.llvm import address_of, aligned

PLAYOUTS = 8  # for each leaf, where the network's value is not the game's expected result

# One root's search. `noise` has a number for each action: Gumbel's, or else Dirichlet weights.
SEARCH = np.dtype(
    [
        ("simulations", "i8"),  # it pauses when the tree has started so many
        ("noise_share", "f8"),
        ("noise", "f8", (MAX_POINTS,)),
        ("gumbel", "?"),
        ("root_is_set_up", "?"),
    ],
    align=True,
)
_TRAIL = np.dtype([("row", "i4"), ("depth", "i4"), ("nodes", "i4", (MAX_POINTS + 1,))])
_STATUS = np.dtype(
    [("prior_temperature", "f8"), ("playouts", "i8"), ("waiting", "i8"), ("overflowed", "i8")]
)


class Searcher(NamedTuple):
    """What one thread needs to run simulations."""

    program: Program  # of a network that runs in the search
    room: Floats
    cells: Floats  # [point, plane], as `survey_moves` writes them
    logits: Floats  # [point]
    trails: Records  # the way down to each leaf that waits for the network
    leaves: Positions
    rng: RandomState
    prover: EnclosureProver
    status: Records  # one record


def new_searcher(
    evaluator: Evaluator,
    rules: Rules,
    batch: int,
    rng: RandomState,
    prior_temperature: float = 1,
    prover: EnclosureProver | None = None,
) -> Searcher:
    playouts = 0 if evaluator.value_kind == "result" else PLAYOUTS
    program = evaluator.program if evaluator.runs_in_search else NO_PROGRAM
    return Searcher(
        program,
        aligned(program.room, np.float32),
        aligned(rules.points * PLANES, np.float32),
        aligned(rules.points, np.float32),
        np.empty(batch, _TRAIL),
        new_positions(rules, batch),
        rng,
        prover or new_enclosure_prover(rules, 0),
        np.array([(prior_temperature, playouts, 0, 0)], _STATUS),
    )


def value_waiting_leaves(evaluator: Evaluator, trees: Tree, searcher: Searcher) -> None:
    """Ask the network about the leaves that `simulate` left waiting."""
    _, _, waiting, overflowed = searcher.status.item()
    if waiting:
        logits, values = evaluator.evaluate(searcher.leaves[:waiting])
        geo = geometry(int(searcher.leaves["n"][0]))
        overflowed = _absorb_batch(geo, trees, searcher, logits, values)
    if overflowed:
        raise NocrossError(f"{evaluator.name} gave logits or values that are not finite")


@inline
def tree_in(trees: Tree, row: int) -> Tree:
    return Tree(trees.nodes[row], trees.edges[row], trees.usage[row])


@subroutine
def simulate(
    geo: Geometry,
    pos: Position,
    backdrop: Backdrop,
    trees: Tree,
    row: int,
    search: Any,
    searcher: Searcher,
    most_waiting: int,
) -> None:
    """Search `pos` in a row's tree until the search pauses, the root is proven, or a batch is due.

    It also returns when the prover has had its round. The root's own value counts as no simulation.
    Only one thread may run until the root is set up.
    """
    tree, status, length = tree_in(trees, row), searcher.status[0], pos.length
    root, usage, is_compiled = node_at(tree, ROOT), tree.usage[0], searcher.program.room > 0
    while status.waiting < most_waiting and not status.overflowed:
        done = 0
        if root.state != LEAF:
            if not search.root_is_set_up:
                if root.state == EXPANDING:
                    return
                _set_up_root(tree, search)
            if root.proof != UNPROVEN or searcher.prover.nodes[0].left_in_round <= 0:
                return
            done = fetch_add(usage, "started", 1)
            if done >= search.simulations:
                fetch_add(usage, "started", -1)
                return
        trail = searcher.trails[status.waiting]
        trail.row = row
        if not _descend(geo, pos, backdrop, tree, search, done, trail, searcher.prover):
            _back_up(tree, trail)
            fetch_add(usage, "started", -1)
            pos.length = length
            if is_compiled:
                continue
            return
        note_simulation(searcher.prover)
        leaf, cells = node_at(tree, trail.nodes[trail.depth]), address_of(searcher.cells)
        legal = expand(geo, pos, backdrop, tree, leaf, cells, trail.depth == 0)
        if leaf.first_child != NONE or leaf.edges == 0:  # the tactics decide it
            _finish(tree, trail, 0.5)
        elif is_compiled:
            program, room = searcher.program, address_of(searcher.room)
            value = forward(program, room, pack_rows(cells, legal, PLANES, MOVE_PLANES, room))
            logits, score = address_of(searcher.logits), program.scores
            for move in legal:
                logits[move], score = room[score], score + 1
            _absorb(geo, pos, tree, trail, searcher, logits, value)
        else:
            engine.copy_line(pos, searcher.leaves[status.waiting])
            status.waiting += 1
        pos.length = length


@inline
def _set_up_root(tree: Tree, search: Any) -> None:
    """Give every move a node, and put the noise in, once for the whole search."""
    root = node_at(tree, ROOT)
    while root.edges > 0:
        try_next_edge(tree, root)
    if search.gumbel:
        add_log_priors(tree, search.noise)
    elif search.noise_share > 0:
        index, total = root.first_child, 1e-300
        while index != NONE:
            child = node_at(tree, index)
            total, index = total + search.noise[child.move], child.sibling
        index = root.first_child
        while index != NONE:
            child = node_at(tree, index)
            noisy = search.noise[child.move] / total
            child.prior = max(child.prior + search.noise_share * (noisy - child.prior), 1e-9)
            index = child.sibling
    root.proof = UNPROVEN  # a kept tree's may be the prover's, with no move to bear it out
    renew(tree, root)
    search.root_is_set_up = True


@inline
def _descend(
    geo: Geometry,
    pos: Position,
    backdrop: Backdrop,
    tree: Tree,
    search: Any,
    done: int,
    trail: Any,
    prover: EnclosureProver,
) -> bool:
    """Follow the best moves down, and claim the leaf.

    False if another simulation is in the way, or if the prover decides a node on the way.
    """
    node, trail.depth, trail.nodes[0] = node_at(tree, ROOT), 0, ROOT
    while acquire(node, "state") >= READY:
        if trail.depth == 0 and search.gumbel:
            index = gumbel_child(tree, search.noise, done, search.simulations)
        else:
            index = puct_child(tree, node)
        if index == NEXT_EDGE:
            index = NONE
            if swap_if(node, "state", READY, ADDING_A_CHILD):
                index = try_next_edge(tree, node) if node.edges > 0 else NONE
                publish(node, "state", READY)
        if index == NONE:
            return False
        node = node_at(tree, index)
        fetch_add(node, "waiting", 1)
        trail.depth += 1
        trail.nodes[trail.depth] = index
        engine.push(pos, node.move)
        if is_due(prover, node):
            try_to_prove(geo, pos, backdrop, node, prover)
            if node.proof != UNPROVEN:
                return False
    return bool(swap_if(node, "state", LEAF, EXPANDING))


@subroutine
def _absorb(
    geo: Geometry,
    pos: Position,
    tree: Tree,
    trail: Any,
    searcher: Searcher,
    logits: Any,
    value: float,
) -> None:
    status, leaf = searcher.status[0], node_at(tree, trail.nodes[trail.depth])
    is_sound = set_priors(tree, leaf, logits, status.prior_temperature)
    if status.playouts > 0:
        length, wins = pos.length, 0
        for _ in range(status.playouts):
            wins += random_playout(geo, pos, searcher.rng) == leaf.mover
            pos.length = length
        value = 2 * wins / status.playouts - 1
    status.overflowed |= not (is_sound and math.isfinite(value))
    _finish(tree, trail, (1 + min(max(value, -1.0), 1.0)) / 2)


@kernel
def _absorb_batch(
    geo: Geometry, trees: Tree, searcher: Searcher, logits: Logits, values: Values
) -> int:
    for slot in range(len(values)):
        trail = searcher.trails[slot]
        tree, pos = tree_in(trees, trail.row), searcher.leaves[slot]
        _absorb(geo, pos, tree, trail, searcher, address_of(logits[slot]), values[slot])
    searcher.status[0].waiting = 0
    return int(searcher.status[0].overflowed)


@inline
def _finish(tree: Tree, trail: Any, chance: float) -> None:
    leaf = node_at(tree, trail.nodes[trail.depth])
    add_value(leaf, chance)
    renew(tree, leaf)
    publish(leaf, "state", READY)
    _back_up(tree, trail)


@subroutine
def _back_up(tree: Tree, trail: Any) -> None:
    for level in range(trail.depth, -1, -1):
        node = node_at(tree, trail.nodes[level])
        if acquire(node, "state") >= READY:
            renew(tree, node)
        if level > 0:
            fetch_add(node, "waiting", -1)
