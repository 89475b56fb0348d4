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
_PALETTE_SAMPLES = 6  # about so many frames choose the colours


class _Picture(Figure):
    """A figure that a notebook can show, which it cannot a plain one until pyplot has drawn."""

    def _repr_png_(self) -> bytes:
        """Return the figure as a PNG."""
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def offscreen_figure() -> Figure:
    """Return a new figure that needs no display, and that pyplot does not know of."""
    figure: Figure = FigureCanvasAgg(_Picture(dpi=100)).figure
    return figure


def require_picture_path(path: Path, may_move: bool = False) -> None:
    """Refuse a picture that could not be saved, before the work and not after it.

    With `may_move`, the picture may also be a GIF.
    """
    formats = [".png", ".svg", ".gif"] if may_move else [".png", ".svg"]
    if path.suffix.lower() not in formats:
        raise NocrossError(f"cannot save {path}: the name must end in {' or '.join(formats)}")
    require_writable(path)


def save_picture(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the name's ending gives, whole or not at all."""
    with atomic_path(path) as partial:
        figure.savefig(partial, format=path.suffix.lower().removeprefix("."))


def save_animation(frames: Iterable[Figure], path: Path) -> None:
    """Write a looping GIF that rests on its last frame."""
    images = [snapshot(figure, _GIF_DPI) for figure in frames]
    durations = [MILLISECONDS_PER_MOVE] * (len(images) - 1) + [_MILLISECONDS_AT_THE_END]
    # With one palette, what stands still keeps its colour and is stored once.
    stride = max(1, len(images) // _PALETTE_SAMPLES)
    samples = np.vstack([*images[::stride], images[-1]])
    palette = Image.fromarray(samples).quantize(_GIF_COLOURS, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
        for pixels in images
    )
    with atomic_path(path) as partial:
        first.save(partial, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def snapshot(figure: Figure, dpi: int) -> Any:
    """Draw the figure at this resolution, and return its pixels as [height, width, RGB]."""
    figure.set_dpi(dpi)
    canvas: Any = figure.canvas
    canvas.draw()
    rgba = np.array(canvas.buffer_rgba())
    return rgba[..., :3]
