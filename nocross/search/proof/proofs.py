"""How far a proof carries, and the table that remembers proofs.

More energy never hurts its owner. So a proof found at one pair of energies holds whenever the
winner has enough for the winning strategy and the loser too little for any move left unanswered.
Those limits are its `ProofTerms`: rounded to the safe side, and in refilled energies.

A search may have a deadline, at which the player who is merely holding out has won. An `edge`
puts all deadlines on one scale, on which more is better for the player concerned:

    -FAR + k   must win within k plies
    0          no deadline
    FAR - k    need only survive k plies
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board
from nocross.game.engine import Position, coordinates
from nocross.search.proof.region import Key
from nocross.support.jit import inline, kernel

FAR = 1024  # more plies than any game has
MARGIN = 1e-7  # far above both float64 rounding and the rules' tolerance
_WAYS = 4

# The winner's least energy, the loser's greatest energy and the winner's least edge.
ProofTerms = tuple[float, float, int]
TERMS_FIELDS = [("least", "f8"), ("most", "f8"), ("work", "f4"), ("edge", "i2")]
PROOF = np.dtype([("low", "u8"), ("high", "u8"), *TERMS_FIELDS, ("wins", "?")], align=True)
Proofs = NDArray[Any]


@inline
def terms_of(record: Any) -> ProofTerms:
    return record.least, record.most, int(record.edge)


@inline
def set_terms(record: Any, terms: ProofTerms) -> None:
    record.least, record.most, record.edge = terms


@inline
def next_edge(edge: int) -> int:
    """The other player's edge, a ply later."""
    return -edge - (edge > 0) + (edge < 0)


@inline
def _earlier(edge: int) -> int:
    return edge - 1 if edge > 0 else edge + 1


@inline
def distance(pos: Position, a: int, b: int) -> float:
    (ax, ay), (bx, by) = coordinates(pos, a), coordinates(pos, b)
    return math.sqrt((ax - bx) ** 2 + (ay - by) ** 2)


@inline
def stuck(pos: Position, point: int, too_far: Board) -> ProofTerms:
    """The terms on which a player at `point` can reach none of the points `too_far`."""
    nearest = math.inf
    for target in too_far:
        nearest = min(nearest, distance(pos, point, target))
    return 0.0, nearest - MARGIN, -FAR


@inline
def _spare_for(pos: Position, energy: float) -> float:
    """What has to be left over to be refilled to `energy`."""
    return float((energy - pos.m) / max(pos.alpha, 1e-300))


@inline
def before_winning_move(pos: Position, length: float, after: ProofTerms) -> ProofTerms:
    least, most, edge = after
    return length + max(_spare_for(pos, least * (1 + MARGIN)), 0.0), most, _earlier(edge)


@inline
def before_losing_move(pos: Position, length: float, after: ProofTerms) -> ProofTerms:
    least, most, edge = after
    most = math.inf if most >= pos.emax else length + _spare_for(pos, most * (1 - MARGIN))
    return least, most, _earlier(edge)


@inline
def both(a: ProofTerms, b: ProofTerms) -> ProofTerms:
    return max(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2])


@inline
def _covers(proof: Any, terms: ProofTerms) -> bool:
    return bool(proof.least <= terms[0] and proof.most >= terms[1] and proof.edge <= terms[2])


@inline
def _bucket(table: Proofs, key: Key) -> int:
    return int(np.int64(key[0] >> np.uint64(1)) & (len(table) - _WAYS))


@inline
def recall(table: Proofs, key: Key, energy: float, other_energy: float, edge: int) -> int:
    """The index of a proof that settles the position, or -1. The arguments are the mover's."""
    first = _bucket(table, key)
    for index in range(first, first + _WAYS):
        proof = table[index]
        if proof.low == key[0] and proof.high == key[1]:
            held = (energy, other_energy, edge) if proof.wins else (other_energy, energy, -edge)
            if _covers(proof, held):
                return index
    return -1


@inline
def remember(table: Proofs, key: Key, wins: bool, terms: ProofTerms, work: float) -> None:
    """Store a proof in the place of a weaker one, or else of the one that took least work."""
    first = _bucket(table, key)
    slot = first
    for index in range(first, first + _WAYS):
        old = table[index]
        same = old.low == key[0] and old.high == key[1] and old.wins == wins
        if same and terms[0] <= old.least and terms[1] >= old.most and terms[2] <= old.edge:
            slot, work = index, max(work, old.work)
            break
        if old.work < table[slot].work:
            slot = index
    proof = table[slot]
    proof.low, proof.high, proof.wins, proof.work = key[0], key[1], wins, work
    set_terms(proof, terms)


@kernel
def copy_proofs(old: Proofs, new: Proofs) -> None:
    for index in range(len(old)):
        proof = old[index]
        if proof.work > 0:
            remember(new, (proof.low, proof.high), proof.wins, terms_of(proof), float(proof.work))
