"""Gymnasium's render modes. Matplotlib is imported at the first picture, not before."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nocross.game.game import Game
from nocross.render.text import board_text, status_text
from nocross.support.plotting import import_matplotlib

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FRAMES_PER_SECOND = 4
_INCHES = (5.6, 5.6)


class Renderer:
    def __init__(self, mode: str | None) -> None:
        self._mode = mode
        self._figure: Figure | None = None

    def render(self, game: Game) -> str | NDArray[np.uint8] | None:
        if self._mode is None:
            warnings.warn("render() draws nothing: make the env with a render_mode", stacklevel=3)
            return None
        if self._mode == "ansi":
            return board_text(game)
        import_matplotlib()
        from nocross.render.board import draw_board

        figure = self._figure = self._figure or self._new_figure()
        figure.clear()
        axes = figure.add_axes((0.07, 0.06, 0.88, 0.88))
        draw_board(axes, game)
        axes.set_title(status_text(game))
        canvas: Any = figure.canvas
        canvas.draw()
        if self._mode == "rgb_array":
            return np.array(canvas.buffer_rgba())[..., :3].copy()
        if canvas.required_interactive_framework:
            canvas.start_event_loop(1 / FRAMES_PER_SECOND)
        return None

    def _new_figure(self) -> "Figure":
        if self._mode == "rgb_array":
            from matplotlib.backends.backend_agg import FigureCanvasAgg
            from matplotlib.figure import Figure

            return FigureCanvasAgg(Figure(_INCHES, dpi=100)).figure
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=_INCHES)
        if figure.canvas.required_interactive_framework:
            figure.show()
        else:
            warnings.warn("there is no display for 'human': try 'rgb_array'", stacklevel=4)
        return figure

    def close(self) -> None:
        if self._figure is not None and self._mode == "human":
            from matplotlib import pyplot

            pyplot.close(self._figure)
        self._figure = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._mode,)
