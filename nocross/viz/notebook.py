"""The validator in a notebook: a picture of each step, and controls that need no kernel."""

import base64
import json
import sys
from collections.abc import Iterable, Sequence
from importlib.resources import files
from io import BytesIO
from string import Template
from typing import Any
from uuid import uuid4

from matplotlib.figure import Figure
from PIL import Image

from nocross.study.record_check import GameCheck
from nocross.viz import pictures

_FRAME_DPI = 80
_FRAME_COLOURS = 128


class ShownCheck(GameCheck):
    """A game's check that takes one line, where a notebook prints it below the picture."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def is_in_notebook() -> bool:
    """Tell whether this is a Jupyter kernel, as in JupyterLab, Colab and VS Code."""
    ipython = sys.modules.get("IPython")  # a kernel has imported it already
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def show_picture(figure: Figure) -> None:
    """Show a figure below the notebook's cell."""
    from IPython.display import display

    display(figure)


def show_steps(frames: Iterable[Figure], start: int, mistakes: Sequence[int], play: bool) -> None:
    """Show a frame at a time, beginning at `start`. `mistakes` are the frames that M goes to."""
    from IPython.display import display

    images = [_encoded(figure) for figure in frames]
    game = {
        "frames": images,
        "start": start,
        "mistakes": mistakes,
        "play": play,
        "pause": pictures.MILLISECONDS_PER_MOVE,
    }
    template = Template(files("nocross.viz").joinpath("notebook.html").read_text("utf-8"))
    # Only numbers and base64 enter the page: players' names are part of the pictures.
    page = template.substitute(id=f"nocross-{uuid4().hex}", game=json.dumps(game))
    # Where scripts do not run, as on GitHub, a viewer falls back on the picture.
    display({"text/html": page, "image/png": images[start]}, raw=True)


def _encoded(figure: Figure) -> str:
    """Return the figure as a PNG with few colours, in base64."""
    image = Image.fromarray(pictures.snapshot(figure, _FRAME_DPI))
    buffer = BytesIO()
    image.quantize(_FRAME_COLOURS, Image.Quantize.FASTOCTREE).save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
