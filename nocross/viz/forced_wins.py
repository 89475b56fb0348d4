"""What the solver can prove about a position in a moment."""

from nocross.game.game import Game
from nocross.render.board import draw_marks
from nocross.search.solver import Solution, solve
from nocross.viz.panels import Dashboard

NODES = 100_000  # not a time limit, so that a picture is the same on every machine


def quick_solution(game: Game) -> Solution:
    return solve(game, nodes=NODES)


def draw_solution(dashboard: Dashboard, game: Game, solution: Solution) -> None:
    draw_marks(dashboard.board, game.rules.n, "forces a win", solution.winning_moves)
    wins, undecided = len(solution.winning_moves), len(solution.undecided_moves)
    texts = {
        "win": f"player {game.to_move} forces a win (proven moves: {wins}, unknown: {undecided})",
        "loss": f"player {game.to_move} loses whatever they play",
        "unknown": f"unknown after {NODES:,} nodes (undecided moves: {undecided})",
    }
    dashboard.note(f"Solver: {texts[solution.verdict]}", row=1)
