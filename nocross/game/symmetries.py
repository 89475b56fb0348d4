"""The eight symmetries of the square board."""

import numpy as np
from numpy.typing import NDArray

from nocross.game.rules import Rules

# The bits of a symmetry's number.
_MIRRORS_X = 1
_MIRRORS_Y = 2
_SWAPS_AXES = 4


def symmetries(n: int = Rules.n) -> NDArray[np.int64]:
    """Return where each of the board's eight symmetries takes each action.

    Bit 0 of a symmetry's number mirrors x, bit 1 mirrors y, and bit 2 then swaps x and y. To
    transform a position, transform its moves and encode again: the segment plane's rounding is not
    mirror-symmetric.

    Args:
        n: The points on each side of the board.

    Returns:
        A table of shape `[8, n*n]`, in which symmetry `k` takes action `a` to `table[k, a]`.
        Row 0 is the identity.

    Raises:
        NocrossError: If `n` is not a whole number from 2 to 26.

    Examples:
        >>> import nocross
        >>> game = nocross.Game.from_moves([0, 1, 15])
        >>> mirror = nocross.symmetries()[1]
        >>> nocross.Game.from_moves(mirror[game.moves]).path
        [(13, 0), (12, 0), (12, 1)]
    """
    actions = np.arange(Rules(n).points)
    table = []
    for symmetry in range(8):
        y, x = np.divmod(actions, n)
        if symmetry & _MIRRORS_X:
            x = n - 1 - x
        if symmetry & _MIRRORS_Y:
            y = n - 1 - y
        if symmetry & _SWAPS_AXES:
            x, y = y, x
        table.append(y * n + x)
    return np.array(table)
