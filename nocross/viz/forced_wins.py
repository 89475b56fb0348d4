"""The solver's findings, drawn in the validator."""

from nocross.game.game import Game
from nocross.render.board import draw_marks
from nocross.search.solver import Solution
from nocross.study import forced_wins
from nocross.viz.panels import Dashboard


def draw_solution(dashboard: Dashboard, game: Game, solution: Solution) -> None:
    draw_marks(dashboard.board, game.rules.n, "forces a win", solution.winning_moves)
    wins, undecided = len(solution.winning_moves), len(solution.undecided_moves)
    texts = {
        "win": f"player {game.to_move} forces a win (proven moves: {wins}, unknown: {undecided})",
        "loss": f"player {game.to_move} loses whatever they play",
        "unknown": f"unknown after {forced_wins.NODES:,} nodes (undecided moves: {undecided})",
    }
    dashboard.note(f"Solver: {texts[solution.verdict]}", row=1)
