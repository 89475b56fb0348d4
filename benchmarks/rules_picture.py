"""Draw docs/images/moves.png: legal and illegal moves, each with the engine's own judgement."""

from pathlib import Path

from matplotlib.axes import Axes

from nocross import Game, IllegalMoveError, Rules
from nocross.game.records import parse_moves
from nocross.render.board import draw_board
from nocross.render.palette import MISTAKE_COLOUR, WIN_COLOUR
from nocross.viz.pictures import offscreen_figure, save_picture

RULES = Rules(n=7)
GAME = parse_moves("b2 b4 d5 d3", RULES)
ATTEMPTS = ("f4", "d1", "g6", "c5", "b3", "d4")


def draw_attempt(axes: Axes, game: Game, name: str) -> None:
    """Draw the game with an arrow to the named point, under the engine's verdict on that move."""
    target = parse_moves(name, RULES)
    try:
        game.copy().push(target.moves[0])
        title = f"{name} is legal"
        colour = WIN_COLOUR
    except IllegalMoveError as error:
        title = str(error).replace(": ", ":\n", 1)
        colour = MISTAKE_COLOUR
    draw_board(axes, game)
    arrow = {"arrowstyle": "-|>", "color": colour, "lw": 2.5, "shrinkA": 9, "shrinkB": 0}
    axes.annotate("", target.path[0], game.path[-1], arrowprops=arrow)
    axes.set_title(title, fontsize=11)


def main() -> None:
    figure = offscreen_figure()
    figure.set_size_inches(9, 6.8)
    for axes, name in zip(figure.subplots(2, 3).flat, ATTEMPTS, strict=True):
        draw_attempt(axes, GAME, name)
    figure.tight_layout()
    save_picture(figure, Path(__file__).parents[1] / "docs" / "images" / "moves.png")


if __name__ == "__main__":
    main()
