"""Gymnasium's render modes. Matplotlib is imported at the first picture, not before."""

import sys
import time
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.game import Game
from nocross.render.svg import board_svg
from nocross.render.text import board_text, status_text
from nocross.support.plotting import import_matplotlib, window_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FRAMES_PER_SECOND = 4
_INCHES = (5.6, 5.6)


class Renderer:
    """Draws an env's positions in one render mode.

    The mode "human" uses a window if there is a display, or else the notebook if there is one.
    """

    def __init__(self, mode: str | None) -> None:
        self._mode = mode
        self._figure: Figure | None = None
        self._notebook: Any = None  # IPython's shell, where frames go to a notebook
        self._cell_pictures: dict[int, Any] = {}  # by its number, the latest cell's picture
        self._is_open = False

    def render(self, game: Game) -> str | NDArray[np.uint8] | None:
        """Return the position as text or as pixels, or else show it and wait for one frame."""
        if self._mode is None:
            warnings.warn("render() draws nothing: make the env with a render_mode", stacklevel=3)
            return None
        if self._mode == "ansi":
            return board_text(game)
        if not self._is_open:
            self._open()
        if self._notebook:
            self._show_in_notebook(game)
            time.sleep(1 / FRAMES_PER_SECOND)
        elif self._figure:
            canvas = _draw(self._figure, game)
            if self._mode == "rgb_array":
                rgba = np.asarray(canvas.buffer_rgba())
                return rgba[..., :3].copy()
            canvas.start_event_loop(1 / FRAMES_PER_SECOND)
        return None

    def _open(self) -> None:
        import_matplotlib()
        if self._mode == "rgb_array":
            from matplotlib.backends.backend_agg import FigureCanvasAgg
            from matplotlib.figure import Figure

            self._figure = FigureCanvasAgg(Figure(_INCHES, dpi=100)).figure
        elif figure := window_figure(figsize=_INCHES):
            figure.show()
            self._figure = figure
        elif shell := _notebook_shell():
            self._notebook = shell
        else:
            warnings.warn("there is no display for 'human': try 'rgb_array'", stacklevel=4)
        self._is_open = True

    def _show_in_notebook(self, game: Game) -> None:
        """Show one picture under each cell that draws, which that cell's later frames replace."""
        from IPython.display import display

        frame = {"image/svg+xml": board_svg(game), "text/plain": board_text(game)}
        cell = self._notebook.execution_count
        if cell in self._cell_pictures:
            self._cell_pictures[cell].update(frame, raw=True)
        else:
            self._cell_pictures = {cell: display(frame, raw=True, display_id=True)}

    def close(self) -> None:
        """Let go of the figure, and close its window. A later `render` opens a new one."""
        if self._figure is not None and self._mode == "human":
            from matplotlib import pyplot

            pyplot.close(self._figure)
        self._figure = None
        self._notebook = None
        self._is_open = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._mode,)


def _notebook_shell() -> Any:
    """Return IPython's shell if this process is a notebook's kernel, and otherwise None."""
    ipython = sys.modules.get("IPython")  # a kernel has imported it already
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


def _draw(figure: "Figure", game: Game) -> Any:
    """Draw the position on the figure, and return its canvas."""
    from nocross.render.board import draw_board

    figure.clear()
    axes = figure.add_axes((0.07, 0.06, 0.88, 0.88))
    draw_board(axes, game)
    axes.set_title(status_text(game))
    figure.canvas.draw()
    return figure.canvas
