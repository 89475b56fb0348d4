"""Choosing an encoding, and encoding positions with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import planes
from nocross.encoding.flat import flat_size, write_flat
from nocross.game.engine import Positions
from nocross.game.game import Game, compiled
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.jit import kernel

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]

VERSIONS = {"flat": (1,), "planes": (1,)}


@dataclass(frozen=True)
class Encoding:
    """An observation layout. The default version never changes: programs rely on it."""

    name: str = "flat"
    version: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in VERSIONS:
            raise NocrossError(f"encoding must be 'flat' or 'planes', not {self.name!r}")
        known = VERSIONS[self.name]
        if isinstance(self.version, bool) or self.version not in known:
            raise NocrossError(
                f"this nocross has version {', '.join(map(str, known))} of the {self.name} "
                f"encoding, not {self.version!r}"
            )

    def shape(self, rules: Rules) -> tuple[int, ...]:
        n = rules.n
        return (flat_size(n),) if self.name == "flat" else (n, n, planes.PLANES)

    def write(
        self, geo: Geometry, positions: Positions, rows: NDArray[np.int64], out: Observations
    ) -> None:
        """Encode `positions[rows[i]]` into `out[i]`. `out` must be contiguous."""
        write = _write_flat_rows if self.name == "flat" else _write_planes_rows
        write(geo, positions, rows, out.reshape(len(rows), -1))

    def encode(self, games: Sequence[Game]) -> tuple[Observations, Masks]:
        """Observations and legal masks, a row a game. The games share one board size."""
        out = np.empty((len(games), *self.shape(games[0].rules)), np.float32)
        only_row = np.zeros(1, np.int64)
        for row, game in enumerate(games):
            self.write(*compiled(game), only_row, out[row : row + 1])
        return out, np.stack([game.legal_mask() for game in games])


@kernel
def _write_flat_rows(
    geo: Geometry, positions: Positions, rows: NDArray[np.int64], out: Observations
) -> None:
    for index in range(len(rows)):
        write_flat(positions[rows[index]], out[index])


@kernel
def _write_planes_rows(
    geo: Geometry, positions: Positions, rows: NDArray[np.int64], out: Observations
) -> None:
    for index in range(len(rows)):
        planes.write_planes(geo, positions[rows[index]], out[index])
