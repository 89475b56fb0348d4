"""In a symmetric position, a move and its mirror images are one move to an analysis."""

from nocross.game.game import Game
from nocross.search.guided.tree import NONE, ROOT, Tree
from nocross.search.proof.prover import symmetric_groups


def mirror_images(game: Game) -> dict[int, tuple[int, ...]]:
    """For the lowest legal move of each kind, the others."""
    groups = symmetric_groups(game, game.legal_moves())
    return {move: tuple(group[1:]) for move, group in groups.items()}


def merge_mirror_images(game: Game, tree: Tree) -> None:
    """Leave a new root one child of each kind, with the priors of them all."""
    nodes, children = tree.nodes, {}
    index = nodes["first_child"][ROOT]
    while index != NONE:
        children[int(nodes["move"][index])], index = index, nodes["sibling"][index]
    for move, others in mirror_images(game).items():
        if others and move in children:
            twins = [children[move], *map(children.pop, others)]
            nodes["prior"][twins[0]] = nodes["prior"][twins].sum()
            nodes["proof"][twins[0]] = nodes["proof"][twins].max()
    chain = [*children.values(), NONE]
    nodes["first_child"][ROOT], nodes["sibling"][chain[:-1]] = chain[0], chain[1:]
