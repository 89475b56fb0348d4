"""A user's own planes, which follow those of `planes` or `compact` in the observation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.encoding.own_functions import (
    GameFunction,
    failed_call,
    function_name,
    require_function,
    unusable_result,
)
from nocross.encoding.rows import BOARDS, Floats, Integers, Window, move_rows, window_steps
from nocross.game.engine import Positions
from nocross.game.game import Game, game_at, stacked
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError

MAX_PLANES = 256
MAX_VALUE = 1e6  # also the observation space's bound, by which a network knows these planes

_KEYWORD = "features"
# Stored checksums depend on these three.
_TRIAL_LENGTHS = (0, 3, 8)
_TRIAL_STRIDE = 37
_CHECKSUM_TOLERANCE = 1e-4  # another machine's arithmetic may round otherwise


@dataclass(frozen=True)
class Features:
    """What a model file says of a `features` function, and the function itself once it is given.

    A file never holds code, so the function is None in a model that has just been loaded.
    """

    name: str
    planes: int
    checksum: float | None = None  # of its planes on a few fixed positions, unless they vary
    function: GameFunction | None = field(default=None, compare=False)

    @classmethod
    def of(cls, function: GameFunction, rules: Rules) -> Self:
        """Describe a function by trying it. Raises an OwnFunctionError if it fails."""
        require_function(_KEYWORD, function)
        positions = _trial_positions(rules)
        shape = _called(function, rules, positions[:1]).shape
        if len(shape) != 3 or not 1 <= shape[2] <= MAX_PLANES:
            wanted = f"[{rules.n}, {rules.n}, k] with k from 1 to {MAX_PLANES}"
            fault = f"returned the shape {list(shape)} instead of {wanted}"
            raise unusable_result(_KEYWORD, function, Game(rules), fault)
        features = cls(function_name(function), shape[2], None, function)
        planes = features.planes_at(positions)
        if not np.array_equal(planes, features.planes_at(positions)):
            return features
        weights = 1 + np.sin(np.arange(planes.size)) / 2
        return replace(features, checksum=float(planes.ravel() @ weights))

    def fields(self) -> dict[str, Any]:
        """For JSON."""
        return {"name": self.name, "planes": self.planes, "checksum": self.checksum}

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        require_count("the number of its features' planes", fields["planes"], 1, MAX_PLANES)
        checksum = None if fields["checksum"] is None else float(fields["checksum"])
        return cls(str(fields["name"]), fields["planes"], checksum)

    def given(self, function: GameFunction | None, rules: Rules, model: object) -> Self:
        """With the function that the user has given again, if it is the one that `model` knows."""
        if function is None:
            self.require_function(model)
            return self
        found = self.of(function, rules)
        if found.planes != self.planes:
            difference = f"{found.planes} planes instead of {self.planes}"
        elif not self._has_checksum(found.checksum):
            difference = "other values"
        else:
            return found
        raise NocrossError(
            f"{model} learned with other features ({self.name}): {found.name} gives {difference}"
        )

    def _has_checksum(self, other: float | None) -> bool:
        if self.checksum is None or other is None:
            return self.checksum is None
        tolerance = _CHECKSUM_TOLERANCE
        return math.isclose(self.checksum, other, rel_tol=tolerance, abs_tol=tolerance)

    def require_function(self, model: object) -> GameFunction:
        """The function, or an error that tells how to give it."""
        if self.function is None:
            raise NocrossError(
                f"{model} needs features of your own ({self.name}), and no code is ever loaded "
                "from a model: give the function again, as in "
                f"nocross.make_agent(path, features={self.name})"
            )
        return self.function

    def planes_at(self, positions: Positions) -> Floats:
        """[positions, n, n, planes]. There must be a position."""
        function = self.require_function("the model")
        rules = _rules_of(positions)
        shape = (rules.n, rules.n, self.planes)
        planes = np.empty((len(positions), *shape), np.float32)

        def refusal(row: int, fault: str) -> NocrossError:
            game = game_at(rules, positions[row : row + 1])
            return unusable_result(_KEYWORD, function, game, fault)

        for row in range(len(positions)):
            result = _called(function, rules, positions[row : row + 1])
            if result.shape != shape:
                fault = f"returned the shape {list(result.shape)} instead of {list(shape)}"
                raise refusal(row, fault)
            planes[row] = result
        is_usable = np.abs(planes) <= MAX_VALUE  # which NaN is not
        if not is_usable.all():
            row, y, x, plane = np.argwhere(~is_usable)[0].tolist()
            value = planes[row, y, x, plane]
            span = f"from {-MAX_VALUE:g} to {MAX_VALUE:g}"
            raise refusal(row, f"returned {value} at {[y, x, plane]} instead of a number {span}")
        return planes


@dataclass(frozen=True)
class EncodingWithFeatures(Encoding):
    """`planes` or `compact`, followed at each point by the user's planes."""

    features: Features = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name not in BOARDS:
            raise NocrossError(f"features need the encoding compact or planes, not {self.name}")

    def shape(self, rules: Rules) -> tuple[int, ...]:
        return rules.n, rules.n, BOARDS[self.name].planes + self.features.planes

    def bounds(self, rules: Rules) -> tuple[Observations, Observations]:
        low = np.zeros(self.shape(rules), np.float32)
        high = np.ones(self.shape(rules), np.float32)
        low[..., -self.features.planes :] = -MAX_VALUE
        high[..., -self.features.planes :] = MAX_VALUE
        return low, high

    def write(self, geo: Geometry, positions: Positions, out: Observations) -> None:
        if len(out):
            ours = np.empty((*out.shape[:-1], BOARDS[self.name].planes), np.float32)
            super().write(geo, positions, ours)
            np.concatenate([ours, self.features.planes_at(positions)], axis=-1, out=out)


def with_features(encoding: Encoding, features: Features | None) -> Encoding:
    """The encoding with these features after its own planes, if there are any."""
    if features is None:
        return encoding
    return EncodingWithFeatures(encoding.name, encoding.version, features=features)


def features_in(encoding: Encoding) -> Features | None:
    return encoding.features if isinstance(encoding, EncodingWithFeatures) else None


def rows_and_windows(
    encoding: Encoding, window: Window, rules: Rules, positions: Positions, legal: Masks
) -> tuple[Floats, Floats]:
    """What `move_rows` gives for the `legal` moves, with the encoding's features if it has any.

    They follow each move's own planes. In a window they come before the plane that marks the board.
    """
    counts = np.count_nonzero(legal, 1)
    rows, windows = move_rows(encoding.name, window, rules, positions, counts)
    features = features_in(encoding)
    if features is None or not len(positions):
        return rows, windows
    planes = features.planes_at(positions)
    by_point = planes.reshape(len(positions), -1, features.planes)
    rows = np.concatenate([rows, by_point[legal]], axis=1)
    if window.side:
        cells = windows.reshape(len(positions), window.side**2, -1)
        parts = [cells[..., :-1], _round_the_pen(planes, window, positions), cells[..., -1:]]
        windows = np.concatenate(parts, axis=2).reshape(len(positions), window.tiles, -1)
    return rows, windows


def _round_the_pen(planes: Floats, window: Window, positions: Positions) -> Floats:
    """[positions, cells, planes]: each position's window, as encoding/rows.py describes it."""
    x, y = _vertices(positions, back=1)
    from_x, from_y = _vertices(positions, back=2)
    is_steep = np.abs(y - from_y) > np.abs(x - from_x)
    octants = (x < from_x) + 2 * (y < from_y) + 4 * is_steep
    margin = window.side // 2
    steps = window_steps(window)[octants] + margin
    padded = np.pad(planes, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
    boards = np.arange(len(positions))[:, None]
    cells: Floats = padded[boards, y[:, None] + steps[..., 1], x[:, None] + steps[..., 0]]
    return cells


def _vertices(positions: Positions, back: int) -> tuple[Integers, Integers]:
    """x and y of the vertex so far from each line's end. Point 0 stands in for a missing one."""
    index = positions["length"] - back
    points = positions["path"]["point"][np.arange(len(positions)), index]
    y, x = np.divmod(np.where(index < 0, 0, points), positions["n"])
    return x, y


def _called(function: GameFunction, rules: Rules, position: Positions) -> Floats:
    """The function gets a game of its own, which it may keep or change."""
    try:
        result = function(game_at(rules, position))
    except Exception as error:  # the user's own code
        raise failed_call(_KEYWORD, function, game_at(rules, position), error) from error
    try:
        return np.asarray(result, np.float32)
    except (TypeError, ValueError, RuntimeError):
        fault = f"returned a {type(result).__name__} that is not an array of numbers"
        raise unusable_result(_KEYWORD, function, game_at(rules, position), fault) from None


def _rules_of(positions: Positions) -> Rules:
    """A model may play under other rules than its own, and the function is shown the real ones."""
    first = positions[0]
    return _rules(int(first["n"]), first["m"], first["alpha"], first["emax"])


_rules = lru_cache(maxsize=16)(Rules)


def _trial_positions(rules: Rules) -> Positions:
    """From one game, which no random generator decides, so that it is the same everywhere."""
    game = Game(rules)
    games = []
    for length in range(max(_TRIAL_LENGTHS) + 1):
        if length in _TRIAL_LENGTHS:
            games.append(game.copy())
        if moves := game.legal_moves():
            game.push(moves[(length + 1) * _TRIAL_STRIDE % len(moves)])
    return stacked(games)
