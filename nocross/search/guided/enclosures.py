"""The exact prover inside the tree, at positions where the pen is shut in.

Strong games are decided there, by a fight over the last move that no network can judge. The prover
is some seventy times faster a position than a simulation, and reuses a proof wherever it fits. It
tries a node again each time that the node's visits have tripled.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nocross.game.backdrop import Backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, empty
from nocross.game.rules import Rules
from nocross.search.guided.tree import Node, Records
from nocross.search.limit import Clock
from nocross.search.proof.region import enclosure
from nocross.search.proof.segments import MOST_SEGMENTS
from nocross.search.proof.zone_search import MOST_POINTS, ZoneSpace, new_zone_space, solve_enclosure
from nocross.search.proof.zones import MOST_ZONES
from nocross.support.jit import inline, subroutine

# Each simulation earns the prover so many nodes. That leaves the tree a third of the time at least,
# which it needs to choose a move where nothing gets proven.
NODES_PER_SIMULATION = 150
NODES_PER_VISIT = 2500
MOST_NODES_PER_TRY = 100_000  # so that the clock and Ctrl-C are looked at
# A lucky proof takes LEAST_NODES * exp(sqrt(segments) / ROOTS_PER_FACTOR_E), so no try gets fewer.
LEAST_NODES = 0.08
ROOTS_PER_FACTOR_E = 1.9

_NODES_PER_SECOND = 2_500_000  # a low guess, so that a try ends in time
_NEVER = 2**31 - 1
NODES_PER_ROUND = 15_000
LEAST_ZONES = 2**8
NODES_PER_ZONE = 8
_NODES = np.dtype([(name, "i8") for name in ("left", "earned", "most_per_try", "left_in_round")])


class EnclosureProver(NamedTuple):
    """One thread's prover. A later search may take it over, with its proofs."""

    space: ZoneSpace
    nodes: Records  # one record


def new_enclosure_prover(rules: Rules, nodes: int) -> EnclosureProver:
    """With room for the proofs of so many nodes. It has none to spend yet."""
    zones = min(max(nodes // NODES_PER_ZONE, LEAST_ZONES), MOST_ZONES)
    allowed = np.array([(0, 0, MOST_NODES_PER_TRY, _NEVER)], _NODES)
    return EnclosureProver(new_zone_space(rules, 1 << zones.bit_length() >> 1), allowed)


def provers_for(
    rules: Rules, clock: Clock, threads: int, kept: Sequence[EnclosureProver] = ()
) -> Sequence[EnclosureProver]:
    """One for each thread: those `kept` from a search under these rules, or else new ones."""
    nodes = NODES_PER_SIMULATION * clock.simulations // threads
    room = min(nodes, NODES_PER_ZONE * MOST_ZONES // threads)
    provers = kept or [new_enclosure_prover(rules, room) for _ in range(threads)]
    for prover in provers:
        prover.nodes["left"], prover.nodes["earned"] = nodes, 0
    return provers


def begin_round(prover: EnclosureProver, clock: Clock) -> None:
    most = max(min(_NODES_PER_SECOND * (clock.seconds - clock.elapsed), MOST_NODES_PER_TRY), 1)
    prover.nodes[0] = *prover.nodes.item()[:2], most, min(most, NODES_PER_ROUND)


@inline
def grant_nodes(prover: EnclosureProver, count: int) -> None:
    """In place of those that it has. For a caller that looks at no clock."""
    nodes = prover.nodes[0]
    nodes.left, nodes.earned, nodes.left_in_round = count, count, _NEVER


@inline
def note_simulation(prover: EnclosureProver) -> None:
    prover.nodes[0].earned += NODES_PER_SIMULATION


@inline
def is_due(prover: EnclosureProver, node: Node) -> bool:
    nodes = prover.nodes[0]
    return bool(node.visits >= node.due and min(nodes.left, nodes.earned, nodes.left_in_round) > 0)


@subroutine
def try_to_prove(
    geo: Geometry, pos: Position, backdrop: Backdrop, node: Node, prover: EnclosureProver
) -> None:
    """`pos` is the node's position. This sets its proof, or else when its next try is due."""
    sight, ends = scratch(empty(geo), MAX_POINTS), 0
    points = enclosure(geo, pos, backdrop, sight, MOST_POINTS)
    if len(points) <= MOST_POINTS:
        for point in points:
            ends += len(sight[point])
    if len(points) > MOST_POINTS or ends > 2 * MOST_SEGMENTS:
        node.due = _NEVER
        return
    least = LEAST_NODES * math.exp(math.sqrt(ends / 2) / ROOTS_PER_FACTOR_E)
    visits_needed = int(least / NODES_PER_VISIT)
    if node.visits < visits_needed:
        node.due = visits_needed
        return
    node.due, nodes = min(3 * (node.visits + 1), _NEVER), prover.nodes[0]
    allowance = min(NODES_PER_VISIT * (node.visits + 1), nodes.most_per_try, nodes.left)
    spent, plies = solve_enclosure(geo, pos, prover.space, points, sight, allowance)
    nodes.left, nodes.earned = nodes.left - spent, nodes.earned - spent
    nodes.left_in_round -= spent
    if plies:
        plies += 1 if plies > 0 else -1
        node.proof = plies if node.mover == node.player else -plies
