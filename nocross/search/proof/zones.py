"""Proofs that hold wherever the segments that they rest on are alike, as in partition search.

A proof's zone is two sets of segments. The winner draws the `needed` ones, which must be free. The
`barred` ones would give the loser a move that the proof does not answer, and must be gone. All the
others may differ, so one proof decides a great many positions.

Positions with the same pen and the same free segments at it share a key. The key's bucket lists
the latest zones that were found for them. It only says where to look: a zone is compared in full.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board, Table, digest, load, store
from nocross.search.proof.proofs import set_terms, terms_of
from nocross.search.proof.segments import new_sets
from nocross.support.jit import inline
from nocross.support.llvm import aligned

UNKNOWN = -1
MOST_ZONES = 2**17

# Most proofs take a few nodes. They go round a ring of their own, which fits the processor's cache
# and so does not push out the dear ones.
_CHEAP_ZONES = 2**13
_CHEAP_NODES = 16  # a proof that took fewer is cheap
_WAYS = 7  # the zones in which the mover wins that a bucket lists, and as many for a loss
_CHEAP_WAYS = 3  # the first of those, which are for cheap ones
_TAG_BITS = 2**32 - 2 * MOST_ZONES  # a slot's bits above its zone, which hold some of the key
_MIXER = 0x2545F4914F6CDD1D
_PROMISE_STEP = 0.3

# A bucket fills a cache line.
_BUCKET = np.dtype(
    [
        ("slots", "u4", (2, _WAYS)),  # [whether the mover wins, way]: a tag and a zone's index
        ("promise", "f8"),  # from -1 to 1: whether the player who moved here has lately won
    ]
)
_FACTS = np.dtype(
    [
        ("least", "f8"),  # the least energy that the winner needs
        ("most", "f8"),  # the most energy that the loser may have
        ("era", "i8"),  # that in which the zone was found
        ("slack", "i2"),  # -FAR, plus the plies within which the game ends
        ("pen", "i2"),  # the point that the pen is at
        ("wins", "?"),  # whether the player to move is the winner
    ],
    align=True,
)
_STATE = np.dtype(
    [
        ("era", "i8"),  # a new one begins when the segments are numbered anew
        ("cheap_zones", "i8"),  # the size of the cheap ring, which lies before the dear one
        ("next_cheap", "i8"),  # the place in each ring that the next zone takes
        ("next_dear", "i8"),
    ]
)


class Zones(NamedTuple):
    """Two rings of zones, in each of which a new one takes the place of the oldest."""

    sets: Table  # two rows for each zone: its needed and its barred segments
    facts: NDArray[Any]  # a record for each zone
    buckets: NDArray[Any]  # by a key's low bits
    state: NDArray[Any]  # one record


def new_zones(count: int) -> Zones:
    """Return empty rings for `count` dear zones, which is a power of two, and for cheap ones."""
    cheap = min(count, _CHEAP_ZONES)
    state = np.zeros(1, _STATE)
    state["era"] = 1  # so that the facts, which start as zeros, are of an earlier one
    state["cheap_zones"] = cheap
    return Zones(
        sets=new_sets(2 * (cheap + count), zeroed=False),
        facts=np.zeros(cheap + count, _FACTS),
        buckets=aligned(max(count // 2, cheap), _BUCKET),
        state=state,
    )


@inline
def forget_zones(zones: Zones) -> None:
    """Outdate every zone at once."""
    zones.state[0].era += 1


@inline
def key_of(pen: int, moves: Board) -> int:
    """Return the key of the positions with this pen, and these free segments at it."""
    mixed = (digest(moves) + pen) * _MIXER
    return int(mixed ^ (mixed >> 32))


@inline
def bucket_of(zones: Zones, key: int) -> Any:
    """Return the record that lists a key's zones. Other keys may share it."""
    return zones.buckets[np.uint64(key & (len(zones.buckets) - 1))]


@inline
def _tag(key: int) -> int:
    return (key >> 32) & _TAG_BITS


@inline
def sets_of(zones: Zones, zone: int) -> tuple[Board, Board]:
    """Return a zone's needed and barred segments."""
    return load(zones.sets, 2 * zone), load(zones.sets, 2 * zone + 1)


@inline
def find_zone(
    zones: Zones,
    key: int,
    pen: int,
    free: Board,
    wins: bool,
    winners_energy: float,
    losers_energy: float,
) -> int:
    """Return a zone that shows that the mover `wins`, or loses, in a position. Else UNKNOWN."""
    slots = bucket_of(zones, key).slots
    tag = _tag(key)
    for way in range(_WAYS):
        zone = int(slots[int(wins), way] ^ tag)  # far too large if the slot has another tag
        if zone < len(zones.facts):  # the tag is only a filter: the zone may be another's by now
            facts = zones.facts[np.uint64(zone)]
            is_alike = facts.pen == pen and facts.wins == wins and facts.era == zones.state[0].era
            if is_alike and facts.least <= winners_energy and facts.most >= losers_energy:
                needed, barred = sets_of(zones, zone)
                misfits = (needed & ~free) | (barred & free)
                if not bool(misfits):
                    return zone
    return UNKNOWN


@inline
def add_zone(
    zones: Zones, position: Any, wins: bool, needed: Board, barred: Board, nodes: int
) -> None:
    """Store a proof that took so many `nodes`. `position` has a `key`, a `pen` and its terms."""
    zone, first_way, last_way = _next_place(zones, nodes)
    store(zones.sets, 2 * zone, needed)
    store(zones.sets, 2 * zone + 1, barred)
    facts = zones.facts[np.uint64(zone)]
    facts.era = zones.state[0].era
    facts.pen = position.pen
    facts.wins = wins
    set_terms(facts, terms_of(position))

    # The newest comes first in its bucket, and the oldest of its kind drops out.
    bucket = bucket_of(zones, position.key)
    for way in range(last_way, first_way, -1):
        bucket.slots[int(wins), way] = bucket.slots[int(wins), way - 1]
    bucket.slots[int(wins), first_way] = _tag(position.key) | zone
    result = -1.0 if wins else 1.0  # for the player who moved here
    bucket.promise += _PROMISE_STEP * (result - bucket.promise)


@inline
def _next_place(zones: Zones, nodes: int) -> tuple[int, int, int]:
    """Take the next place in a proof's ring. Return it, and that ring's first and last way."""
    state = zones.state[0]
    if nodes < _CHEAP_NODES:
        zone = state.next_cheap
        state.next_cheap = (zone + 1) & (state.cheap_zones - 1)
        return zone, 0, _CHEAP_WAYS - 1
    dear_zones = len(zones.facts) - state.cheap_zones
    zone = state.cheap_zones + state.next_dear
    state.next_dear = (state.next_dear + 1) & (dear_zones - 1)
    return zone, _CHEAP_WAYS, _WAYS - 1
