"""Searched positions with their targets, as workers send them and checkpoints hold them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nocross.game.lines import Lengths, Paths
from nocross.game.rules import Rules

_COLUMNS = ("paths", "lengths", "policies", "values")


@dataclass(frozen=True)
class Experience:
    paths: Paths
    lengths: Lengths
    policies: NDArray[np.float16]  # [count, n*n]; all zero where every move is proven to lose
    values: NDArray[np.float32]  # from -1 to 1, for the player to move

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS))

    @cached_property
    def packed(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **{name: getattr(self, name) for name in _COLUMNS})
        return buffer.getvalue()

    @classmethod
    def unpacked(cls, data: bytes, rules: Rules) -> Self:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            self = cls(*(arrays[name] for name in _COLUMNS))
        # The compiled code that replays the paths checks nothing.
        fits = self.paths.shape == self.policies.shape == (len(self), rules.points)
        if not fits or any(
            ((a < 0) | (a >= rules.points)).any() for a in (self.paths, self.lengths)
        ):
            raise ValueError("its replay window does not fit the board")
        return self

    def taken(self, rows: NDArray[np.int64]) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in _COLUMNS))

    def turned(self, images: Paths) -> Self:
        """Each row under its own symmetry, which is a row of the table `symmetries(n)`."""
        policies = np.empty_like(self.policies)
        np.put_along_axis(policies, images, self.policies, axis=1)
        return replace(
            self, paths=np.take_along_axis(images, self.paths, axis=1), policies=policies
        )
