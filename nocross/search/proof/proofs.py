"""How far a proof carries, and the table that remembers proofs.

More energy never hurts its owner. So a proof found at one pair of energies holds whenever the
winner has enough for the winning strategy and the loser too little for any move left unanswered.
Those limits are its `ProofTerms`: rounded to the safe side, and in refilled energies.

A search may have a deadline, at which the player who is merely holding out has won. A player's
`slack` puts all deadlines on one scale, on which more is better for that player:

    -FAR + k   must win within k plies
    0          no deadline
    FAR - k    need only survive k plies

More slack never hurts either, so the least that the winner needs is a proof's third term. For a
proof that ends the game within k plies, that is -FAR + k.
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
NO_DEADLINE = 0
MARGIN = 1e-7  # far above both float64 rounding and the rules' tolerance
NOT_FOUND = -1
_WAYS = 4  # a key may be in any of so many neighbouring slots
_LEAST_ALPHA = 1e-300  # in place of 0, which nothing can be divided by

# The winner's least energy, the loser's greatest energy and the winner's least slack.
ProofTerms = tuple[float, float, int]
TERMS_FIELDS = [
    ("least", "f8"),  # the least energy that the winner needs
    ("most", "f8"),  # the most energy that the loser may have
    ("work", "f4"),  # the nodes that the proof took, or 0 in an empty slot
    ("slack", "i2"),  # the least slack that the winner needs
]
TABLE_SLOT = np.dtype(
    [
        ("key_low", "u8"),  # the position's key, in two halves
        ("key_high", "u8"),
        *TERMS_FIELDS,
        ("wins", "?"),  # whether the player to move is the winner
    ],
    align=True,
)
ProofTable = NDArray[Any]  # its length is a power of two


@inline
def terms_of(record: Any) -> ProofTerms:
    """Return the terms in any record that has their fields."""
    return record.least, record.most, int(record.slack)


@inline
def set_terms(record: Any, terms: ProofTerms) -> None:
    """Write the terms into any record that has their fields."""
    record.least, record.most, record.slack = terms


@inline
def next_slack(slack: int) -> int:
    """Return the other player's slack, a ply later."""
    if slack > 0:
        return -(slack + 1)
    if slack < 0:
        return -(slack - 1)
    return NO_DEADLINE


@inline
def _earlier(slack: int) -> int:
    """Return the same player's slack, a ply earlier."""
    return slack - 1 if slack > 0 else slack + 1


@inline
def distance(pos: Position, start: int, end: int) -> float:
    """Return the energy that a segment between two points costs."""
    start_x, start_y = coordinates(pos, start)
    end_x, end_y = coordinates(pos, end)
    return math.sqrt((start_x - end_x) ** 2 + (start_y - end_y) ** 2)


@inline
def stuck(pos: Position, point: int, too_far: Board) -> ProofTerms:
    """Return the terms on which a player at `point` can reach none of the points `too_far`."""
    nearest = math.inf
    for target in too_far:
        nearest = min(nearest, distance(pos, point, target))
    return short_of(nearest)


@inline
def short_of(length: float) -> ProofTerms:
    """Return the terms on which a player has lost, whose shortest move has this length."""
    return 0.0, length - MARGIN, -FAR


@inline
def _spare_for(pos: Position, energy: float) -> float:
    """Return what has to be left over to be refilled to `energy`."""
    return float((energy - pos.m) / max(pos.alpha, _LEAST_ALPHA))


@inline
def before_winning_move(pos: Position, length: float, after: ProofTerms) -> ProofTerms:
    """Carry terms back over a move of the winner's, who has to pay its length too."""
    least, most, slack = after
    spare = max(_spare_for(pos, least * (1 + MARGIN)), 0.0)
    return length + spare, most, _earlier(slack)


@inline
def before_losing_move(pos: Position, length: float, after: ProofTerms) -> ProofTerms:
    """Carry terms back over a move of the loser's, who may have its length to spend too."""
    least, most, slack = after
    is_unbounded = most >= pos.emax
    most = math.inf if is_unbounded else length + _spare_for(pos, most * (1 - MARGIN))
    return least, most, _earlier(slack)


@inline
def both(terms: ProofTerms, other: ProofTerms) -> ProofTerms:
    """Return the terms on which two proofs hold at once."""
    least, most, slack = terms
    other_least, other_most, other_slack = other
    return max(least, other_least), min(most, other_most), max(slack, other_slack)


@inline
def _covers(terms: ProofTerms, other: ProofTerms) -> bool:
    """Return whether a proof on `terms` holds wherever one on the `other` terms does."""
    least, most, slack = terms
    other_least, other_most, other_slack = other
    return bool(least <= other_least and most >= other_most and slack <= other_slack)


@inline
def _first_way(table: ProofTable, key: Key) -> int:
    """Return the first of the slots in which a key may be."""
    low, _ = key
    return int(np.int64(low >> np.uint64(1)) & (len(table) - _WAYS))


@inline
def _has_key(slot: Any, key: Key) -> bool:
    low, high = key
    return bool(slot.key_low == low and slot.key_high == high)


@inline
def recall(table: ProofTable, key: Key, energy: float, other_energy: float, slack: int) -> int:
    """Return the index of a proof that settles the position, or NOT_FOUND.

    The `energy` and the `slack` are those of the player to move.
    """
    first = _first_way(table, key)
    for index in range(first, first + _WAYS):
        slot = table[index]
        if _has_key(slot, key):
            at_hand = (energy, other_energy, slack) if slot.wins else (other_energy, energy, -slack)
            if _covers(terms_of(slot), at_hand):
                return index
    return NOT_FOUND


@inline
def remember(table: ProofTable, key: Key, wins: bool, terms: ProofTerms, work: float) -> None:
    """Store a proof in the place of a weaker one, or else of the one that took least work."""
    first = _first_way(table, key)
    chosen = first
    for index in range(first, first + _WAYS):
        old = table[index]
        if _has_key(old, key) and old.wins == wins and _covers(terms, terms_of(old)):
            chosen = index
            work = max(work, old.work)
            break
        if old.work < table[chosen].work:
            chosen = index
    slot = table[chosen]
    slot.key_low, slot.key_high = key
    slot.wins = wins
    slot.work = work
    set_terms(slot, terms)


@kernel
def copy_proofs(old: ProofTable, new: ProofTable) -> None:
    """Store all of one table's proofs in another, of any size."""
    for index in range(len(old)):
        slot = old[index]
        if slot.work > 0:
            key = slot.key_low, slot.key_high
            remember(new, key, slot.wins, terms_of(slot), float(slot.work))
