"""A position as text."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from string import ascii_lowercase

from nocross.game.game import Game
from nocross.game.notation import path_text

BRAILLE = 0x2800  # the character with no dots; each dot adds a bit to it
_DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # by a dot's row and column
_DOTS_PER_LINE = 4
_DOTS_PER_CHARACTER = 2

# The distance from one point to the next in the drawn board, which makes it about square.
_CHARACTERS_PER_CELL = 4
_LINES_PER_CELL = 2
_DOTS_PER_CELL = 8
_MARGIN = 2  # characters left of the first points, for their labels

_LEAST_CELL_WIDTH = 4  # in characters, on the plain board
_LONGEST_NAME = 28


def name_text(name: str, longest: int = _LONGEST_NAME) -> str:
    """Return a player's name as one line with no control characters, and a long one cut short."""
    name = "".join(char if char.isprintable() else " " for char in name).strip()
    if len(name) <= longest:
        return name
    head = longest // 2
    tail = head - 1  # the ellipsis takes a character
    return f"{name[:head]}…{name[-tail:]}"


def seat_names(players: tuple[str, str] | None) -> tuple[str, str]:
    """Return the names that a record gives, or else those of the seats."""
    return players or ("Player 0", "Player 1")


def player_text(player: int, players: tuple[str, str] | None) -> str:
    """Name a seat as `Player 0`, with its player's name in brackets if that is known."""
    if players is None:
        return f"Player {player}"
    return f"Player {player} ({name_text(players[player])})"


def status_text(game: Game, players: tuple[str, str] | None = None) -> str:
    """Say who has won, or else whose turn it is."""
    if game.is_over:
        return f"{player_text(1 - game.to_move, players)} wins"
    task = "picks the start" if game.phase == 0 else "to move"
    return f"{player_text(game.to_move, players)} {task}"


def energy_text(game: Game) -> str:
    """Give player 0's energy and player 1's, to two decimals."""
    first, second = game.energies
    return f"Energy: {first:z.2f} and {second:z.2f}"


def board_text(game: Game, players: tuple[str, str] | None = None) -> str:
    """Return the board with a line of text for each row, and a caption."""
    n = game.rules.n
    labels = _point_labels(game)
    width = max(_LEAST_CELL_WIDTH, *map(len, labels))

    def row_text(heading: str, cells: Iterable[str]) -> str:
        return _line(heading, "".join(cell.center(width) for cell in cells))

    rows = [row_text(str(y + 1), labels[y * n : (y + 1) * n]) for y in reversed(range(n))]
    letters = row_text("", ascii_lowercase[:n])
    return "\n".join([*rows, letters, *_caption_lines(game, players)]) + "\n"


def drawn_board_text(
    game: Game, players: tuple[str, str] | None = None, braille: bool = True
) -> str:
    """Return the board at twice the height, with the line in Braille dots or else in asterisks."""
    n = game.rules.n
    width = _MARGIN + _CHARACTERS_PER_CELL * n
    height = _LINES_PER_CELL * (n - 1) + 1
    canvas = [[" "] * width for _ in range(height)]
    for (row, column), bits in _ink(game).items():
        canvas[row][column] = chr(BRAILLE + bits) if braille else "*"
    _write_point_labels(canvas, game)
    rows = []
    for index, characters in enumerate(canvas):
        rows_above, lines_below_row = divmod(index, _LINES_PER_CELL)
        heading = "" if lines_below_row else str(n - rows_above)
        rows.append(_line(heading, "".join(characters)))
    gap = " " * (_CHARACTERS_PER_CELL - 1)
    letters = _line("", " " * _MARGIN + gap.join(ascii_lowercase[:n]))
    return "\n".join([*rows, letters, *_caption_lines(game, players)]) + "\n"


def _line(heading: str, content: str) -> str:
    return f"{heading:>2} {content}".rstrip()


def _point_labels(game: Game) -> list[str]:
    """Label each vertex with its move's number, the pen in brackets, and a legal point with `+`."""
    moves = game.moves
    labels = ["+" if legal else "." for legal in game.legal_mask()]
    for number, action in enumerate(moves):
        labels[action] = str(number)
    if moves:
        labels[moves[-1]] = f"[{len(moves) - 1}]"
    return labels


def _write_point_labels(canvas: list[list[str]], game: Game) -> None:
    """Centre each label on its point. The dot of a plain point gives way to the line."""
    n = game.rules.n
    for action, label in enumerate(_point_labels(game)):
        y, x = divmod(action, n)
        characters = canvas[_LINES_PER_CELL * (n - 1 - y)]
        start = _MARGIN + _CHARACTERS_PER_CELL * x - (len(label) - 1) // 2
        if label != "." or characters[start] == " ":
            characters[start : start + len(label)] = label


def _caption_lines(game: Game, players: tuple[str, str] | None) -> list[str]:
    status = f"{status_text(game, players)}. {energy_text(game)}"
    if not game.moves:
        return [status]
    return [f"Line: {path_text(game.moves, game.rules.n)}", status]


def _ink(game: Game) -> dict[tuple[int, int], int]:
    """Return the Braille dots of each character that the line passes, by its row and column."""
    ink: defaultdict[tuple[int, int], int] = defaultdict(int)
    top_row = game.rules.n - 1
    left = _DOTS_PER_CHARACTER * _MARGIN
    top = 1  # the second of a character's four rows of dots is level with a label
    dots = [(left + _DOTS_PER_CELL * x, top + _DOTS_PER_CELL * (top_row - y)) for x, y in game.path]
    for (xa, ya), (xb, yb) in pairwise(dots):
        steps = max(abs(xb - xa), abs(yb - ya))
        for step in range(steps + 1):
            x = round(xa + (xb - xa) * step / steps)
            y = round(ya + (yb - ya) * step / steps)
            row, dot_row = divmod(y, _DOTS_PER_LINE)
            column, dot_column = divmod(x, _DOTS_PER_CHARACTER)
            ink[row, column] |= _DOT_BITS[dot_row][dot_column]
    return ink
