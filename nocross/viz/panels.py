"""What the validator's pictures share: a move's heading, the table of facts and the legend."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nocross.game.notation import point_name
from nocross.render import board
from nocross.render.text import player_text
from nocross.study.audit import Step
from nocross.study.game_review import mover_of
from nocross.viz.lettering import plain_legend

Players = tuple[str, str] | None
Rows = list[tuple[str, str]]  # labels and values

MARK_KINDS = ["pen", "legal", "wins at once", "blunder"]
_LEGEND_SIZE = 9


def move_text(step: Step) -> str:
    """Return a heading for the step, such as "Move 2: h9–j8, length 2.24"."""
    moves = step.game.moves
    n = step.game.rules.n
    names = "–".join(point_name(action, n) for action in moves[-2:])
    if step.number < 1:
        return f"Move 0: start at {names}" if moves else "The empty board"
    start, end = step.game.path[-2:]
    return f"Move {step.number}: {names}, length {math.dist(start, end):.2f}"


def reward_rows(step: Step) -> Rows:
    """Return a row for each term that the env paid for the last move."""
    return [(name, f"{value:+z.2f}") for name, value in step.terms.items()]


def state_rows(step: Step) -> Rows:
    """Return rows for the whole reward, the energies and the mover's choice."""
    has_pen = step.game.phase > 0
    reach = len(list(step.reference.within_reach())) if has_pen else step.mask.size
    return [
        (f"Reward to player {mover_of(step.number)}", f"{step.reward:+z.2f}"),
        ("Player 0's energy", f"{step.energies[0]:z.2f}"),
        ("Player 1's energy", f"{step.energies[1]:z.2f}"),
        (f"Moves for player {step.game.to_move}", str(step.mask.sum())),
        ("Points within reach", str(reach)),
    ]


def write_rows(axes: Axes, rows: Rows, left: float, right: float, top: float, pitch: float) -> None:
    """Write a table of two columns. The measures are shares of the axes."""
    for row, (label, value) in enumerate(rows, 1):
        y = top - row * pitch
        axes.text(left, y, label, transform=axes.transAxes)
        axes.text(right, y, value, transform=axes.transAxes, ha="right")


def draw_legend(figure: Figure, players: Players, kinds: Sequence[str], **placement: Any) -> None:
    """Draw the figure's one legend, in a row that is made smaller where long names need it."""
    handles = [board.legend_player(0), board.legend_player(1), *map(board.legend_mark, kinds)]
    labels = [player_text(0, players), player_text(1, players), *kinds]
    style = {"ncols": len(labels), "columnspacing": 1.2, "handletextpad": 0.4, **placement}

    def draw(size: float) -> float:
        """Draw it in this size of font, and return its width in pixels."""
        figure.legends.clear()
        plain_legend(figure, handles, labels, fontsize=size, **style)
        return figure.legends[0].get_window_extent().width

    free_width = 0.96 * figure.bbox.width
    width = draw(_LEGEND_SIZE)
    if width > free_width:
        draw(_LEGEND_SIZE * free_width / width)
