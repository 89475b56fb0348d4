"""The guided search's tree. A move gets a node when it is first tried; until then it is an edge.

Threads share a tree without a lock. They claim a node to expand it or to add a child. Its
statistics are worked out anew from its children at each visit, so a lost update does no harm.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nocross.support.atomic import acquire, fetch_add, publish
from nocross.support.jit import inline
from nocross.support.llvm import aligned

NONE, ROOT = 0, 1
UNPROVEN = 0
LEAF, EXPANDING, READY, ADDING_A_CHILD = range(4)  # a node's states
MAX_NODES = 2**21
MAX_EDGES = 2**26


class Node(Protocol):
    """A move, and the position after it. `player` made the move, and `mover` is to move."""

    prior: float  # of the move
    value: float  # the mover's chance from `own_visits`: the network's, and any thinned out
    chance: float  # the search's chance for the player
    open_prior: float  # the priors of the mover's moves that are not refuted
    visits: int
    own_visits: int  # those that are not in a child
    open_visits: int  # without those of refuted moves
    waiting: int  # simulations that are under way below it
    due: int  # the visits at which the prover next tries it
    state: int
    first_edge: int  # the untried moves lie side by side, the likeliest first
    edges: int
    first_child: int
    sibling: int
    move: int
    proof: int  # plies to the end, the move included: positive if the player wins, else negative
    player: int
    mover: int


def _record(itemsize: int, **names: str) -> np.dtype[np.void]:
    """Fields by type, on a cache line of their own so that threads do not contend for it."""
    fields = [(name, kind) for kind, listed in names.items() for name in listed.split()]
    names_, formats = zip(*fields, strict=True)
    return np.dtype({"names": names_, "formats": formats, "itemsize": itemsize}, align=True)


NODE = _record(
    64,
    f4="prior value chance open_prior",
    i4="visits own_visits open_visits waiting due state first_edge edges first_child sibling",
    i2="move proof",
    i1="player mover",
)
EDGE = np.dtype([("prior", "f4"), ("move", "i2")])
USAGE = _record(64, i4="nodes edges started")  # the last counts the present search's simulations
Records = NDArray[Any]


class Tree(NamedTuple):
    nodes: Records
    edges: Records
    usage: Records  # one record


def room_for(simulations: int, points: int) -> tuple[int, int]:
    """The most nodes and edges that a search adds, the root's children included."""
    return 2 * simulations + points + ROOT + 1, (simulations + 1) * points


def new_trees(count: int, nodes: int, edges: int) -> Tree:
    """Trees with a bare root, a row each. Unused room takes no memory."""
    rows = aligned(count * nodes, NODE, zeroed=False).reshape(count, nodes)
    rows.view(np.uint8)[:, : (ROOT + 1) * NODE.itemsize] = 0
    usage = np.zeros((count, 1), USAGE)
    usage["nodes"] = ROOT + 1
    return Tree(rows, np.empty((count, edges), EDGE), usage)


def new_tree(nodes: int, edges: int) -> Tree:
    trees = new_trees(1, min(nodes, MAX_NODES), min(edges, MAX_EDGES))
    return Tree(*(part[0] for part in trees))


def usage_of(tree: Tree) -> tuple[int, int]:
    """The nodes and the edges in use."""
    nodes, edges, _ = tree.usage.item()
    return nodes, edges


@inline
def node_at(tree: Tree, index: int) -> Node:
    node: Node = tree.nodes[np.uint64(index)]
    return node


@inline
def edge_at(tree: Tree, index: int) -> Any:
    return tree.edges[np.uint64(index)]


@inline
def make_leaf(node: Node) -> None:
    node.state = node.edges = node.first_child = node.waiting = 0


@inline
def clear_tree(tree: Tree) -> None:
    root, usage = node_at(tree, ROOT), tree.usage[0]
    make_leaf(root)
    root.visits = root.own_visits = 0
    root.proof, usage.nodes, usage.edges = UNPROVEN, ROOT + 1, 0


@inline
def add_child(tree: Tree, node: Node, move: int, prior: float, proof: int) -> int:
    index: int = fetch_add(tree.usage[0], "nodes", 1)
    child = node_at(tree, index)
    make_leaf(child)
    child.move, child.prior, child.proof, child.player = move, prior, proof, node.mover
    child.visits, child.own_visits, child.due, child.sibling = 0, 0, 1, node.first_child
    publish(node, "first_child", index)
    return index


@inline
def put_likeliest_edge_first(tree: Tree, first: int, count: int) -> None:
    if count == 0:
        return
    best, highest = first, edge_at(tree, first).prior
    for index in range(first + 1, first + count):
        prior = edge_at(tree, index).prior
        best, highest = (index if prior > highest else best), max(prior, highest)
    front, likeliest = edge_at(tree, first), edge_at(tree, best)
    front.move, likeliest.move = likeliest.move, front.move
    front.prior, likeliest.prior = highest, front.prior


@inline
def try_next_edge(tree: Tree, node: Node) -> int:
    """Turn the likeliest edge into a child. The caller has claimed the node."""
    first, left = node.first_edge, acquire(node, "edges") - 1
    front, last = edge_at(tree, first), edge_at(tree, first + left)
    index = add_child(tree, node, front.move, front.prior, UNPROVEN)
    front.move, front.prior = last.move, last.prior
    put_likeliest_edge_first(tree, first, left)
    publish(node, "edges", left)  # last, so that no thread sees the node short of a move
    return index
