"""Searched positions with their targets, as workers send them and checkpoints hold them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nocross.game.lines import Lengths, Paths
from nocross.game.rules import Rules

_COLUMNS = ("paths", "lengths", "policies", "values")


@dataclass(frozen=True)
class Experience:
    """A table with a row for each position.

    Attributes:
        paths: The moves of the position's game, with the shape `[count, n*n]`.
        lengths: How many of those moves had been played.
        policies: The policy target by point. It is all zero where every move is proven to lose.
        values: The value target, from -1 to 1, for the player to move.
    """

    paths: Paths
    lengths: Lengths
    policies: NDArray[np.float16]
    values: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return one table with the rows of all the parts, in their order."""
        columns = {}
        for name in _COLUMNS:
            columns[name] = np.concatenate([getattr(part, name) for part in parts])
        return cls(**columns)

    @cached_property
    def packed(self) -> bytes:
        """The table as a compressed `.npz` file. It is made once, for all the checkpoints."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **{name: getattr(self, name) for name in _COLUMNS})
        return buffer.getvalue()

    @classmethod
    def unpacked(cls, data: bytes, rules: Rules) -> Self:
        """Read what `packed` gave, and raise a `ValueError` if it does not fit the board."""
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            experience = cls(**{name: arrays[name] for name in _COLUMNS})
        # The compiled code that replays the paths checks nothing.
        if not experience._fits(rules.points):
            raise ValueError("its replay window does not fit the board")
        return experience

    def _fits(self, points: int) -> bool:
        if not self.paths.shape == self.policies.shape == (len(self), points):
            return False
        return not (_any_outside(self.paths, points) or _any_outside(self.lengths, points))

    def taken(self, rows: NDArray[np.int64]) -> Self:
        """Return a table of these rows alone."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def turned(self, images: Paths) -> Self:
        """Return each row under its own symmetry, which is a row of the table `symmetries(n)`."""
        paths = np.take_along_axis(images, self.paths, axis=1)
        policies = np.empty_like(self.policies)
        np.put_along_axis(policies, images, self.policies, axis=1)
        return replace(self, paths=paths, policies=policies)


def _any_outside(numbers: NDArray[Any], stop: int) -> bool:
    return bool(((numbers < 0) | (numbers >= stop)).any())
