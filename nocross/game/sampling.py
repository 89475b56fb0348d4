"""Compiled random numbers and random play. A generator's state is one uint64 in an array."""

import math

import numpy as np
from numpy.typing import NDArray

from nocross.game.bitboard import Board, capacity, popcount, word
from nocross.game.engine import Position, legal_moves, mover, push
from nocross.game.geometry import Geometry
from nocross.support.jit import inline

RandomState = NDArray[np.uint64]


def new_random_state(seed: int | np.random.Generator | None) -> RandomState:
    return np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)


def derived_seeds(count: int, *keys: int) -> list[int]:
    """Independent seeds that depend on nothing but the keys."""
    seeds: list[int] = np.random.SeedSequence(keys).generate_state(count).tolist()
    return seeds


@inline
def _random_bits(rng: RandomState) -> int:
    """Forty of them, from SplitMix64."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits >> np.uint64(24)))


@inline
def random_below(rng: RandomState, bound: int) -> int:
    """A uniform integer in [0, bound)."""
    return (_random_bits(rng) * bound) >> 40


@inline
def _random_share(rng: RandomState) -> float:
    """Uniform, and never 0 or 1."""
    return (_random_bits(rng) + 0.5) / (1 << 40)


@inline
def random_gumbel(rng: RandomState) -> float:
    return -math.log(-math.log(_random_share(rng)))


@inline
def random_gamma(rng: RandomState, shape: float) -> float:
    """Marsaglia and Tsang's method for `shape + 1`, scaled down so that any shape will do."""
    d = shape + 2 / 3
    while True:
        radius, angle = math.sqrt(-2 * math.log(_random_share(rng))), math.tau * _random_share(rng)
        normal = radius * math.cos(angle)
        root = 1 + normal / math.sqrt(9 * d)
        cube = root * root * root
        if cube > 0 and math.log(_random_share(rng)) < normal * normal / 2 + d * (
            1 - cube + math.log(cube)
        ):
            return d * cube * math.exp(math.log(_random_share(rng)) / shape)


@inline
def nth_point(geo: Geometry, board: Board, rank: int) -> int:
    """The point that has `rank` lower points on the board. Branch-free: the rank is random."""
    index, skipped, total = 0, 0, 0
    for candidate in range((capacity(geo) >> 6) - 1):
        total += popcount(word(board, candidate))
        index += int(total <= rank)
        skipped = total if total <= rank else skipped
    bits, shift = word(board, index), 0
    rank -= skipped
    for level in range(6):
        width = 32 >> level
        below = popcount((bits >> shift) & ((1 << width) - 1))
        upper_half = -int(below <= rank)
        shift += width & upper_half
        rank -= below & upper_half
    return 64 * index + shift


@inline
def random_point(geo: Geometry, board: Board, rng: RandomState) -> int:
    """A uniform choice from a board that is not empty."""
    return nth_point(geo, board, random_below(rng, len(board)))


@inline
def random_playout(geo: Geometry, pos: Position, rng: RandomState) -> int:
    """Push uniformly random moves until the game ends, and return the winner."""
    while True:
        moves = legal_moves(geo, pos)
        if not moves:
            return 1 - mover(pos)
        push(pos, random_point(geo, moves, rng))
