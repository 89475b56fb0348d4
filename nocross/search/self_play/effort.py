"""Which moves of self-play deserve the full search, and are learnt from.

In most positions any safe move will do, and a long search only confirms the prior. Those are also
the dearest to search, since they have the most moves.
"""

from typing import NamedTuple

from nocross.game.sampling import RandomState, random_below
from nocross.search.guided.tree import UNPROVEN, Node
from nocross.support.jit import inline

_FULL_ONE_IN = 25  # moves, however calm, so that the network knows calm positions too
_TENSE = 0.05  # a chance this far from a half shows that the choice matters
_SEEN_PLIES = 4  # the search's tactics prove an end this near without the network


class Effort(NamedTuple):
    """Simulations a move. With no quick ones, every move gets the full search."""

    quick: int
    full: int
    prover_nodes: int = 0  # for each move


@inline
def first_budget(effort: Effort, rng: RandomState) -> int:
    return effort.quick if effort.quick > 0 and random_below(rng, _FULL_ONE_IN) else effort.full


@inline
def deserves_more(effort: Effort, budget: int, root: Node) -> bool:
    return budget < effort.full and root.proof == UNPROVEN and abs(root.chance - 0.5) > _TENSE


@inline
def teaches(effort: Effort, budget: int, root: Node) -> bool:
    return budget == effort.full or abs(root.proof) > _SEEN_PLIES
