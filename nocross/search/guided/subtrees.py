"""Copying part of a tree: to go on from a later position, or to make room."""

import numpy as np

from nocross.search.guided.puct import movers_chance
from nocross.search.guided.tree import (
    LEAF,
    NONE,
    ROOT,
    Tree,
    clear_tree,
    make_leaf,
    new_tree,
    node_at,
    usage_of,
)
from nocross.support.jit import kernel

_MOST_EXPANDED = 2**15  # in a copy, so that making one takes a few hundredths of a second
_SAMPLES = 2048


def subtree(tree: Tree, index: int, room: tuple[int, int] = (0, 0)) -> Tree:
    """What lies below a node, with `room` for more nodes and edges.

    In a large tree the least visited nodes become leaves again, and keep their statistics.
    """
    nodes, edges = usage_of(tree)
    least_visits = 0
    if nodes > _MOST_EXPANDED:
        visits = tree.nodes["visits"][ROOT : nodes : nodes // _SAMPLES]
        least_visits = int(np.quantile(visits, 1 - _MOST_EXPANDED / nodes)) + 1
    copy = new_tree(nodes + room[0], edges + room[1])
    copy_subtree(tree, index, copy, least_visits)
    return copy


def trimmed(tree: Tree) -> Tree:
    nodes, edges = usage_of(tree)
    return Tree(tree.nodes[:nodes].copy(), tree.edges[:edges].copy(), tree.usage)


@kernel
def child_with(tree: Tree, move: int) -> int:
    """The root's child for a move, or NONE if it has none."""
    index = int(node_at(tree, ROOT).first_child)
    while index != NONE and node_at(tree, index).move != move:
        index = node_at(tree, index).sibling
    return index


@kernel
def copy_subtree(source: Tree, top: int, target: Tree, least_visits: int) -> None:
    """The target must have room for all of the source."""
    if top == NONE:
        clear_tree(target)
        return
    target.nodes[ROOT] = source.nodes[top]
    index, nodes, edges = ROOT, ROOT + 1, 0
    while index < nodes:
        node = node_at(target, index)
        if index > ROOT and 0 < node.visits < least_visits:
            node.value, node.own_visits = movers_chance(node), node.visits
            make_leaf(node)
        for offset in range(node.edges):
            target.edges[edges + offset] = source.edges[node.first_edge + offset]
        node.first_edge, edges = edges, edges + node.edges
        child, node.first_child = node.first_child, nodes if node.first_child != NONE else NONE
        while child != NONE:
            target.nodes[nodes] = source.nodes[child]
            child, nodes = node_at(source, child).sibling, nodes + 1
            node_at(target, nodes - 1).sibling = nodes if child != NONE else NONE
        index += 1
    target.usage[0].nodes, target.usage[0].edges = nodes, edges
    if node_at(target, ROOT).state == LEAF:
        clear_tree(target)  # its proof would be of no use without the move that bears it out
