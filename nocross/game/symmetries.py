"""The eight symmetries of the square board."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.rules import Rules


def symmetries(n: int = Rules.n) -> NDArray[np.int64]:
    """An [8, n*n] table: symmetry `k` takes action `a` to `table[k, a]`. Row 0 is the identity.

    Bit 0 of `k` mirrors x, bit 1 mirrors y, and bit 2 then swaps x and y. To transform a position,
    transform its moves and encode again: the segment plane's rounding is not mirror-symmetric.
    """
    y, x = np.divmod(np.arange(Rules(n).points), n)
    mirrored = [(across, along) for along in (y, n - 1 - y) for across in (x, n - 1 - x)]
    return np.array([b * n + a for a, b in mirrored] + [a * n + b for a, b in mirrored])
