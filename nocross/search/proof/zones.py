"""Proofs that hold wherever the segments that they rest on are alike, as in partition search.

A proof's zone is two sets of segments. The winner draws the `needed` ones, which must be free. The
`barred` ones would give the loser a move that the proof does not answer, and must be gone. All the
others may differ, so one proof decides a great many positions.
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
_CHEAP_ZONES, _CHEAP_NODES = 2**13, 16
_CHEAP_WAYS, _WAYS = 3, 7
_TAG = 2**32 - 2 * MOST_ZONES  # a slot's bits above its zone, which hold some of the key
_MIXER = 0x2545F4914F6CDD1D
_PROMISE_STEP = 0.3
# The positions with one pen and one set of moves share a key. A bucket fills a cache line.
_BUCKET = np.dtype([("slots", "u4", (2, _WAYS)), ("promise", "f8")])
_FACTS = np.dtype(
    [("least", "f8"), ("most", "f8"), ("era", "i8"), ("edge", "i2"), ("pen", "i2"), ("wins", "?")],
    align=True,
)
_STATE = np.dtype([(name, "i8") for name in ("era", "ring_size", "next_cheap", "next_dear")])


class Zones(NamedTuple):
    """Two rings, in each of which a new zone takes the place of the oldest."""

    sets: Table  # the needed and the barred segments, by turns
    facts: NDArray[Any]
    buckets: NDArray[Any]
    state: NDArray[Any]  # one record


def new_zones(count: int) -> Zones:
    """With room for `count` dear ones, which is a power of two."""
    cheap = min(count, _CHEAP_ZONES)
    return Zones(
        new_sets(2 * (cheap + count), zeroed=False),
        np.zeros(cheap + count, _FACTS),
        aligned(max(count // 2, cheap), _BUCKET),
        np.array([(1, cheap, 0, 0)], _STATE),
    )


@inline
def forget_zones(zones: Zones) -> None:
    zones.state[0].era += 1


@inline
def key_of(pen: int, moves: Board) -> int:
    mixed = (digest(moves) + pen) * _MIXER
    return int(mixed ^ mixed >> 32)


@inline
def bucket_of(zones: Zones, key: int) -> Any:
    """Its `promise`, from -1 to 1, says whether the player who moved there has lately won."""
    return zones.buckets[np.uint64(key & (len(zones.buckets) - 1))]


@inline
def _tag(key: int) -> int:
    return (key >> 32) & _TAG


@inline
def sets_of(zones: Zones, zone: int) -> tuple[Board, Board]:
    return load(zones.sets, 2 * zone), load(zones.sets, 2 * zone + 1)


@inline
def find_zone(
    zones: Zones, key: int, pen: int, free: Board, wins: bool, winners: float, losers: float
) -> int:
    """A zone in which the mover wins, or loses, with these energies. Else UNKNOWN."""
    slots, tag = bucket_of(zones, key).slots, _tag(key)
    for way in range(_WAYS):
        zone = int(slots[int(wins), way] ^ tag)
        if zone < len(zones.facts):  # the tag is only a filter: the zone may be another's by now
            facts = zones.facts[np.uint64(zone)]
            is_alike = facts.pen == pen and facts.wins == wins and facts.era == zones.state[0].era
            if is_alike and facts.least <= winners and facts.most >= losers:
                needed, barred = sets_of(zones, zone)
                if not bool((needed & ~free) | (barred & free)):
                    return zone
    return UNKNOWN


@inline
def add_zone(
    zones: Zones, position: Any, wins: bool, sets: tuple[Board, Board], nodes: int
) -> None:
    """`position` has a `key`, a `pen` and the proof's terms. `nodes` is what the proof took."""
    bucket, state = bucket_of(zones, position.key), zones.state[0]
    if nodes < _CHEAP_NODES:
        zone, first, last = state.next_cheap, 0, _CHEAP_WAYS - 1
        state.next_cheap = (zone + 1) & (state.ring_size - 1)
    else:
        zone, first, last = state.ring_size + state.next_dear, _CHEAP_WAYS, _WAYS - 1
        state.next_dear = (state.next_dear + 1) & (len(zones.facts) - state.ring_size - 1)
    store(zones.sets, 2 * zone, sets[0])
    store(zones.sets, 2 * zone + 1, sets[1])
    facts = zones.facts[np.uint64(zone)]
    facts.era, facts.pen, facts.wins = state.era, position.pen, wins
    set_terms(facts, terms_of(position))
    for way in range(last, first, -1):
        bucket.slots[int(wins), way] = bucket.slots[int(wins), way - 1]
    bucket.slots[int(wins), first] = _tag(position.key) | zone
    bucket.promise += _PROMISE_STEP * (1 - 2 * wins - bucket.promise)
