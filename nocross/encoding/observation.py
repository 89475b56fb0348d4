"""Choosing an encoding, and encoding positions with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import compact, planes
from nocross.encoding.flat import flat_size, write_flat
from nocross.game.engine import Positions
from nocross.game.game import Game, legal_masks, stacked
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.jit import kernel

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]
Logits = NDArray[np.float32]  # [batch, actions]

VERSIONS = {"flat": (1,), "planes": (1,), "compact": (1,)}


@dataclass(frozen=True)
class Encoding:
    """An observation layout. The default version never changes: programs rely on it."""

    name: str = "flat"
    version: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in VERSIONS:
            raise NocrossError(f"encoding must be one of {tuple(VERSIONS)}, not {self.name!r}")
        known = VERSIONS[self.name]
        if isinstance(self.version, bool) or self.version not in known:
            raise NocrossError(
                f"this nocross has version {', '.join(map(str, known))} of the {self.name} "
                f"encoding, not {self.version!r}"
            )

    def shape(self, rules: Rules) -> tuple[int, ...]:
        if self.name == "flat":
            return (flat_size(rules.n),)
        return rules.n, rules.n, planes.PLANES if self.name == "planes" else compact.PLANES

    def actions(self, rules: Rules) -> int:
        """The width of the masks and logits that go with these observations."""
        return rules.points

    def write(
        self, geo: Geometry, positions: Positions, rows: NDArray[np.int64], out: Observations
    ) -> None:
        """Encode `positions[rows[i]]` into `out[i]`. `out` must be contiguous."""
        _WRITERS[self.name](geo, positions, rows, out.reshape(len(rows), -1))

    def observe(self, rules: Rules, positions: Positions) -> tuple[Observations, Masks]:
        """Observations and legal masks, a row a position."""
        out = np.empty((len(positions), *self.shape(rules)), np.float32)
        self.write(geometry(rules.n), positions, np.arange(len(out)), out)
        return out, legal_masks(rules, positions)

    def encode(self, games: Sequence[Game]) -> tuple[Observations, Masks]:
        """The same for games, which share one board size."""
        return self.observe(games[0].rules, stacked(games))

    def by_point(self, rules: Rules, positions: Positions, logits: Logits) -> Logits:
        """[positions, n*n]: the logit of each legal move at its point, and anything elsewhere."""
        return logits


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


@kernel
def _write_compact_rows(
    geo: Geometry, positions: Positions, rows: NDArray[np.int64], out: Observations
) -> None:
    for index in range(len(rows)):
        compact.write_compact(geo, positions[rows[index]], out[index])


_WRITERS = {"flat": _write_flat_rows, "planes": _write_planes_rows, "compact": _write_compact_rows}
