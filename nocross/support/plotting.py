"""Importing matplotlib whatever `MPLBACKEND` says."""

import os
import sys
from contextlib import suppress


def import_matplotlib() -> None:
    """Call this before anything that imports matplotlib, as Stable-Baselines3 does.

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
