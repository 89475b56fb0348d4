"""Choosing an encoding, and encoding positions with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocross.encoding import compact, planes, relative, steps
from nocross.encoding.flat import flat_size, write_flat
from nocross.game.backdrop import new_backdrop, set_shared_backdrop
from nocross.game.engine import Positions
from nocross.game.game import Game, legal_masks, stacked
from nocross.game.geometry import Geometry, geometry
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.jit import kernel

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]
Logits = NDArray[np.float32]  # [batch, actions]

VERSIONS = {"flat": (1,), "planes": (1,), "compact": (1,), "relative": (1,)}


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
        if self.name == "relative":
            return (relative.relative_size(rules),)
        return rules.n, rules.n, planes.PLANES if self.name == "planes" else compact.PLANES

    def bounds(self, rules: Rules) -> tuple[Observations | float, Observations | float]:
        """The least and the greatest value, of each cell or of all."""
        return relative.relative_bounds(rules) if self.name == "relative" else (0.0, 1.0)

    @property
    def has_steps(self) -> bool:
        """Whether its actions are steps from the pen, rather than the points themselves."""
        return self.name == "relative"

    def actions(self, rules: Rules) -> int:
        """The width of the masks and logits that go with these observations."""
        return steps.step_count(rules) if self.has_steps else rules.points

    def places(self, rules: Rules) -> NDArray[np.int64]:
        """[actions, 2]: coordinates in which actions lie as far apart as their points do."""
        if self.has_steps:
            return steps.STEPS[: self.actions(rules)].copy()
        return np.stack(np.divmod(np.arange(rules.points), rules.n), axis=1)

    def write(self, geo: Geometry, positions: Positions, out: Observations) -> None:
        """Encode each position into its row of `out`, which must be contiguous."""
        if len(out):
            _WRITERS[self.name](geo, positions, out.reshape(len(out), -1))

    def observe(self, rules: Rules, positions: Positions) -> tuple[Observations, Masks]:
        """Observations and legal masks, a row a position."""
        out = np.empty((len(positions), *self.shape(rules)), np.float32)
        self.write(geometry(rules.n), positions, out)
        return out, self.by_action(rules, positions, legal_masks(rules, positions))

    def encode(self, games: Sequence[Game]) -> tuple[Observations, Masks]:
        """The same for games, which share one board size."""
        return self.observe(games[0].rules, stacked(games))

    def by_point(self, rules: Rules, positions: Positions, logits: Logits) -> Logits:
        """[positions, n*n]: the logit of each legal move at its point, and anything elsewhere."""
        if not self.has_steps:
            return logits
        numbers = np.empty((len(positions), rules.points), np.int64)
        steps.write_steps(positions, numbers)
        return np.take_along_axis(logits, numbers.clip(max=logits.shape[1] - 1), axis=1)

    def by_action(self, rules: Rules, positions: Positions, masks: Masks) -> Masks:
        """[positions, actions], from masks over the points."""
        if not self.has_steps:
            return masks
        out = np.zeros((len(positions), self.actions(rules)), np.bool_)
        steps.write_masks(positions, masks, out)
        return out

    def points(self, positions: Positions, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The point that each position's action names, or `steps.OFF_BOARD`."""
        if not self.has_steps:
            return actions
        out = np.empty(len(positions), np.int64)
        steps.write_points(positions, actions, out)
        return out


@kernel
def _write_flat_rows(geo: Geometry, positions: Positions, out: Observations) -> None:
    for index in range(len(out)):
        write_flat(positions[index], out[index])


@kernel
def _write_planes_rows(geo: Geometry, positions: Positions, out: Observations) -> None:
    backdrop = new_backdrop(geo)
    set_shared_backdrop(geo, positions, backdrop)
    for index in range(len(out)):
        planes.write_planes(geo, positions[index], backdrop, out[index])


@kernel
def _write_compact_rows(geo: Geometry, positions: Positions, out: Observations) -> None:
    for index in range(len(out)):
        compact.write_compact(geo, positions[index], out[index])


@kernel
def _write_relative_rows(geo: Geometry, positions: Positions, out: Observations) -> None:
    for index in range(len(out)):
        relative.write_relative(geo, positions[index], out[index])


_WRITERS = {
    "flat": _write_flat_rows,
    "planes": _write_planes_rows,
    "compact": _write_compact_rows,
    "relative": _write_relative_rows,
}
