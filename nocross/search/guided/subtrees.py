"""Copying part of a tree: to go on from a later position, or to thin out a full tree."""

import numpy as np

from nocross.search.guided.puct import movers_chance
from nocross.search.guided.tree import (
    LEAF,
    NONE,
    ROOT,
    Node,
    Tree,
    clear_tree,
    make_leaf,
    new_tree,
    node_at,
    usage_of,
)
from nocross.support.jit import inline, kernel

_MOST_EXPANDED = 2**15  # in a copy, so that making one takes a few hundredths of a second
_SAMPLES = 2048  # of the nodes, to tell how many visits the most visited have


def subtree(tree: Tree, index: int, spare: tuple[int, int] = (0, 0)) -> Tree:
    """Return a copy of what lies below a node, with so many `spare` nodes and edges.

    In a large tree the least visited nodes become leaves again, and keep their statistics.
    """
    nodes, edges = usage_of(tree)
    spare_nodes, spare_edges = spare
    least_visits = 0
    if nodes > _MOST_EXPANDED:
        step = nodes // _SAMPLES
        sampled_visits = tree.nodes["visits"][ROOT:nodes:step]
        least_visits = int(np.quantile(sampled_visits, 1 - _MOST_EXPANDED / nodes)) + 1
    copy = new_tree(nodes + spare_nodes, edges + spare_edges)
    copy_subtree(tree, index, copy, least_visits)
    return copy


def trimmed(tree: Tree) -> Tree:
    """Return the tree in arrays that hold only what is in use."""
    nodes, edges = usage_of(tree)
    return Tree(tree.nodes[:nodes].copy(), tree.edges[:edges].copy(), tree.usage)


@kernel
def child_with(tree: Tree, move: int) -> int:
    """Return the root's child for a move, or NONE if it has none."""
    index = int(node_at(tree, ROOT).first_child)
    while index != NONE and node_at(tree, index).move != move:
        index = node_at(tree, index).sibling
    return index


@kernel
def copy_subtree(source: Tree, top: int, target: Tree, least_visits: int) -> None:
    """Make `target` a copy of what lies below the node `top`, or a bare root if that is NONE.

    It goes breadth first, with the target as its queue: a node is copied as it is, and when its
    turn comes it is pointed to copies of its edges and children. One with fewer than
    `least_visits` becomes a leaf instead. The target must be large enough for all of the source.
    """
    if top == NONE:
        clear_tree(target)
        return
    target.nodes[ROOT] = source.nodes[top]
    next_node = ROOT + 1
    next_edge = 0
    index = ROOT
    while index < next_node:
        node = node_at(target, index)
        if index > ROOT and 0 < node.visits < least_visits:
            node.value = movers_chance(node)
            node.own_visits = node.visits
            make_leaf(node)
        next_edge = _copy_edges(source, target, node, next_edge)
        next_node = _copy_children(source, target, node, next_node)
        index += 1
    target.usage[0].nodes = next_node
    target.usage[0].edges = next_edge
    if node_at(target, ROOT).state == LEAF:
        clear_tree(target)  # its proof would be of no use without the move that bears it out


@inline
def _copy_edges(source: Tree, target: Tree, node: Node, place: int) -> int:
    """Copy a node's edges to a place in the target, and return the next free place."""
    for offset in range(node.edges):
        target.edges[place + offset] = source.edges[node.first_edge + offset]
    node.first_edge = place
    return place + node.edges


@inline
def _copy_children(source: Tree, target: Tree, node: Node, place: int) -> int:
    """Copy a node's children to a place in the target, and return the next free place."""
    child = node.first_child
    if child != NONE:
        node.first_child = place
    while child != NONE:
        target.nodes[place] = source.nodes[child]
        child = node_at(source, child).sibling
        node_at(target, place).sibling = place + 1 if child != NONE else NONE
        place += 1
    return place
