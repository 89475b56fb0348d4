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
_PANEL_WIDTH = 3.5  # inches
_PANEL_HEIGHT = 5.8  # inches
_HEADER = 0.7  # inches


def draw_ending(figure: Figure, steps: list[Step], count: int, players: Players) -> None:
    shown = (steps[1:] or steps)[-count:]
    rules = steps[0].game.rules
    columns = min(len(shown), _COLUMNS)
    rows = math.ceil(len(shown) / _COLUMNS)
    width = max(columns, 3) * _PANEL_WIDTH
    height = rows * _PANEL_HEIGHT + _HEADER
    figure.set_size_inches(width, height, forward=True)
    auditor = Auditor(rules)
    side = _PANEL_WIDTH - 0.4
    for index, step in enumerate(shown):
        row, column = divmod(index, columns)
        left = width / 2 + (column - columns / 2) * _PANEL_WIDTH + 0.3
        bottom = height - _HEADER - row * _PANEL_HEIGHT - 0.3 - side
        axes = figure.add_axes((left / width, bottom / height, side / width, side / height))
        board.label_axes(axes, rules.n)
        _zoom(axes, shown)
        board.draw_position(axes, step.game, auditor.outlook(step.game))
        axes.set_title(move_text(step), fontsize=11)
        write_rows(axes, reward_rows(step) + state_rows(step), 0.1, 0.9, -0.09, 0.062)
        if step.disagreements:
            axes.set_title(f"Move {step.number}: DISAGREEMENT", color=WARNING_COLOUR)
    title = f"{status_text(steps[-1].game, players)} ({rules})"
    figure.text(0.5, 1 - 0.1 / height, "", ha="center", va="top", size=12).update(plain(title))
    draw_legend(
        figure, players, MARK_KINDS, loc="upper center", bbox_to_anchor=(0.5, 1 - 0.3 / height)
    )


def _zoom(axes: Axes, steps: list[Step]) -> None:
    """To a square that holds the line and every legal point, with a margin of one."""
    n = steps[0].game.rules.n
    points = np.array([p for step in steps for p in (*step.game.path, *step.reference.legal)])
    side = min(int(np.ptp(points, axis=0).max()) + 3, n)
    x, y = np.clip((points.min(axis=0) + points.max(axis=0) - side + 1) // 2, 0, n - side)
    axes.set(xlim=(x - 0.6, x + side - 0.4), ylim=(y - 0.6, y + side - 0.4))
