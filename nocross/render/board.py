"""A position on matplotlib axes."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from numpy.typing import NDArray

from nocross.game.game import Game
from nocross.render.palette import (
    BEST_COLOUR,
    MISTAKE_COLOUR,
    MODEL_COLOUR,
    NUMBER_COLOURS,
    PLAYER_COLOURS,
)

PLAYER_MARKERS = ("o", "s")

# Each kind of mark: its diameter in cells, and its style.
_MARKS: dict[str, tuple[float, dict[str, Any]]] = {
    "point": (0.09, {"marker": "o", "color": "0.65", "mew": 0}),
    "pen": (0.86, {"marker": "o", "mec": "black", "mfc": "none", "mew": 1.8}),
    "legal": (0.26, {"marker": "o", "mec": "0.25", "mfc": "white"}),
    "wins at once": (0.6, {"marker": "*", "mec": "black", "mfc": "#009E73", "mew": 0.5}),
    "blunder": (0.36, {"marker": "X", "color": "#D55E00", "mew": 0}),
    "forces a win": (
        0.44,
        {"marker": "D", "mec": "#009E73", "mfc": "none", "mew": 1.8, "zorder": 6},
    ),
}
_ON_A_POINT: dict[str, Any] = {"ha": "center", "va": "center_baseline", "clip_on": True}
_LARGEST_CELL = 42  # in printer's points: marks grow no further on small boards
_SMALL_CELL = 20  # below which a label on a point is enlarged, and loses its % sign
_LEAST_SHARE = 0.005  # which rounds to 1%
_MOST_SHARE = 0.99  # so that only certainty reads 100%


def draw_board(axes: Axes, game: Game) -> None:
    label_axes(axes, game.rules.n)
    draw_position(axes, game)


def label_axes(axes: Axes, n: int) -> None:
    frame_board(axes, n)
    axes.set_xticks(range(n), list(ascii_lowercase[:n]))
    axes.set_yticks(range(n), [str(row + 1) for row in range(n)])
    axes.tick_params(length=0, labelsize=min(10, max(5, 0.6 * _cell(axes))))


def frame_board(axes: Axes, n: int) -> None:
    axes.set(xlim=(-0.6, n - 0.4), ylim=(-0.6, n - 0.4), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_color("0.7")


def draw_position(axes: Axes, game: Game, marked: dict[str, list[int]] | None = None) -> None:
    """The line with its move numbers, the pen, the energy circle and the legal points.

    `marked` gives some legal points another kind of mark.
    """
    n = game.rules.n
    path = game.path
    cell = _cell(axes)
    special = {action for actions in (marked or {}).values() for action in actions}
    draw_marks(axes, n, "point", range(n * n))
    draw_marks(axes, n, "legal", set(game.legal_moves()) - special)
    for kind, actions in (marked or {}).items():
        draw_marks(axes, n, kind, actions)
    if not path:
        return
    colour = PLAYER_COLOURS[game.to_move]
    radius = min(game.energies[game.to_move], 2 * n)
    axes.add_patch(Circle(path[-1], radius, fc=(colour, 0.08), ec=colour, ls="--", lw=1))
    draw_line(axes, game, width=max(1.2, cell / 13))
    draw_marks(axes, n, "pen", game.moves[-1:])
    for number, (x, y) in enumerate(path):
        player = max(number - 1, 0) % 2
        fill = PLAYER_COLOURS[player] if number else "white"
        size = cell * (0.54, 0.48)[player]
        axes.plot(x, y, PLAYER_MARKERS[player], ms=size, mfc=fill, mec=PLAYER_COLOURS[player])
        ink = NUMBER_COLOURS[player] if number else "black"
        height = cell * (0.32 if number < 100 else 0.23)
        axes.text(x, y, str(number), color=ink, fontsize=height, **_ON_A_POINT)


def draw_line(axes: Axes, game: Game, width: float) -> None:
    segments = list(pairwise(game.path))
    axes.add_collection(LineCollection(segments, colors=PLAYER_COLOURS, lw=width), autolim=False)


def draw_marks(axes: Axes, n: int, kind: str, actions: Collection[int]) -> None:
    diameter, style = _MARKS[kind]
    xs, ys = [action % n for action in actions], [action // n for action in actions]
    axes.plot(xs, ys, ls="", ms=max(1.5, diameter * _cell(axes)), label=kind, **style)


def draw_candidates(axes: Axes, n: int, labels: Mapping[int, str]) -> None:
    """A labelled disc on each action, the first standing out as the best."""
    cell = _cell(axes)
    for rank, (action, label) in enumerate(labels.items()):
        y, x = divmod(action, n)
        fill, ink = (BEST_COLOUR, "white") if rank == 0 else ("#CDEBE0", "black")
        axes.plot(x, y, "o", ms=0.88 * cell, mfc=fill, mec=BEST_COLOUR, zorder=4, label="candidate")
        _write_on_point(axes, x, y, label, ink)


def draw_shares(
    axes: Axes, n: int, shares: NDArray[np.float32], marked: Mapping[str, list[int]]
) -> None:
    """Each action's share in percent, on a disc that is the darker the larger that is.

    A disc would hide a mark from `marked`, so that is repeated on its rim.
    """
    cell = _cell(axes)
    shown = np.flatnonzero(shares >= _LEAST_SHARE).tolist()
    is_choice = np.count_nonzero(shares) > 1
    for action in shown:
        y, x = divmod(action, n)
        strength = 0.12 + 0.88 * float(np.sqrt(shares[action]))
        fill = tuple(1 - strength * (1 - np.array(to_rgb(MODEL_COLOUR))))
        axes.plot(x, y, "o", ms=0.88 * cell, color=fill, mew=0, zorder=4, label="share")
        label = f"{min(shares[action], _MOST_SHARE):.0%}" if is_choice else "100%"
        _write_on_point(axes, x, y, label, "white" if strength > 0.7 else "black")
    for kind, actions in marked.items():
        diameter, style = _MARKS[kind]
        hidden = np.array([action for action in actions if action in shown])
        xs, ys = hidden % n + 0.33, hidden // n + 0.33
        axes.plot(xs, ys, ls="", ms=0.8 * diameter * cell, zorder=7, **style)


def _write_on_point(axes: Axes, x: int, y: int, label: str, ink: str) -> None:
    cell = _cell(axes)
    size = cell * (0.32 if len(label) <= 3 else 0.28)
    if cell < _SMALL_CELL:
        label = label.removesuffix("%")
        size = cell * (0.52 if len(label) <= 2 else 0.38)
    axes.text(x, y, label, color=ink, fontsize=size, zorder=5, **_ON_A_POINT)


def draw_mistake(axes: Axes, game: Game, action: int) -> None:
    """The move that comes next, as a broken line to a ring."""
    _draw_next_move(axes, game, action, MISTAKE_COLOUR, ":", "mistake")


def draw_better_move(axes: Axes, game: Game, action: int) -> None:
    _draw_next_move(axes, game, action, BEST_COLOUR, "-", "better move")


def _draw_next_move(
    axes: Axes, game: Game, action: int, colour: str, dashes: str, label: str
) -> None:
    y, x = divmod(action, game.rules.n)
    xs, ys = zip(*game.path[-1:], (x, y), strict=True)
    axes.plot(xs, ys, dashes, color=colour, lw=2, zorder=1.5)
    ring: dict[str, Any] = {"ms": _cell(axes), "mfc": "none", "mew": 2.2, "zorder": 6}
    axes.plot(x, y, "o", color=colour, label=label, **ring)


def legend_mark(kind: str) -> Line2D:
    diameter, style = _MARKS[kind]
    return Line2D([], [], ls="", ms=min(11, 22 * diameter), label=kind, **style)


def legend_player(player: int) -> Line2D:
    return Line2D([], [], color=PLAYER_COLOURS[player], marker=PLAYER_MARKERS[player], lw=2)


def wipe(axes: Axes) -> None:
    """Remove what was drawn but keep the ticks, which are slow to build."""
    for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.texts, *axes.images):
        artist.remove()


def _cell(axes: Axes) -> float:
    """The distance between neighbours on the page, in printer's points."""
    pixels = min(axes.bbox.width, axes.bbox.height) / (axes.get_xlim()[1] - axes.get_xlim()[0])
    return min(float(pixels) * 72 / axes.figure.dpi, _LARGEST_CELL)
