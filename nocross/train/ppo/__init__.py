"""Self-play with sb3-contrib's MaskablePPO."""

from nocross.support.plotting import import_matplotlib

import_matplotlib()  # before SB3 does
