"""What the solver can prove about a position in a moment."""

from nocross.game.game import Game
from nocross.search.solver import Solution, solve

NODES = 100_000  # not a time limit, so that a picture is the same on every machine


def quick_solution(game: Game) -> Solution:
    return solve(game, nodes=NODES)
