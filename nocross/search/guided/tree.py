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

NONE = 0  # the index of no node
ROOT = 1
UNPROVEN = 0
MAX_NODES = 2**21
MAX_EDGES = 2**26
MOST_NEW_NODES = 2  # that one simulation adds: its leaf, and a short win below that

# A node's states. From READY on, its edges and statistics may be read.
LEAF = 0  # it has never been expanded
EXPANDING = 1  # a simulation has claimed it, and its value is still to come
READY = 2
ADDING_A_CHILD = 3  # a simulation has claimed its next edge

_CACHE_LINE = 64  # bytes


class Node(Protocol):
    """A move, and the position after it. This names the fields of a NODE record."""

    prior: float  # the network's share for the move
    value: float  # the mover's chance from `own_visits`: the network's, and any thinned out
    chance: float  # the search's chance for the player
    open_prior: float  # the sum of the priors of the mover's moves that are not refuted
    visits: int  # the simulations that have come back through here
    own_visits: int  # those that are not in a child
    open_visits: int  # all but those of refuted moves
    waiting: int  # simulations that are under way below it
    due: int  # the visits at which the prover next tries it
    state: int  # LEAF, EXPANDING, READY or ADDING_A_CHILD
    first_edge: int  # the index from which the untried moves lie side by side, the likeliest first
    edges: int  # how many untried moves there are
    first_child: int  # the index of the latest child, or NONE
    sibling: int  # the parent's next child, or NONE
    move: int  # the action
    proof: int  # plies to the end with the move: above 0 if the player wins, below if not; UNPROVEN
    player: int  # who made the move
    mover: int  # who is to move, which is the same player only after the start point


def _on_own_cache_line(fields: dict[str, str]) -> np.dtype[np.void]:
    """Return a record that fills a cache line, so that threads do not contend for its neighbour."""
    names = list(fields)
    formats = list(fields.values())
    return np.dtype({"names": names, "formats": formats, "itemsize": _CACHE_LINE}, align=True)


NODE = _on_own_cache_line(
    {
        "prior": "f4",
        "value": "f4",
        "chance": "f4",
        "open_prior": "f4",
        "visits": "i4",
        "own_visits": "i4",
        "open_visits": "i4",
        "waiting": "i4",
        "due": "i4",
        "state": "i4",
        "first_edge": "i4",
        "edges": "i4",
        "first_child": "i4",
        "sibling": "i4",
        "move": "i2",
        "proof": "i2",
        "player": "i1",
        "mover": "i1",
    }
)
EDGE = np.dtype(
    [
        ("prior", "f4"),  # the network's share for the move
        ("move", "i2"),  # the action
    ]
)
USAGE = _on_own_cache_line(
    {
        "nodes": "i4",  # the first node that is not in use
        "edges": "i4",  # and the first such edge
        "started": "i4",  # the simulations that the present search has begun
    }
)
Records = NDArray[Any]


class Tree(NamedTuple):
    """One tree, or several: then each array has a row for each tree."""

    nodes: Records  # of NODE, with the root at ROOT
    edges: Records  # of EDGE
    usage: Records  # one record of USAGE


def size_for(simulations: int, points: int) -> tuple[int, int]:
    """Return the most nodes and edges that a search adds, the root's children included."""
    nodes = ROOT + 1 + points + MOST_NEW_NODES * simulations
    expansions = simulations + 1
    return nodes, expansions * points


def new_trees(count: int, nodes: int, edges: int) -> Tree:
    """Return so many trees with a bare root, a row each. What is never used takes no memory."""
    rows = aligned(count * nodes, NODE, zeroed=False).reshape(count, nodes)
    bytes_to_root = (ROOT + 1) * NODE.itemsize
    rows.view(np.uint8)[:, :bytes_to_root] = 0
    usage = np.zeros((count, 1), USAGE)
    usage["nodes"] = ROOT + 1
    return Tree(rows, np.empty((count, edges), EDGE), usage)


def new_tree(nodes: int, edges: int) -> Tree:
    """Return a bare root in a tree of this size, or of the largest size."""
    trees = new_trees(1, min(nodes, MAX_NODES), min(edges, MAX_EDGES))
    return Tree(trees.nodes[0], trees.edges[0], trees.usage[0])


def usage_of(tree: Tree) -> tuple[int, int]:
    """Return how many nodes and edges are in use."""
    nodes, edges, _started = tree.usage.item()
    return nodes, edges


def simulations_of(tree: Tree) -> int:
    """Return how many simulations the present search has begun."""
    return int(tree.usage["started"][0])


@inline
def node_at(tree: Tree, index: int) -> Node:
    """Return a node. The index is made unsigned, which saves the test for a negative one."""
    node: Node = tree.nodes[np.uint64(index)]
    return node


@inline
def edge_at(tree: Tree, index: int) -> Any:
    """Return an edge, as `node_at` does a node."""
    return tree.edges[np.uint64(index)]


@inline
def make_leaf(node: Node) -> None:
    """Drop all that lies below the node. Its own statistics stay."""
    node.state = LEAF
    node.edges = 0
    node.first_child = NONE
    node.waiting = 0


@inline
def clear_tree(tree: Tree) -> None:
    """Leave only a bare root."""
    root = node_at(tree, ROOT)
    make_leaf(root)
    root.visits = root.own_visits = 0
    root.proof = UNPROVEN
    usage = tree.usage[0]
    usage.nodes = ROOT + 1
    usage.edges = 0


@inline
def add_child(tree: Tree, node: Node, move: int, prior: float, proof: int) -> int:
    """Put a new leaf before the other children of a claimed node, and return its index."""
    index: int = fetch_add(tree.usage[0], "nodes", 1)
    child = node_at(tree, index)
    make_leaf(child)
    child.move = move
    child.prior = prior
    child.proof = proof
    child.player = node.mover
    child.visits = child.own_visits = 0
    child.due = 1
    child.sibling = node.first_child
    publish(node, "first_child", index)
    return index


@inline
def put_likeliest_edge_first(tree: Tree, first: int, count: int) -> None:
    """Swap the likeliest of some edges to the front. Most are never tried, so none are sorted."""
    if count == 0:
        return
    best = first
    highest = edge_at(tree, first).prior
    for index in range(first + 1, first + count):
        prior = edge_at(tree, index).prior
        best = index if prior > highest else best  # with no branch, which would often miss
        highest = max(prior, highest)
    front = edge_at(tree, first)
    likeliest = edge_at(tree, best)
    front.move, likeliest.move = likeliest.move, front.move
    front.prior, likeliest.prior = likeliest.prior, front.prior


@inline
def try_next_edge(tree: Tree, node: Node) -> int:
    """Turn a claimed node's likeliest edge into a child, and return its index."""
    first = node.first_edge
    left = acquire(node, "edges") - 1
    front = edge_at(tree, first)
    last = edge_at(tree, first + left)
    index = add_child(tree, node, front.move, front.prior, UNPROVEN)
    front.move = last.move
    front.prior = last.prior
    put_likeliest_edge_first(tree, first, left)
    publish(node, "edges", left)  # last, so that no thread sees the node short of a move
    return index
