"""Using matplotlib whatever `MPLBACKEND` says."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def import_matplotlib() -> None:
    """Import matplotlib safely, before anything else does, such as Stable-Baselines3.

    Matplotlib cannot be imported under a backend that it does not know, and notebooks pass theirs
    to programs in other environments. Such a backend is ignored, and any other is kept.
    """
    if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
        return
    backend = os.environ.pop("MPLBACKEND")
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


def window_figure(**options: Any) -> "Figure | None":
    """Return `pyplot.figure(**options)` in a window, or None where there is no display."""
    from matplotlib import pyplot

    try:
        figure = pyplot.figure(**options)
    except Exception:  # each toolkit has its own error for a display that does not answer
        return None
    if figure.canvas.required_interactive_framework:
        return figure
    pyplot.close(figure)
    return None
