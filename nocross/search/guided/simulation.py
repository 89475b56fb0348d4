"""The compiled loop of the guided search. Each turn of it is one simulation, in four steps.

1. Select. From the root, follow the best-scoring moves down to a leaf, and claim it. Each node on
   the way counts the simulation as waiting, which steers other simulations elsewhere. A node that
   is due goes to the prover.
2. Expand. Give the leaf an edge for each move but the blunders. A short win proves it.
3. Evaluate. Unless those tactics have decided the leaf, the network gives its priors and its value.
   A network that is compiled into the search answers at once. For any other the leaf waits, until
   Python asks about a whole batch with `value_waiting_leaves`.
4. Back up. Each node on the way works out its chance and its proof anew from its children.

A simulation is abandoned, and does not count, if another one is in its way or the prover decides a
node that it passes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from nocross.encoding.compact import MOVE_PLANES, PLANES
from nocross.encoding.rows import pack_rows
from nocross.game import engine
from nocross.game.backdrop import Backdrop
from nocross.game.bitboard import Board
from nocross.game.engine import MAX_POINTS, Position, Positions, new_positions
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.game.sampling import RandomState, random_playout
from nocross.inference.compiled_network import forward
from nocross.inference.evaluator import Evaluator, Logits, Values
from nocross.inference.program import NO_PROGRAM, Floats, Program
from nocross.search.guided.enclosures import (
    EnclosureProver,
    has_had_its_round,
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
    Node,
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

_PAUSE = -1  # in place of a simulation's number
_LATER = -1.0  # in place of the chance of a leaf that waits for the network
_EVEN_CHANCE = 0.5  # the value of a leaf that the tactics decide, whose proof is what counts
_LEAST_NOISE = 1e-300  # in all, so that it can be divided by
_LEAST_NOISY_PRIOR = 1e-9

# One root's search.
SEARCH = np.dtype(
    [
        ("simulations", "i8"),  # it pauses when the tree has started so many
        ("noise_share", "f8"),  # of Dirichlet noise in the root's priors
        ("noise", "f8", (MAX_POINTS,)),  # by the action: Gumbel noise, or else Dirichlet weights
        ("gumbel", "?"),  # whether the root chooses by sequential halving, and not by PUCT
        ("root_is_set_up", "?"),  # whether the root has all its children, and its noise
    ],
    align=True,
)
# One simulation's way down.
_TRAIL = np.dtype(
    [
        ("row", "i4"),  # of its tree
        ("depth", "i4"),  # the level of its last node
        ("nodes", "i4", (MAX_POINTS + 1,)),  # their indices by the level, from the root on
    ]
)
_STATUS = np.dtype(
    [
        ("prior_temperature", "f8"),  # the logits are divided by it
        ("playouts", "i8"),  # if above 0, so many random games take the place of a leaf's value
        ("waiting", "i8"),  # how many leaves wait for the network
        ("overflowed", "i8"),  # 1 once the network has given a number that is not finite
    ]
)


class Searcher(NamedTuple):
    """What one thread needs to run simulations."""

    program: Program  # of a network that runs in the search, or NO_PROGRAM
    memory: Floats  # what that program works in
    cells: Floats  # the leaf's features by [point, plane], as `survey_moves` writes them
    logits: Floats  # that network's, by the action
    trails: Records  # the way down to each leaf that waits for the network, and the present one
    leaves: Positions  # the positions of the leaves that wait
    rng: RandomState  # for the playouts
    prover: EnclosureProver  # for the nodes where the pen is shut in
    status: Records  # one record of _STATUS


def new_searcher(
    evaluator: Evaluator,
    rules: Rules,
    batch: int,
    rng: RandomState,
    prior_temperature: float = 1,
    prover: EnclosureProver | None = None,
) -> Searcher:
    """Return a searcher in which up to `batch` leaves can wait for the network."""
    program = evaluator.program if evaluator.runs_in_search else NO_PROGRAM
    status = np.zeros(1, _STATUS)
    status["prior_temperature"] = prior_temperature
    status["playouts"] = 0 if evaluator.value_kind == "result" else PLAYOUTS
    return Searcher(
        program=program,
        memory=aligned(program.memory_size, np.float32),
        cells=aligned(rules.points * PLANES, np.float32),
        logits=aligned(rules.points, np.float32),
        trails=np.empty(batch, _TRAIL),
        leaves=new_positions(rules, batch),
        rng=rng,
        prover=prover or new_enclosure_prover(rules, 0),
        status=status,
    )


@inline
def tree_in(trees: Tree, row: int) -> Tree:
    """Return one of the trees that `new_trees` made."""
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
    """Run simulations until the search pauses, the root is proven, or a batch is due.

    It also returns when the prover has had its round. The root's own value counts as no simulation.
    Only one thread may run until the root is set up.

    Args:
        geo: The board's table.
        pos: The root's position. It is played on, and then put back.
        backdrop: What the line of `pos` hides.
        trees: Trees, a row each.
        row: Which of them to search.
        search: The root's record of SEARCH, which all its threads share.
        searcher: What this thread has to itself.
        most_waiting: A batch is due when so many of the searcher's leaves wait.
    """
    tree = tree_in(trees, row)
    status = searcher.status[0]
    root_length = pos.length
    while status.waiting < most_waiting and not status.overflowed:
        number = _begin(tree, search, searcher.prover)
        if number == _PAUSE:
            return
        trail = searcher.trails[status.waiting]
        trail.row = row

        has_leaf = _select(geo, pos, backdrop, tree, search, number, trail, searcher.prover)
        if has_leaf:
            leaf = _leaf_of(tree, trail)
            is_root = trail.depth == 0
            legal = expand(geo, pos, backdrop, tree, leaf, address_of(searcher.cells), is_root)
            chance = _evaluate(geo, pos, tree, leaf, legal, searcher)
            if chance != _LATER:
                _back_up(tree, trail, chance)
        else:
            _abandon(tree, trail)

        pos.length = root_length
        if not has_leaf and not _has_own_network(searcher):
            return  # what is in the way may be waiting for the batch


def value_waiting_leaves(evaluator: Evaluator, trees: Tree, searcher: Searcher) -> None:
    """Ask the network about the leaves that `simulate` left waiting, and back their values up.

    Raises:
        NocrossError: The network has given a number that is not finite, now or in `simulate`.
    """
    if waiting := searcher.status["waiting"].item():
        logits, values = evaluator.evaluate(searcher.leaves[:waiting])
        geo = geometry(int(searcher.leaves["n"][0]))
        _back_up_batch(geo, trees, searcher, logits, values)
    if searcher.status["overflowed"].item():
        raise NocrossError(f"{evaluator.name} gave logits or values that are not finite")


# Beginning a simulation


@inline
def _begin(tree: Tree, search: Any, prover: EnclosureProver) -> int:
    """Count a new simulation and return how many came before it, or else return _PAUSE."""
    root = node_at(tree, ROOT)
    if root.state == LEAF:
        return 0  # this one evaluates the root, and is not counted
    if not search.root_is_set_up:
        if root.state == EXPANDING:
            return _PAUSE
        _set_up_root(tree, search)
    if root.proof != UNPROVEN or has_had_its_round(prover):
        return _PAUSE
    number: int = fetch_add(tree.usage[0], "started", 1)
    if number >= search.simulations:
        fetch_add(tree.usage[0], "started", -1)
        return _PAUSE
    return number


@inline
def _set_up_root(tree: Tree, search: Any) -> None:
    """Give every move a node, and put the noise in, once for the whole search."""
    root = node_at(tree, ROOT)
    while root.edges > 0:
        try_next_edge(tree, root)
    if search.gumbel:
        add_log_priors(tree, search.noise)
    elif search.noise_share > 0:
        _mix_in_noise(tree, search.noise, search.noise_share)
    root.proof = UNPROVEN  # a kept tree's may be the prover's, with no move to bear it out
    renew(tree, root)
    search.root_is_set_up = True


@inline
def _mix_in_noise(tree: Tree, weights: Any, share: float) -> None:
    """Replace a share of the root's priors by the weights, scaled so that they add up to 1."""
    first_child = node_at(tree, ROOT).first_child
    total = _LEAST_NOISE
    index = first_child
    while index != NONE:
        child = node_at(tree, index)
        total += weights[child.move]
        index = child.sibling

    index = first_child
    while index != NONE:
        child = node_at(tree, index)
        noise = weights[child.move] / total
        child.prior = max(child.prior + share * (noise - child.prior), _LEAST_NOISY_PRIOR)
        index = child.sibling


# Selecting a leaf


@inline
def _select(
    geo: Geometry,
    pos: Position,
    backdrop: Backdrop,
    tree: Tree,
    search: Any,
    number: int,
    trail: Any,
    prover: EnclosureProver,
) -> bool:
    """Play the best moves down to a leaf, write the way into `trail`, and claim the leaf.

    Returns:
        False if another simulation is in the way, or if the prover decides a node on the way.
    """
    node = node_at(tree, ROOT)
    trail.depth = 0
    trail.nodes[0] = ROOT
    while acquire(node, "state") >= READY:
        if trail.depth == 0 and search.gumbel:
            index = gumbel_child(tree, search.noise, number, search.simulations)
        else:
            index = puct_child(tree, node)
        if index == NEXT_EDGE:
            index = _new_child(tree, node)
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

    if not swap_if(node, "state", LEAF, EXPANDING):
        return False
    note_simulation(prover)
    return True


@inline
def _new_child(tree: Tree, node: Node) -> int:
    """Return a child for the node's next edge, or NONE if another thread was quicker."""
    if not swap_if(node, "state", READY, ADDING_A_CHILD):
        return NONE
    index = try_next_edge(tree, node) if node.edges > 0 else NONE
    publish(node, "state", READY)
    return index


@inline
def _leaf_of(tree: Tree, trail: Any) -> Node:
    return node_at(tree, trail.nodes[trail.depth])


# Evaluating it


@inline
def _evaluate(
    geo: Geometry, pos: Position, tree: Tree, leaf: Node, legal: Board, searcher: Searcher
) -> float:
    """Return the mover's chance at an expanded leaf, or _LATER if it has joined the batch."""
    # A child at this stage is a short win, and no edge means that every move is a blunder.
    if leaf.first_child != NONE or leaf.edges == 0:
        return _EVEN_CHANCE
    if _has_own_network(searcher):
        value = _run_own_network(searcher, legal)
        return _take_answer(geo, pos, tree, leaf, searcher, address_of(searcher.logits), value)
    status = searcher.status[0]
    engine.copy_line(pos, searcher.leaves[status.waiting])
    status.waiting += 1
    return _LATER


@inline
def _has_own_network(searcher: Searcher) -> bool:
    return len(searcher.memory) > 0


@inline
def _run_own_network(searcher: Searcher, legal: Board) -> float:
    """Run the compiled network on the searcher's cells. Write its logits, and return its value."""
    memory = address_of(searcher.memory)
    rows = pack_rows(address_of(searcher.cells), legal, PLANES, MOVE_PLANES, memory)
    value = forward(searcher.program, memory, rows)
    logits = address_of(searcher.logits)
    place = searcher.program.scores  # from there on, it has left one for each legal move
    for move in legal:
        logits[move] = memory[place]
        place += 1
    return value


@subroutine
def _take_answer(
    geo: Geometry,
    pos: Position,
    tree: Tree,
    leaf: Node,
    searcher: Searcher,
    logits: Any,
    value: float,
) -> float:
    """Give a leaf its priors from the network's answer, and return the mover's chance."""
    status = searcher.status[0]
    has_finite_priors = set_priors(tree, leaf, logits, status.prior_temperature)
    if status.playouts > 0:
        value = _value_by_playouts(geo, pos, leaf.mover, status.playouts, searcher.rng)
    if not (has_finite_priors and math.isfinite(value)):
        status.overflowed = 1
    bounded_value = min(max(value, -1.0), 1.0)
    return (1 + bounded_value) / 2


@inline
def _value_by_playouts(
    geo: Geometry, pos: Position, player: int, playouts: int, rng: RandomState
) -> float:
    """Return the player's mean result in so many random games, from -1 to 1."""
    length = pos.length
    wins = 0
    for _ in range(playouts):
        if random_playout(geo, pos, rng) == player:
            wins += 1
        pos.length = length
    return 2 * wins / playouts - 1


# Backing up


@inline
def _back_up(tree: Tree, trail: Any, chance: float) -> None:
    """Give the trail's leaf its mover's chance, open it to others, and pass the news up."""
    leaf = _leaf_of(tree, trail)
    add_value(leaf, chance)
    renew(tree, leaf)
    publish(leaf, "state", READY)
    _leave_trail(tree, trail)


@kernel
def _back_up_batch(
    geo: Geometry, trees: Tree, searcher: Searcher, logits: Logits, values: Values
) -> None:
    """End the simulations whose leaves have waited for these answers."""
    for slot in range(len(values)):
        trail = searcher.trails[slot]
        tree = tree_in(trees, trail.row)
        leaf = _leaf_of(tree, trail)
        pos = searcher.leaves[slot]
        leafs_logits = address_of(logits[slot])
        chance = _take_answer(geo, pos, tree, leaf, searcher, leafs_logits, values[slot])
        _back_up(tree, trail, chance)
    searcher.status[0].waiting = 0


@inline
def _abandon(tree: Tree, trail: Any) -> None:
    """Take back a simulation that has no leaf. A proof that it led to still passes up."""
    _leave_trail(tree, trail)
    fetch_add(tree.usage[0], "started", -1)


@subroutine
def _leave_trail(tree: Tree, trail: Any) -> None:
    """Renew the trail's nodes from the bottom up, and count the simulation as waiting no more."""
    for level in range(trail.depth, -1, -1):
        node = node_at(tree, trail.nodes[level])
        if acquire(node, "state") >= READY:
            renew(tree, node)
        if level > 0:
            fetch_add(node, "waiting", -1)
