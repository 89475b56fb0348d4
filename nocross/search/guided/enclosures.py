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
from nocross.game.bitboard import Board, Boards, scratch
from nocross.game.engine import MAX_POINTS, Position
from nocross.game.geometry import Geometry, empty
from nocross.game.rules import Rules
from nocross.search.guided.tree import Node, Records
from nocross.search.limit import Meter
from nocross.search.proof.region import enclosure
from nocross.search.proof.segments import MOST_SEGMENTS
from nocross.search.proof.zone_search import MOST_POINTS, ZoneSpace, new_zone_space, solve_enclosure
from nocross.search.proof.zones import MOST_ZONES
from nocross.support.jit import inline, subroutine

# Each simulation earns the prover so many nodes. That leaves the tree a third of the time at least,
# which it needs to choose a move where nothing gets proven.
NODES_PER_SIMULATION = 150
NODES_PER_VISIT = 2500  # of the tree's node, for one try at it
MOST_NODES_PER_TRY = 100_000  # so that the time and Ctrl-C are looked at
NODES_PER_ROUND = 15_000  # after which no new try begins before such a look
# A lucky proof takes LEAST_NODES * exp(sqrt(segments) / ROOTS_PER_FACTOR_E), so no try gets fewer.
LEAST_NODES = 0.08
ROOTS_PER_FACTOR_E = 1.9
LEAST_ZONES = 2**8
NODES_PER_ZONE = 8  # the prover has space for one proof in so many nodes

_RETRY_FACTOR = 3
_NODES_PER_SECOND = 2_500_000  # a low guess, so that a try ends in time
_ENDLESS = 2**31 - 1  # more visits or nodes than there will ever be

# The nodes that the prover may spend. A try needs some of all three kinds to be left.
_ALLOWANCE = np.dtype(
    [
        ("left", "i8"),  # in the whole search
        ("earned", "i8"),  # by the simulations so far, less those spent
        ("most_per_try", "i8"),  # fewer than MOST_NODES_PER_TRY when the time is nearly up
        ("left_in_round", "i8"),  # until the search next looks at its meter
    ]
)


class EnclosureProver(NamedTuple):
    """One thread's prover. A later search may take it over, with its proofs."""

    space: ZoneSpace  # its proofs, and the memory that it works in
    nodes: Records  # one record of _ALLOWANCE


def new_enclosure_prover(rules: Rules, nodes: int) -> EnclosureProver:
    """Return a prover with space for the proofs of so many nodes. It has none to spend yet."""
    wanted = min(max(nodes // NODES_PER_ZONE, LEAST_ZONES), MOST_ZONES)
    zones = 2 ** (wanted.bit_length() - 1)  # rounded down to a power of two
    allowance = np.zeros(1, _ALLOWANCE)
    allowance["most_per_try"] = MOST_NODES_PER_TRY
    allowance["left_in_round"] = _ENDLESS
    return EnclosureProver(new_zone_space(rules, zones), allowance)


def provers_for(
    rules: Rules, meter: Meter, threads: int, kept: Sequence[EnclosureProver] = ()
) -> Sequence[EnclosureProver]:
    """Return a prover for each thread: those `kept` from a search with these rules, or new ones."""
    nodes = NODES_PER_SIMULATION * meter.simulations // threads
    remembered_nodes = min(nodes, NODES_PER_ZONE * MOST_ZONES // threads)
    provers = kept or [new_enclosure_prover(rules, remembered_nodes) for _ in range(threads)]
    for prover in provers:
        prover.nodes["left"] = nodes
        prover.nodes["earned"] = 0
    return provers


def begin_round(prover: EnclosureProver, meter: Meter) -> None:
    """Give the prover its nodes until the next look at the meter, as far as the time allows."""
    in_time = _NODES_PER_SECOND * meter.seconds_left
    most = int(max(min(in_time, MOST_NODES_PER_TRY), 1))
    prover.nodes["most_per_try"] = most
    prover.nodes["left_in_round"] = min(most, NODES_PER_ROUND)


@inline
def has_had_its_round(prover: EnclosureProver) -> bool:
    """Return whether the search should pause, to look at its meter."""
    return bool(prover.nodes[0].left_in_round <= 0)


@inline
def grant_nodes(prover: EnclosureProver, count: int) -> None:
    """Give the prover so many nodes in place of those it has, for a caller that keeps no time."""
    nodes = prover.nodes[0]
    nodes.left = count
    nodes.earned = count
    nodes.left_in_round = _ENDLESS


@inline
def note_simulation(prover: EnclosureProver) -> None:
    """Pay the prover what a simulation earns it."""
    prover.nodes[0].earned += NODES_PER_SIMULATION


@inline
def is_due(prover: EnclosureProver, node: Node) -> bool:
    """Return whether the node has the visits for another try, and the prover the nodes."""
    nodes = prover.nodes[0]
    return bool(node.visits >= node.due and min(nodes.left, nodes.earned, nodes.left_in_round) > 0)


@subroutine
def try_to_prove(
    geo: Geometry, pos: Position, backdrop: Backdrop, node: Node, prover: EnclosureProver
) -> None:
    """Set the proof of the node whose position is `pos`, or else when its next try is due."""
    sight = scratch(empty(geo), MAX_POINTS)
    points = enclosure(geo, pos, backdrop, sight, MOST_POINTS)
    visits_needed = _visits_for_a_try(points, sight)
    if node.visits < visits_needed:
        node.due = visits_needed
        return

    visits = node.visits + 1  # with the present one
    node.due = min(_RETRY_FACTOR * visits, _ENDLESS)
    nodes = prover.nodes[0]
    allowance = min(NODES_PER_VISIT * visits, nodes.most_per_try, nodes.left)
    spent, movers_plies = solve_enclosure(geo, pos, prover.space, points, sight, allowance)
    nodes.left -= spent
    nodes.earned -= spent
    nodes.left_in_round -= spent

    if movers_plies != 0:
        plies = abs(movers_plies) + 1  # with the node's own move
        winner = node.mover if movers_plies > 0 else 1 - node.mover
        node.proof = plies if winner == node.player else -plies


@inline
def _visits_for_a_try(points: Board, sight: Boards) -> int:
    """Return the visits that pay for a lucky proof, which are endless if the enclosure is large."""
    if len(points) > MOST_POINTS:
        return _ENDLESS
    segment_ends = 0
    for point in points:
        segment_ends += len(sight[point])
    segments = segment_ends / 2
    if segments > MOST_SEGMENTS:
        return _ENDLESS
    least_nodes = LEAST_NODES * math.exp(math.sqrt(segments) / ROOTS_PER_FACTOR_E)
    return int(least_nodes / NODES_PER_VISIT)
