"""Figures that need no display, and saving them."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from nocross.support.errors import NocrossError
from nocross.support.files import atomic_path, require_writable

MILLISECONDS_PER_MOVE = 600
_MILLISECONDS_AT_THE_END = 3000
_GIF_DPI = 80
_GIF_COLOURS = 255  # one index is left for "unchanged"


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook knows how to show a plain figure only once pyplot has drawn one."""
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def offscreen_figure() -> Figure:
    figure: Figure = FigureCanvasAgg(_Picture(dpi=100)).figure
    return figure


def require_picture_path(path: Path, may_move: bool = False) -> None:
    """Refuse a picture that could not be saved before the work, not after it."""
    formats = [".png", ".svg", ".gif"] if may_move else [".png", ".svg"]
    if path.suffix.lower() not in formats:
        raise NocrossError(f"cannot save {path}: the name must end in {' or '.join(formats)}")
    require_writable(path)


def save_picture(figure: Figure, path: Path) -> None:
    with atomic_path(path) as partial:
        figure.savefig(partial, format=path.suffix.lower().removeprefix("."))


def save_animation(frames: Iterable[Figure], path: Path) -> None:
    """A looping GIF that rests on its last frame."""
    images = [snapshot(figure, _GIF_DPI) for figure in frames]
    durations = [MILLISECONDS_PER_MOVE] * (len(images) - 1) + [_MILLISECONDS_AT_THE_END]
    # With one palette, what stands still keeps its colour and is stored once.
    samples = images[:: max(1, len(images) // 6)] + images[-1:]
    palette = Image.fromarray(np.vstack(samples)).quantize(_GIF_COLOURS, Image.Quantize.MAXCOVERAGE)
    whole = map(Image.fromarray, images)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in whole)
    with atomic_path(path) as partial:
        first.save(partial, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def snapshot(figure: Figure, dpi: int) -> Any:
    """The figure's pixels, as an array of rows."""
    figure.set_dpi(dpi)
    canvas: Any = figure.canvas
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
