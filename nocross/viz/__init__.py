"""Matplotlib windows and plots."""

from nocross.support.plotting import import_matplotlib

import_matplotlib()

from nocross.viz.curve_data import curve_table  # noqa: E402
from nocross.viz.plot import plot  # noqa: E402
from nocross.viz.view import view  # noqa: E402

__all__ = ["curve_table", "plot", "view"]
