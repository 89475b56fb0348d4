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
    pos = positions[0]
    backdrop = new_backdrop(geo)
    sight = scratch(empty(geo), MAX_POINTS)
    clear_backdrop(geo, pos, backdrop)
    points = enclosure(geo, pos, backdrop, sight, MAX_POINTS)
    return solve_enclosure(geo, pos, space, points, sight, allowance)


def solved(game, space, allowance=10**8):
    """Return the nodes spent and the signed plies, as `solve_enclosure` does.

    The game's enclosure has to be within that search's limits, which nothing checks here.
    """
    return _solve(*compiled(game), space, allowance)


def enclosed(rules, seed, games, most_points):
    """Return the positions of random games in which the pen can reach at most so many points."""
    positions = random_positions(rules, seed, games)
    under_way = (game for game in positions if game.phase and not game.is_over)
    return [game for game in under_way if open_points(game) <= most_points]
