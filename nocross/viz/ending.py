"""A game's final moves side by side."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nocross.render import board
from nocross.render.text import status_text
from nocross.study.audit import Auditor, Step
from nocross.viz.lettering import plain
from nocross.viz.panels import (
    MARK_KINDS,
    Players,
    draw_legend,
    move_text,
    reward_rows,
    state_rows,
    write_rows,
)
from nocross.viz.window import WARNING_COLOUR

MAX_PANELS = 12
_COLUMNS = 4
_LEAST_COLUMNS = 3  # whose width the title and the legend need

# In inches.
_PANEL_WIDTH = 3.5
_PANEL_HEIGHT = 5.8
_BOARD_SIDE = _PANEL_WIDTH - 0.4
_BOARD_INSET = 0.3  # from its panel's left and top, for the labels and the title
_HEADER = 0.7


def draw_ending(figure: Figure, steps: list[Step], count: int, players: Players) -> None:
    """Draw the last `count` steps, each as a board above a table of its numbers."""
    after_moves = steps[1:]  # the first step is the empty board
    shown = (after_moves or steps)[-count:]
    rules = steps[0].game.rules
    columns = min(len(shown), _COLUMNS)
    rows = math.ceil(len(shown) / _COLUMNS)
    width = max(columns, _LEAST_COLUMNS) * _PANEL_WIDTH
    height = rows * _PANEL_HEIGHT + _HEADER
    figure.set_size_inches(width, height, forward=True)
    auditor = Auditor(rules)
    for index, step in enumerate(shown):
        row, column = divmod(index, columns)
        left = width / 2 + (column - columns / 2) * _PANEL_WIDTH + _BOARD_INSET
        bottom = height - _HEADER - row * _PANEL_HEIGHT - _BOARD_INSET - _BOARD_SIDE
        box = (left / width, bottom / height, _BOARD_SIDE / width, _BOARD_SIDE / height)
        axes = figure.add_axes(box)
        board.label_axes(axes, rules.n)
        _zoom(axes, shown)
        board.draw_position(axes, step.game, auditor.outlook(step.game))
        axes.set_title(move_text(step), fontsize=11)
        facts = reward_rows(step) + state_rows(step)
        write_rows(axes, facts, left=0.1, right=0.9, top=-0.09, pitch=0.062)
        if step.disagreements:
            axes.set_title(f"Move {step.number}: DISAGREEMENT", color=WARNING_COLOUR)
    title = f"{status_text(steps[-1].game, players)} ({rules})"
    figure.text(0.5, 1 - 0.1 / height, "", ha="center", va="top", size=12).update(plain(title))
    draw_legend(
        figure, players, MARK_KINDS, loc="upper center", bbox_to_anchor=(0.5, 1 - 0.3 / height)
    )


def _zoom(axes: Axes, steps: list[Step]) -> None:
    """Show a square that holds the line and every legal point, with a margin of one point."""
    n = steps[0].game.rules.n
    points = np.array(
        [point for step in steps for point in (*step.game.path, *step.reference.legal)]
    )
    lowest = points.min(axis=0)
    highest = points.max(axis=0)
    points_across = int((highest - lowest).max()) + 1
    side = min(points_across + 2, n)
    centred_corner = (lowest + highest - side + 1) // 2
    x, y = np.clip(centred_corner, 0, n - side)
    axes.set(xlim=(x - 0.6, x + side - 0.4), ylim=(y - 0.6, y + side - 0.4))
