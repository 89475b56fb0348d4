"""Draw games into docs/images: the validator's game.gif and ending.png, and board.svg."""

import re
from pathlib import Path

from nocross import Game, match
from nocross.render.svg import board_svg
from nocross.viz import view

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def draw_board() -> None:
    """Draw a game in progress, small enough for the README's first screen."""
    moves = match("lookahead:4", "lookahead:4", 2, seed=1).games[0].moves
    picture = board_svg(Game.from_moves(moves[:22]))
    small = re.sub(r'width="[\d.]+" height="[\d.]+"', 'width="320" height="320"', picture, count=1)
    (IMAGES / "board.svg").write_text(small, encoding="utf-8")


def main() -> None:
    draw_board()
    view(seed=1, save=IMAGES / "game.gif")
    view(seed=17, last=4, save=IMAGES / "ending.png")


if __name__ == "__main__":
    main()
