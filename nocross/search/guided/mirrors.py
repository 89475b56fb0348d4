"""In a symmetric position, a move and its mirror images are one move to an analysis."""

from itertools import pairwise

from nocross.game.game import Game
from nocross.search.guided.tree import NONE, ROOT, Tree
from nocross.search.proof.prover import symmetric_groups


def mirror_images(game: Game) -> dict[int, tuple[int, ...]]:
    """Return, for the lowest legal move of each kind, the others of that kind."""
    groups = symmetric_groups(game, game.legal_moves())
    return {lowest: tuple(others) for lowest, *others in groups.values()}


def merge_mirror_images(game: Game, tree: Tree) -> None:
    """Leave a new root one child of each kind, with the priors of them all."""
    priors = tree.nodes["prior"]
    proofs = tree.nodes["proof"]
    children = _children_of_root(tree)
    for move, images in mirror_images(game).items():
        if images and move in children:  # a blunder has no child
            kept = children[move]
            dropped = [children.pop(image) for image in images]
            priors[kept] = priors[[kept, *dropped]].sum()
            proofs[kept] = proofs[[kept, *dropped]].max()

    chain = [*children.values(), NONE]
    tree.nodes["first_child"][ROOT] = chain[0]
    siblings = tree.nodes["sibling"]
    for child, following in pairwise(chain):
        siblings[child] = following


def _children_of_root(tree: Tree) -> dict[int, int]:
    """Return the indices of the root's children by their moves, in the tree's order."""
    moves = tree.nodes["move"]
    siblings = tree.nodes["sibling"]
    children = {}
    index = tree.nodes["first_child"][ROOT]
    while index != NONE:
        children[int(moves[index])] = index
        index = siblings[index]
    return children
