"""The search of an enclosure, called from Python."""

from nocross.game.backdrop import clear_backdrop, new_backdrop
from nocross.game.bitboard import scratch
from nocross.game.engine import MAX_POINTS
from nocross.game.game import compiled
from nocross.game.geometry import empty
from nocross.search.proof.region import enclosure, open_points
from nocross.search.proof.zone_search import solve_enclosure
from nocross.support.jit import kernel

from common import random_positions


@kernel
def _solve(geo, positions, space, allowance):
    pos, backdrop, sight = positions[0], new_backdrop(geo), scratch(empty(geo), MAX_POINTS)
    clear_backdrop(geo, pos, backdrop)
    points = enclosure(geo, pos, backdrop, sight, MAX_POINTS)
    return solve_enclosure(geo, pos, space, points, sight, allowance)


def solved(game, space, allowance=10**8):
    return _solve(*compiled(game), space, allowance)


def enclosed(rules, seed, games, most_points):
    found = random_positions(rules, seed, games)
    return [g for g in found if g.phase and not g.is_over and open_points(g) <= most_points]
