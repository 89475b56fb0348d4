"""A position on matplotlib axes."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from nocross.game.game import Game
from nocross.render.palette import MISTAKE_COLOUR, NUMBER_COLOURS, PLAYER_COLOURS

PLAYER_MARKERS = ("o", "s")

# Each kind of mark: its diameter in cells, and its style.
_MARKS: dict[str, tuple[float, dict[str, Any]]] = {
    "point": (0.09, {"marker": "o", "color": "0.65", "mew": 0}),
    "pen": (0.86, {"marker": "o", "mec": "black", "mfc": "none", "mew": 1.8}),
    "legal": (0.26, {"marker": "o", "mec": "0.25", "mfc": "white"}),
    "wins at once": (0.6, {"marker": "*", "mec": "black", "mfc": "#009E73", "mew": 0.5}),
    "blunder": (0.36, {"marker": "X", "color": "#D55E00", "mew": 0}),
    "forces a win": (0.44, {"marker": "D", "mec": "#009E73", "mfc": "none", "mew": 1.8}),
}
_ON_A_POINT: dict[str, Any] = {"ha": "center", "va": "center_baseline", "clip_on": True}
_LARGEST_CELL = 42  # in printer's points: marks grow no further on small boards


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
    n, path, cell = game.rules.n, game.path, _cell(axes)
    special = {action for actions in (marked or {}).values() for action in actions}
    draw_marks(axes, n, "point", range(n * n))
    draw_marks(axes, n, "legal", set(game.legal_moves()) - special)
    for kind, actions in (marked or {}).items():
        draw_marks(axes, n, kind, actions)
    if not path:
        return
    colour, radius = PLAYER_COLOURS[game.to_move], min(game.energies[game.to_move], 2 * n)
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
        fill, ink = ("#007A5A", "white") if rank == 0 else ("#CDEBE0", "black")
        axes.plot(x, y, "o", ms=0.88 * cell, mfc=fill, mec="#007A5A", zorder=4, label="candidate")
        axes.text(x, y, label, color=ink, fontsize=0.32 * cell, zorder=5, **_ON_A_POINT)


def draw_mistake(axes: Axes, game: Game, action: int) -> None:
    """The move that comes next, as a broken line to a ring."""
    y, x = divmod(action, game.rules.n)
    xs, ys = zip(*game.path[-1:], (x, y), strict=True)
    axes.plot(xs, ys, ":", color=MISTAKE_COLOUR, lw=2, zorder=1.5)
    ring: dict[str, Any] = {"ms": _cell(axes), "mfc": "none", "mew": 2.2, "zorder": 6}
    axes.plot(x, y, "o", color=MISTAKE_COLOUR, label="mistake", **ring)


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
