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

Observations = NDArray[np.float32]  # [batch, *Encoding.shape]
Masks = NDArray[np.bool_]  # [batch, actions], true where an action is legal
Logits = NDArray[np.float32]  # [batch, actions]

# Each encoding, with the versions that this nocross can write. A new one also needs its shape in
# `Encoding.shape` and its kernel in _WRITERS.
VERSIONS = {"flat": (1,), "planes": (1,), "compact": (1,), "relative": (1,)}


@dataclass(frozen=True)
class Encoding:
    """A layout of observations, and the numbering of actions that goes with it.

    Attributes:
        name: One of VERSIONS.
        version: Its version. The default never changes, since programs rely on it.
    """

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
        """Return the shape of one observation."""
        if self.name == "flat":
            return (flat_size(rules.n),)
        if self.name == "relative":
            return (relative.relative_size(rules),)
        if self.name == "planes":
            return rules.n, rules.n, planes.PLANES
        return rules.n, rules.n, compact.PLANES

    def bounds(self, rules: Rules) -> tuple[Observations | float, Observations | float]:
        """Return the least and the greatest value, each for all cells or as one for each cell."""
        if self.name == "relative":
            return relative.relative_bounds(rules)
        return 0.0, 1.0

    @property
    def has_steps(self) -> bool:
        """Whether its actions are steps from the pen, rather than the points themselves."""
        return self.name == "relative"

    def actions(self, rules: Rules) -> int:
        """Return the number of actions, which is the width of the masks and the logits."""
        return steps.step_count(rules) if self.has_steps else rules.points

    def places(self, rules: Rules) -> NDArray[np.int64]:
        """Return two coordinates for each action, which lie as far apart as the points do."""
        if self.has_steps:
            return steps.STEPS[: self.actions(rules)].copy()
        return np.stack(np.divmod(np.arange(rules.points), rules.n), axis=1)

    def write(self, geo: Geometry, positions: Positions, out: Observations) -> None:
        """Encode each position into its row of `out`, which must be contiguous."""
        if len(out):
            _WRITERS[self.name](geo, positions, out.reshape(len(out), -1))

    def observe(self, rules: Rules, positions: Positions) -> tuple[Observations, Masks]:
        """Return the observations and the legal masks, each with a row for every position."""
        out = np.empty((len(positions), *self.shape(rules)), np.float32)
        self.write(geometry(rules.n), positions, out)
        return out, self.by_action(rules, positions, legal_masks(rules, positions))

    def encode(self, games: Sequence[Game]) -> tuple[Observations, Masks]:
        """Return what `observe` does for some games, which share one board size."""
        return self.observe(games[0].rules, stacked(games))

    def by_point(self, rules: Rules, positions: Positions, logits: Logits) -> Logits:
        """Return the logits by point, as `[positions, n*n]`. Only a legal move's has a meaning."""
        if not self.has_steps:
            return logits
        numbers = np.empty((len(positions), rules.points), np.int64)
        steps.write_steps(positions, numbers)
        last_step = logits.shape[1] - 1  # stands in for steps too long to have a logit
        return np.take_along_axis(logits, numbers.clip(max=last_step), axis=1)

    def by_action(self, rules: Rules, positions: Positions, masks: Masks) -> Masks:
        """Turn masks over the points into masks over this encoding's actions."""
        if not self.has_steps:
            return masks
        out = np.zeros((len(positions), self.actions(rules)), np.bool_)
        steps.write_masks(positions, masks, out)
        return out

    def points(self, positions: Positions, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the point that each position's action names, or `steps.OFF_BOARD`."""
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
