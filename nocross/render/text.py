"""A position as text."""

from collections import defaultdict
from itertools import pairwise
from string import ascii_lowercase

from nocross.game.game import Game
from nocross.game.notation import path_text

BRAILLE = 0x2800
_COLUMNS = 4  # characters from one point to the next
_ROWS = 2  # and lines, which makes the board about square
_DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # by a dot's row and column
_DOTS = 8  # from one point to the next, either way
_MARGIN = 2  # characters left of the first points, for their labels
_LONGEST_NAME = 28


def name_text(name: str, longest: int = _LONGEST_NAME) -> str:
    """A player's name, kept to one short line with no control characters."""
    name = "".join(char if char.isprintable() else " " for char in name).strip()
    if len(name) > longest:
        return f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"
    return name


def seat_names(players: tuple[str, str] | None) -> tuple[str, str]:
    """The names that a record gives, or else those of the seats."""
    return players or ("Player 0", "Player 1")


def player_text(player: int, players: tuple[str, str] | None) -> str:
    """`Player 0 (name)`."""
    if players is None:
        return f"Player {player}"
    return f"Player {player} ({name_text(players[player])})"


def status_text(game: Game, players: tuple[str, str] | None = None) -> str:
    if game.is_over:
        return f"{player_text(1 - game.to_move, players)} wins"
    task = "picks the start" if game.phase == 0 else "to move"
    return f"{player_text(game.to_move, players)} {task}"


def energy_text(game: Game) -> str:
    first, second = game.energies
    return f"Energy: {first:z.2f} and {second:z.2f}"


def _point_labels(game: Game) -> list[str]:
    """The vertices numbered from the start point (0), the pen in brackets, legal points as `+`."""
    moves = game.moves
    labels = ["+" if legal else "." for legal in game.legal_mask()]
    for number, action in enumerate(moves):
        labels[action] = str(number)
    if moves:
        labels[moves[-1]] = f"[{len(moves) - 1}]"
    return labels


def _caption_lines(game: Game, players: tuple[str, str] | None) -> list[str]:
    line = [f"Line: {path_text(game.moves, game.rules.n)}"] if game.moves else []
    return [*line, f"{status_text(game, players)}. {energy_text(game)}"]


def board_text(game: Game, players: tuple[str, str] | None = None) -> str:
    n = game.rules.n
    cells = _point_labels(game)
    width = max(4, *map(len, cells))
    rows = [(str(y + 1), cells[y * n : (y + 1) * n]) for y in reversed(range(n))]
    lines = [
        f"{label:>2} {''.join(cell.center(width) for cell in row)}".rstrip()
        for label, row in (*rows, ("", ascii_lowercase[:n]))
    ]
    return "\n".join([*lines, *_caption_lines(game, players)]) + "\n"


def drawn_board_text(
    game: Game, players: tuple[str, str] | None = None, braille: bool = True
) -> str:
    """`board_text` at twice the height, with the line in Braille dots, or else in asterisks."""
    n = game.rules.n
    canvas = [[" "] * (_COLUMNS * n + _MARGIN) for _ in range(_ROWS * (n - 1) + 1)]
    for (row, column), bits in _ink(game).items():
        canvas[row][column] = chr(BRAILLE + bits) if braille else "*"
    for action, label in enumerate(_point_labels(game)):
        y, x = divmod(action, n)
        cells = canvas[_ROWS * (n - 1 - y)]
        start = _MARGIN + _COLUMNS * x - (len(label) - 1) // 2
        if label != "." or cells[start] == " ":
            cells[start : start + len(label)] = label
    lines = [
        f"{'' if index % _ROWS else n - index // _ROWS:>2} {''.join(row)}".rstrip()
        for index, row in enumerate(canvas)
    ]
    letters = " " * (3 + _MARGIN) + (" " * (_COLUMNS - 1)).join(ascii_lowercase[:n])
    return "\n".join([*lines, letters, *_caption_lines(game, players)]) + "\n"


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
