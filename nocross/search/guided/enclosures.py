"""The exact prover inside the tree, at positions where the pen is shut in with few points.

Strong games are decided there, by a fight over the last move that no network can judge. The prover
is some twenty times faster a position than a simulation, and knows a position that it has met by
another way. It tries a node again each time that the node's visits have doubled.
"""

import math
from typing import NamedTuple

import numpy as np

from nocross.game import engine
from nocross.game.backdrop import Backdrop
from nocross.game.engine import Position
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.search.guided.tree import Node, Records
from nocross.search.limit import Clock
from nocross.search.proof.proof_number import (
    PATIENCE,
    Workspace,
    new_workspace,
    search_move,
    start_afresh,
)
from nocross.search.proof.proofs import FAR, PROOF, Proofs
from nocross.search.proof.region import count_open_points
from nocross.support.jit import subroutine

ENCLOSED_POINTS = 44  # with more left to reach, the prover seldom finishes
NODES_A_VISIT = 100
NODES_A_SIMULATION = 20  # of a search's budget, which keeps its time within about double
MOST_NODES_A_TRY = 20_000  # so that the clock and Ctrl-C are looked at
# A lucky proof takes LEAST_NODES * exp(points / POINTS_A_FACTOR_E) nodes, so no try gets fewer.
LEAST_NODES = 0.1
POINTS_A_FACTOR_E = 3.5

_NODES_A_SECOND = 200_000  # a low guess, so that a try ends in time
_PROOFS_A_SECOND = 1_000_000
_NEVER = 2**31 - 1
_NODES_A_ROUND = 4000
_LEAST_SLOTS, _MOST_OPEN_NODES, _MOST_PROOFS = 2**12, 2**17, 2**21
_NODES = np.dtype([("left", "i8"), ("most_a_try", "i8"), ("left_in_round", "i8")])


class EnclosureProver(NamedTuple):
    """One thread's prover, for one search."""

    space: Workspace
    table: Proofs
    nodes: Records  # one record


def new_enclosure_prover(rules: Rules, clock: Clock | None, threads: int = 1) -> EnclosureProver:
    """With no clock, it never tries anything."""
    nodes = NODES_A_SIMULATION * clock.simulations // threads if clock else 0
    expected = min(nodes, _PROOFS_A_SECOND * clock.seconds, _MOST_PROOFS // threads) if clock else 0
    slots = max(1 << int(expected).bit_length() >> 1, _LEAST_SLOTS)
    return EnclosureProver(
        new_workspace(rules, min(8 * slots, _MOST_OPEN_NODES)),
        np.zeros(slots, PROOF),
        np.array([(nodes, MOST_NODES_A_TRY, _NODES_A_ROUND)], _NODES),
    )


def begin_round(prover: EnclosureProver, clock: Clock) -> None:
    most = max(min(_NODES_A_SECOND * (clock.seconds - clock.elapsed), MOST_NODES_A_TRY), 1)
    prover.nodes[0] = prover.nodes.item()[0], most, min(most, _NODES_A_ROUND)


@subroutine
def try_to_prove(
    geo: Geometry, pos: Position, backdrop: Backdrop, node: Node, prover: EnclosureProver
) -> None:
    """`pos` is the node's position. This sets its proof, or else when its next try is due."""
    points = count_open_points(geo, pos, backdrop, ENCLOSED_POINTS)
    if points > ENCLOSED_POINTS:
        node.due = _NEVER
        return
    visits_needed = int(LEAST_NODES * math.exp(points / POINTS_A_FACTOR_E) / NODES_A_VISIT)
    if node.visits < visits_needed:
        node.due = visits_needed
        return
    node.due, nodes = min(2 * (node.visits + 1), _NEVER), prover.nodes[0]
    allowance = min(NODES_A_VISIT * (node.visits + 1), nodes.most_a_try, nodes.left)
    root, limits = start_afresh(prover.space, node.move), (math.inf, math.inf)
    engine.pop(pos)
    spent = search_move(
        geo, pos, prover.space, prover.table, node.move, 0, limits, PATIENCE, allowance
    )
    engine.push(pos, node.move)
    nodes.left, nodes.left_in_round = nodes.left - spent, nodes.left_in_round - spent
    if root.proof == 0 or root.disproof == 0:
        plies = FAR + root.edge + 1
        node.proof = plies if (root.proof == 0) == (node.mover == node.player) else -plies
