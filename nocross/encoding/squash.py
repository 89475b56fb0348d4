"""The scale on which encodings store counts and lengths."""

import numpy as np

from nocross.game.engine import MAX_POINTS
from nocross.support.jit import inline

_HALF_WAY = 4.0
SQUASHED = np.arange(MAX_POINTS + 1) / (np.arange(MAX_POINTS + 1) + _HALF_WAY)  # of whole counts


@inline
def squashed(count: float) -> float:
    """A count squeezed into [0, 1), keeping the small values, which decide games, far apart."""
    return count / (count + _HALF_WAY)
