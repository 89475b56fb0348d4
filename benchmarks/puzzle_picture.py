"""Draw docs/images/puzzle.png: the solver's answer to each defence on the 3×3 board."""

from pathlib import Path

from nocross import Game, Rules
from nocross.game.notation import path_text
from nocross.render.board import draw_board
from nocross.search.solve import solve
from nocross.viz.pictures import offscreen_figure, save_picture

OPENING = Game.from_moves([1, 7], Rules(n=3))  # b1 b3


def main() -> None:
    games = [OPENING]
    # Replies in the right-hand column mirror those in the left.
    left_replies = [move for move in OPENING.legal_moves() if move % 3 == 0]
    for reply in left_replies:
        game = OPENING.copy()
        game.push(reply)
        games.append(Game.from_moves(game.moves + solve(game).line, game.rules))
    figure = offscreen_figure()
    figure.set_size_inches(9, 2.6)
    for axes, game in zip(figure.subplots(1, len(games)), games, strict=True):
        draw_board(axes, game)
        axes.set_title(path_text(game.moves, 3))
    figure.tight_layout()
    save_picture(figure, Path(__file__).parents[1] / "docs" / "images" / "puzzle.png")


if __name__ == "__main__":
    main()
