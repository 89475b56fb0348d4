"""The two compiled halves of a round of guided search, either side of one network call."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.encoding.observation import Masks
from nocross.game.engine import MAX_POINTS, Position, Positions, mover, push
from nocross.game.geometry import Geometry
from nocross.game.sampling import RandomState, play_out
from nocross.inference.evaluator import Logits, Values
from nocross.search.guided.gumbel import gumbel_child
from nocross.search.guided.puct import back_up_values, expand_with_tactics, puct_child, set_priors
from nocross.search.tree import ROOT, UNPROVEN, Tree
from nocross.support.jit import inline, kernel

# One game's search. `noise` has a number for each action, and is used at the root alone.
SEARCH = np.dtype(
    [
        ("simulations", "i8"),
        ("done", "i8"),
        ("gumbel", "?"),
        ("noise_share", "f8"),
        ("noise", "f8", (MAX_POINTS,)),
    ],
    align=True,
)
LEAF = np.dtype([("row", "i4"), ("depth", "i4"), ("trail", "i4", (MAX_POINTS + 1,))])
Records = NDArray[Any]


@inline
def _descend(tree: Tree, search: Any, pos: Position, leaf: Any) -> None:
    """Follow the best moves to a node that the network has not valued."""
    node, depth = tree[ROOT], 0
    leaf.trail[0] = ROOT
    while node.visits > 0:
        if depth == 0 and search.gumbel:
            index = gumbel_child(tree, search.noise, search.done, search.simulations)
        else:
            index = puct_child(tree, node, search.noise, search.noise_share if depth == 0 else 0.0)
        node, depth = tree[index], depth + 1
        leaf.trail[depth] = index
        push(pos, node.move)
    leaf.depth = depth


@inline
def _mark_waiting(tree: Tree, leaf: Any, change: int) -> None:
    for level in range(leaf.depth + 1):
        tree[leaf.trail[level]].tried += change


@inline
def _goes_on(tree: Tree, search: Any, points: int) -> bool:
    has_room = tree[0].first_child + points <= len(tree)
    return bool(search.done < search.simulations and tree[ROOT].winner == UNPROVEN and has_room)


@kernel
def gather_leaves(
    geo: Geometry,
    roots: Positions,
    trees: Tree,
    searches: Records,
    most_a_tree: int,
    leaves: Records,
    positions: Positions,
    masks: Masks,
) -> int:
    """Fill `leaves`, `positions` and `masks`, and return how many. None means that all is done."""
    count = 0
    for row in range(len(searches)):
        tree, search, root, most = trees[row], searches[row], roots[row], count + most_a_tree
        while count < most and _goes_on(tree, search, masks.shape[1]):
            leaf, pos = leaves[count], positions[count]
            leaf.row, pos.length = row, 0
            for index in range(root.length):
                push(pos, root.path[index].point)
            _descend(tree, search, pos, leaf)
            node = tree[leaf.trail[leaf.depth]]
            if node.tried > 0:  # it is in this batch already
                break
            search.done += leaf.depth > 0
            expand_with_tactics(geo, pos, tree, node)
            if node.winner != UNPROVEN:
                back_up_values(tree, leaf.trail, leaf.depth)
                continue
            _mark_waiting(tree, leaf, 1)
            for action in range(masks.shape[1]):
                masks[count, action] = False
            for index in range(node.first_child, node.first_child + node.children):
                masks[count, tree[index].move] = True
            count += 1
    return count


@inline
def _playout_result(geo: Geometry, pos: Position, playouts: int, rng: RandomState) -> float:
    length, me, wins = pos.length, mover(pos), 0
    for _ in range(playouts):
        wins += play_out(geo, pos, rng) == me
        pos.length = length
    return wins / playouts


@kernel
def absorb_leaves(
    geo: Geometry,
    trees: Tree,
    leaves: Records,
    positions: Positions,
    logits: Logits,
    values: Values,
    playouts: int,
    rng: RandomState,
) -> None:
    """Put the network's answers into the trees. With `playouts`, those replace its values."""
    for slot in range(len(values)):
        leaf = leaves[slot]
        tree = trees[leaf.row]
        node = tree[leaf.trail[leaf.depth]]
        set_priors(tree, node, logits[slot])
        if playouts > 0:
            node.total = _playout_result(geo, positions[slot], playouts, rng)
        else:
            node.total = (1 + min(max(values[slot], -1.0), 1.0)) / 2
        _mark_waiting(tree, leaf, -1)
        back_up_values(tree, leaf.trail, leaf.depth)
