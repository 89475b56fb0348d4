"""A position as text, with its segments drawn."""

from collections import defaultdict
from itertools import pairwise
from string import ascii_lowercase

from nocross.game.game import Game
from nocross.render.text import caption_lines, point_labels

BRAILLE = 0x2800
_COLUMNS, _ROWS = 4, 2  # characters from one point to the next, which is about square
_DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # by a dot's row and column
_DOTS = 8  # from one point to the next, either way
_MARGIN = 2  # characters left of the first points, for their labels


def drawn_board_text(
    game: Game, players: tuple[str, str] | None = None, braille: bool = True
) -> str:
    """`board_text` at twice the height, with the line in Braille dots, or else in asterisks."""
    n = game.rules.n
    canvas = [[" "] * (_COLUMNS * n + _MARGIN) for _ in range(_ROWS * (n - 1) + 1)]
    for (row, column), bits in _ink(game).items():
        canvas[row][column] = chr(BRAILLE + bits) if braille else "*"
    for action, label in enumerate(point_labels(game)):
        y, x = divmod(action, n)
        cells, start = canvas[_ROWS * (n - 1 - y)], _MARGIN + _COLUMNS * x - (len(label) - 1) // 2
        if label != "." or cells[start] == " ":
            cells[start : start + len(label)] = label
    lines = [
        f"{'' if index % _ROWS else n - index // _ROWS:>2} {''.join(row)}".rstrip()
        for index, row in enumerate(canvas)
    ]
    letters = " " * (3 + _MARGIN) + (" " * (_COLUMNS - 1)).join(ascii_lowercase[:n])
    return "\n".join([*lines, letters, *caption_lines(game, players)]) + "\n"


def _ink(game: Game) -> dict[tuple[int, int], int]:
    """The Braille dots of each character that the line passes, by its row and column."""
    ink: defaultdict[tuple[int, int], int] = defaultdict(int)
    top = game.rules.n - 1
    dots = [(2 * _MARGIN + _DOTS * x, 1 + _DOTS * (top - y)) for x, y in game.path]
    for (xa, ya), (xb, yb) in pairwise(dots):
        steps = max(abs(xb - xa), abs(yb - ya))
        for step in range(steps + 1):
            row, dot_row = divmod(round(ya + (yb - ya) * step / steps), 4)
            column, dot_column = divmod(round(xa + (xb - xa) * step / steps), 2)
            ink[row, column] |= _DOT_BITS[dot_row][dot_column]
    return ink
