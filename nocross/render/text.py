"""A position as text."""

from string import ascii_lowercase

from nocross.game.game import Game
from nocross.game.notation import path_text

_LONGEST_NAME = 28


def player_text(player: int, players: tuple[str, str] | None) -> str:
    """`Player 0 (name)`, the name kept to one short line with no control characters."""
    if players is None:
        return f"Player {player}"
    name = "".join(char if char.isprintable() else " " for char in players[player]).strip()
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}…{name[1 - _LONGEST_NAME // 2 :]}"
    return f"Player {player} ({name})"


def status_text(game: Game, players: tuple[str, str] | None = None) -> str:
    if game.is_over:
        return f"{player_text(1 - game.to_move, players)} wins"
    task = "picks the start" if game.phase == 0 else "to move"
    return f"{player_text(game.to_move, players)} {task}"


def energy_text(game: Game) -> str:
    first, second = game.energies
    return f"Energy: {first:z.2f} and {second:z.2f}"


def point_labels(game: Game) -> list[str]:
    """The vertices numbered from the start point (0), the pen in brackets, legal points as `+`."""
    moves, labels = game.moves, ["+" if legal else "." for legal in game.legal_mask()]
    for number, action in enumerate(moves):
        labels[action] = str(number)
    if moves:
        labels[moves[-1]] = f"[{len(moves) - 1}]"
    return labels


def caption_lines(game: Game, players: tuple[str, str] | None) -> list[str]:
    line = [f"Line: {path_text(game.moves, game.rules.n)}"] if game.moves else []
    return [*line, f"{status_text(game, players)}. {energy_text(game)}"]


def board_text(game: Game, players: tuple[str, str] | None = None) -> str:
    n, cells = game.rules.n, point_labels(game)
    width = max(4, *map(len, cells))
    rows = [(str(y + 1), cells[y * n : (y + 1) * n]) for y in reversed(range(n))]
    lines = [
        f"{label:>2} {''.join(cell.center(width) for cell in row)}".rstrip()
        for label, row in (*rows, ("", ascii_lowercase[:n]))
    ]
    return "\n".join([*lines, *caption_lines(game, players)]) + "\n"
