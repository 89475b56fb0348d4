"""Compiled random numbers and random play. A generator's state is one uint64 in an array."""

import math

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import WORD_BITS, Board, popcount, word, word_count
from nocross.game.engine import Position, legal_moves, mover, push
from nocross.game.geometry import Geometry
from nocross.support.jit import inline

RandomState = NDArray[np.uint64]

_BITS_PER_DRAW = 40  # few enough that a draw times a bound fits in an int64
_HALVINGS_PER_WORD = 6  # from 64 bits down to one


def new_random_state(seed: int | np.random.Generator | None) -> RandomState:
    """Return a state for the compiled generator, drawn from a NumPy generator or its seed."""
    return np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)


def derived_seeds(count: int, *keys: int) -> list[int]:
    """Return `count` independent seeds that depend on nothing but the keys."""
    seeds: list[int] = np.random.SeedSequence(keys).generate_state(count).tolist()
    return seeds


@inline
def _random_bits(rng: RandomState) -> int:
    """Return the top bits of the next number of SplitMix64, whose constants these are."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits >> np.uint64(WORD_BITS - _BITS_PER_DRAW)))


@inline
def random_below(rng: RandomState, bound: int) -> int:
    """Return a uniform integer from 0 to `bound - 1`."""
    return (_random_bits(rng) * bound) >> _BITS_PER_DRAW


@inline
def _random_share(rng: RandomState) -> float:
    """Return a uniform number between 0 and 1, which is never either of those."""
    return (_random_bits(rng) + 0.5) / (1 << _BITS_PER_DRAW)


@inline
def random_gumbel(rng: RandomState) -> float:
    """Return a draw from the standard Gumbel distribution."""
    return -math.log(-math.log(_random_share(rng)))


@inline
def _random_normal(rng: RandomState) -> float:
    """Return a draw from the standard normal distribution, by the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(_random_share(rng)))
    angle = math.tau * _random_share(rng)
    return radius * math.cos(angle)


@inline
def random_gamma(rng: RandomState, shape: float) -> float:
    """Return a draw from the gamma distribution with this shape and a scale of 1.

    Marsaglia and Tsang's rejection method needs a shape of at least 1. So it draws for `shape + 1`,
    and the result is multiplied by a uniform number to the power of `1 / shape`.
    """
    d = shape + 2 / 3  # their name for the drawn shape less 1/3
    while True:
        normal = _random_normal(rng)
        root = 1 + normal / math.sqrt(9 * d)
        cube = root * root * root
        if cube > 0:
            log_acceptance = normal * normal / 2 + d * (1 - cube + math.log(cube))
            if math.log(_random_share(rng)) < log_acceptance:
                return d * cube * math.exp(math.log(_random_share(rng)) / shape)


@inline
def nth_point(geo: Geometry, board: Board, rank: int) -> int:
    """Return the point of the board that has `rank` lower points on it.

    The rank is random, so that a branch would often be mispredicted. This and `_nth_bit` have none.
    """
    index = 0  # of the word that holds the point
    points_before = 0  # in the words before that one
    total = 0
    for candidate in range(word_count(geo) - 1):
        total += popcount(word(board, candidate))
        lies_further = total <= rank
        index += int(lies_further)
        points_before = total if lies_further else points_before
    return WORD_BITS * index + _nth_bit(word(board, index), rank - points_before)


@inline
def _nth_bit(bits: int, rank: int) -> int:
    """Return the place of the set bit that has `rank` set bits below it, by binary search."""
    place = 0
    for halving in range(_HALVINGS_PER_WORD):
        width = (WORD_BITS // 2) >> halving
        in_lower_half = popcount((bits >> place) & ((1 << width) - 1))
        if_in_upper_half = -int(in_lower_half <= rank)  # a mask of all ones, or else 0
        place += width & if_in_upper_half
        rank -= in_lower_half & if_in_upper_half
    return place


@inline
def random_point(geo: Geometry, board: Board, rng: RandomState) -> int:
    """Return a uniform choice from a board that is not empty."""
    return nth_point(geo, board, random_below(rng, len(board)))


@inline
def random_playout(geo: Geometry, pos: Position, rng: RandomState) -> int:
    """Push uniformly random moves until the game ends, and return the winner."""
    while True:
        moves = legal_moves(geo, pos)
        if not moves:
            return 1 - mover(pos)
        push(pos, random_point(geo, moves, rng))
