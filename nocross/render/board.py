"""A position on matplotlib axes.

Sizes are in printer's points, and most are a share of the cell, which is the distance between
neighbouring lattice points. The styles use matplotlib's short names: `ms` is a marker's size, `mfc`
its face's colour, `mec` and `mew` its edge's colour and width, and `ls` and `lw` a line's style and
width.
"""

from collections.abc import Collection, Mapping
from itertools import pairwise
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from numpy.typing import NDArray

from nocross.game.game import Game
from nocross.game.rules import player_of_move
from nocross.render.palette import (
    BEST_COLOUR,
    MISTAKE_COLOUR,
    MODEL_COLOUR,
    NUMBER_COLOURS,
    PLAYER_COLOURS,
    WIN_COLOUR,
)

PLAYER_MARKERS = ("o", "s")
_VERTEX_SIZES = (0.54, 0.48)  # in cells, so that the round and the square marker look as large


class _Mark(NamedTuple):
    diameter: float  # in cells
    style: dict[str, Any]


_MARKS = {
    "point": _Mark(0.09, {"marker": "o", "color": "0.65", "mew": 0}),
    "pen": _Mark(0.86, {"marker": "o", "mec": "black", "mfc": "none", "mew": 1.8}),
    "legal": _Mark(0.26, {"marker": "o", "mec": "0.25", "mfc": "white"}),
    "wins at once": _Mark(0.6, {"marker": "*", "mec": "black", "mfc": WIN_COLOUR, "mew": 0.5}),
    "blunder": _Mark(0.36, {"marker": "X", "color": MISTAKE_COLOUR, "mew": 0}),
    "forces a win": _Mark(
        0.44, {"marker": "D", "mec": WIN_COLOUR, "mfc": "none", "mew": 1.8, "zorder": 6}
    ),
}
_ON_A_POINT: dict[str, Any] = {"ha": "center", "va": "center_baseline", "clip_on": True}
_CANDIDATE_COLOUR = "#CDEBE0"  # of all but the best
_DISC_SIZE = 0.88  # in cells, of a disc that holds a label
_DISC_RIM = 0.33  # in cells, along x and along y, from a disc's centre to its rim
_POINTS_PER_INCH = 72
_LARGEST_CELL = 42  # marks grow no further on small boards
_SMALL_CELL = 20  # below which a label on a point is enlarged, and loses its % sign
_LEAST_SHARE = 0.005  # which rounds to 1%
_MOST_SHARE = 0.99  # so that only certainty reads 100%


def draw_board(axes: Axes, game: Game) -> None:
    """Draw a position on empty axes, with the columns' letters and the rows' numbers."""
    label_axes(axes, game.rules.n)
    draw_position(axes, game)


def label_axes(axes: Axes, n: int) -> None:
    """Frame an n×n board, with letters below it and numbers to its left."""
    frame_board(axes, n)
    axes.set_xticks(range(n), list(ascii_lowercase[:n]))
    axes.set_yticks(range(n), [str(row + 1) for row in range(n)])
    axes.tick_params(length=0, labelsize=min(10, max(5, 0.6 * _cell(axes))))


def frame_board(axes: Axes, n: int) -> None:
    """Make the axes a square round an n×n board, with no labels."""
    limits = (-0.6, n - 0.4)
    axes.set(xlim=limits, ylim=limits, aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_color("0.7")


def draw_position(axes: Axes, game: Game, marked: dict[str, list[int]] | None = None) -> None:
    """Draw the line with its move numbers, the pen, the energy circle and the legal points.

    `marked` gives some legal points another kind of mark, such as "blunder".
    """
    n = game.rules.n
    marked = marked or {}
    plain_moves = set(game.legal_moves()) - set().union(*marked.values())
    draw_marks(axes, n, "point", range(n * n))
    draw_marks(axes, n, "legal", plain_moves)
    for kind, actions in marked.items():
        draw_marks(axes, n, kind, actions)
    if not game.moves:
        return
    cell = _cell(axes)
    _draw_energy_circle(axes, game)
    draw_line(axes, game, width=max(1.2, cell / 13))
    draw_marks(axes, n, "pen", [game.moves[-1]])
    for number, (x, y) in enumerate(game.path):
        _draw_vertex(axes, number, x, y, cell)


def _draw_energy_circle(axes: Axes, game: Game) -> None:
    colour = PLAYER_COLOURS[game.to_move]
    radius = min(game.energies[game.to_move], 2 * game.rules.n)  # a larger one looks the same
    axes.add_patch(Circle(game.path[-1], radius, fc=(colour, 0.08), ec=colour, ls="--", lw=1))


def _draw_vertex(axes: Axes, number: int, x: int, y: int, cell: float) -> None:
    """Draw a move's number on the marker of its player. The start point's is hollow."""
    player = player_of_move(number)
    is_start = number == 0
    fill = "white" if is_start else PLAYER_COLOURS[player]
    ink = "black" if is_start else NUMBER_COLOURS[player]
    size = cell * _VERTEX_SIZES[player]
    axes.plot(x, y, PLAYER_MARKERS[player], ms=size, mfc=fill, mec=PLAYER_COLOURS[player])
    font_size = cell * (0.32 if number < 100 else 0.23)
    axes.text(x, y, str(number), color=ink, fontsize=font_size, **_ON_A_POINT)


def draw_line(axes: Axes, game: Game, width: float) -> None:
    """Draw the segments alone, each in the colour of its player."""
    segments = list(pairwise(game.path))
    axes.add_collection(LineCollection(segments, colors=PLAYER_COLOURS, lw=width), autolim=False)


def draw_marks(axes: Axes, n: int, kind: str, actions: Collection[int]) -> None:
    """Put a mark of one kind, such as "legal" or "blunder", on the point of each action."""
    diameter, style = _MARKS[kind]
    xs = [action % n for action in actions]
    ys = [action // n for action in actions]
    axes.plot(xs, ys, ls="", ms=max(1.5, diameter * _cell(axes)), label=kind, **style)


def draw_candidates(axes: Axes, n: int, labels: Mapping[int, str]) -> None:
    """Draw a labelled disc on each action. The first stands out as the best."""
    size = _DISC_SIZE * _cell(axes)
    for rank, (action, label) in enumerate(labels.items()):
        y, x = divmod(action, n)
        is_best = rank == 0
        fill = BEST_COLOUR if is_best else _CANDIDATE_COLOUR
        axes.plot(x, y, "o", ms=size, mfc=fill, mec=BEST_COLOUR, zorder=4, label="candidate")
        _write_on_point(axes, x, y, label, "white" if is_best else "black")


def draw_shares(
    axes: Axes, n: int, shares: NDArray[np.float32], marked: Mapping[str, list[int]]
) -> None:
    """Write each action's share in percent, on a disc that is darker for a larger share.

    A disc would hide a mark from `marked`, so that is repeated on its rim.
    """
    cell = _cell(axes)
    shown = np.flatnonzero(shares >= _LEAST_SHARE).tolist()
    is_choice = np.count_nonzero(shares) > 1
    for action in shown:
        y, x = divmod(action, n)
        strength = 0.12 + 0.88 * float(np.sqrt(shares[action]))
        fill = _mixed_with_white(MODEL_COLOUR, strength)
        axes.plot(x, y, "o", ms=_DISC_SIZE * cell, color=fill, mew=0, zorder=4, label="share")
        label = f"{min(shares[action], _MOST_SHARE):.0%}" if is_choice else "100%"
        _write_on_point(axes, x, y, label, "white" if strength > 0.7 else "black")
    for kind, actions in marked.items():
        diameter, style = _MARKS[kind]
        covered = np.array([action for action in actions if action in shown])
        xs = covered % n + _DISC_RIM
        ys = covered // n + _DISC_RIM
        axes.plot(xs, ys, ls="", ms=0.8 * diameter * cell, zorder=7, **style)


def _mixed_with_white(colour: str, strength: float) -> tuple[float, ...]:
    """Return white at a strength of 0, the colour itself at 1, and their mixture in between."""
    return tuple(1 - strength * (1 - channel) for channel in to_rgb(colour))


def _write_on_point(axes: Axes, x: int, y: int, label: str, ink: str) -> None:
    cell = _cell(axes)
    if cell < _SMALL_CELL:
        label = label.removesuffix("%")
        size = cell * (0.52 if len(label) <= 2 else 0.38)
    else:
        size = cell * (0.32 if len(label) <= 3 else 0.28)
    axes.text(x, y, label, color=ink, fontsize=size, zorder=5, **_ON_A_POINT)


def draw_mistake(axes: Axes, game: Game, action: int) -> None:
    """Draw the bad move that comes next, as a dotted line to a ring."""
    _draw_next_move(axes, game, action, MISTAKE_COLOUR, ":", "mistake")


def draw_better_move(axes: Axes, game: Game, action: int) -> None:
    """Draw the move that should have come next, as a solid line to a ring."""
    _draw_next_move(axes, game, action, BEST_COLOUR, "-", "better move")


def _draw_next_move(
    axes: Axes, game: Game, action: int, colour: str, dashes: str, label: str
) -> None:
    y, x = divmod(action, game.rules.n)
    ends = [*game.path[-1:], (x, y)]  # on the empty board there is no pen to start from
    xs, ys = zip(*ends, strict=True)
    axes.plot(xs, ys, dashes, color=colour, lw=2, zorder=1.5)
    ring: dict[str, Any] = {"ms": _cell(axes), "mfc": "none", "mew": 2.2, "zorder": 6}
    axes.plot(x, y, "o", color=colour, label=label, **ring)


def legend_mark(kind: str) -> Line2D:
    """Return a legend's entry for a kind of mark."""
    diameter, style = _MARKS[kind]
    return Line2D([], [], ls="", ms=min(11, 22 * diameter), label=kind, **style)


def legend_player(player: int) -> Line2D:
    """Return a legend's entry, with no label, for a player's colour and marker."""
    return Line2D([], [], color=PLAYER_COLOURS[player], marker=PLAYER_MARKERS[player], lw=2)


def wipe(axes: Axes) -> None:
    """Remove what was drawn but keep the ticks, which are slow to build."""
    for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.texts, *axes.images):
        artist.remove()


def _cell(axes: Axes) -> float:
    """Return the distance between neighbouring lattice points on the page."""
    left, right = axes.get_xlim()
    pixels = min(axes.bbox.width, axes.bbox.height) / (right - left)
    return min(float(pixels) * _POINTS_PER_INCH / axes.figure.dpi, _LARGEST_CELL)
