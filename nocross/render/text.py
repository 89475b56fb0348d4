"""A position as text."""

from string import ascii_lowercase

from nocross.game.game import Game
from nocross.game.notation import path_text


def status_text(game: Game) -> str:
    if game.is_over:
        return f"Player {game.winner} wins"
    return f"Player {game.to_move} {'picks the start' if game.phase == 0 else 'to move'}"


def board_text(game: Game) -> str:
    """The vertices numbered from the start point (0), the pen in brackets, legal points as `+`."""
    n, moves = game.rules.n, game.moves
    cells = ["+" if legal else "." for legal in game.legal_mask()]
    for number, action in enumerate(moves):
        cells[action] = str(number)
    if moves:
        cells[moves[-1]] = f"[{len(moves) - 1}]"
    width = max(4, *map(len, cells))
    rows = [(str(y + 1), cells[y * n : (y + 1) * n]) for y in reversed(range(n))]
    lines = [
        f"{label:>2} {''.join(cell.center(width) for cell in row)}".rstrip()
        for label, row in (*rows, ("", ascii_lowercase[:n]))
    ]
    if moves:
        lines.append(f"Line: {path_text(moves, n)}")
    lines.append("{}. Energy: {:.2f} and {:.2f}".format(status_text(game), *game.energies))
    return "\n".join(lines) + "\n"
