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
from nocross.encoding.rows import (
    BOARDS,
    DOWNWARDS,
    LEFTWARDS,
    STEEP,
    Floats,
    Integers,
    Window,
    move_rows,
    window_steps,
)
from nocross.game.engine import Positions
from nocross.game.game import Game, game_at, stacked
from nocross.game.geometry import Geometry
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError, require_count

MAX_PLANES = 256
MAX_VALUE = 1e6  # also the observation space's bound, by which a network knows these planes

_KEYWORD = "features"
# A function is tried on a few positions of one fixed game. Stored checksums depend on these values.
_TRIAL_LENGTHS = (0, 3, 8)  # the moves before each position
_TRIAL_STRIDE = 37  # spreads that game's choices over the legal moves
_CHECKSUM_TOLERANCE = 1e-4  # another machine's arithmetic may round otherwise


@dataclass(frozen=True)
class Features:
    """What a model file says of a `features` function, and the function itself once it is given.

    A file never holds code, so the function is None in a model that has just been loaded.

    Attributes:
        name: The function's name, for messages.
        planes: The number of planes that it returns.
        checksum: A weighted sum of its planes on a few fixed positions, by which it is known again.
            It is None for a function whose planes vary from call to call.
        function: The function itself, or None.
    """

    name: str
    planes: int
    checksum: float | None = None
    function: GameFunction | None = field(default=None, compare=False)

    @classmethod
    def of(cls, function: GameFunction, rules: Rules) -> Self:
        """Describe a function by trying it, and raise an OwnFunctionError if it fails."""
        require_function(_KEYWORD, function)
        positions = _trial_positions(rules)
        shape = _called(function, rules, positions[:1]).shape
        if len(shape) != 3 or not 1 <= shape[2] <= MAX_PLANES:
            wanted = f"[{rules.n}, {rules.n}, k] with k from 1 to {MAX_PLANES}"
            fault = f"returned the shape {list(shape)} instead of {wanted}"
            raise unusable_result(_KEYWORD, function, Game(rules), fault)
        features = cls(function_name(function), planes=shape[2], function=function)
        planes = features.planes_at(positions)
        is_repeatable = np.array_equal(planes, features.planes_at(positions))
        if not is_repeatable:
            return features
        # Unequal weights make the sum depend on where each value stands.
        weights = 1 + np.sin(np.arange(planes.size)) / 2
        return replace(features, checksum=float(planes.ravel() @ weights))

    def fields(self) -> dict[str, Any]:
        """Return what a model file stores, as plain values for JSON."""
        return {"name": self.name, "planes": self.planes, "checksum": self.checksum}

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        """Read what `fields` wrote. The result has no function yet."""
        require_count("the number of its features' planes", fields["planes"], 1, MAX_PLANES)
        checksum = None if fields["checksum"] is None else float(fields["checksum"])
        return cls(str(fields["name"]), fields["planes"], checksum)

    def given(self, function: GameFunction | None, rules: Rules, model: object) -> Self:
        """Attach the function that the user has given again, and refuse another than the model's.

        `model` names the model in a message.
        """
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
        if self.checksum is None:  # the planes varied, so there is nothing to compare
            return True
        if other is None:
            return False
        tolerance = _CHECKSUM_TOLERANCE
        return math.isclose(self.checksum, other, rel_tol=tolerance, abs_tol=tolerance)

    def require_function(self, model: object) -> GameFunction:
        """Return the function, or raise an error that tells how to give it."""
        if self.function is None:
            raise NocrossError(
                f"{model} needs features of your own ({self.name}), and no code is ever loaded "
                "from a model: give the function again, as in "
                f"nocross.make_agent(path, features={self.name})"
            )
        return self.function

    def planes_at(self, positions: Positions) -> Floats:
        """Return the checked planes as `[positions, n, n, planes]`. There must be a position."""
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
        """Return the shape of one observation, with the user's planes."""
        return rules.n, rules.n, BOARDS[self.name].planes + self.features.planes

    def bounds(self, rules: Rules) -> tuple[Observations, Observations]:
        """Return the least and the greatest of each value. The user's may reach ±MAX_VALUE."""
        low = np.zeros(self.shape(rules), np.float32)
        high = np.ones(self.shape(rules), np.float32)
        low[..., -self.features.planes :] = -MAX_VALUE
        high[..., -self.features.planes :] = MAX_VALUE
        return low, high

    def write(self, geo: Geometry, positions: Positions, out: Observations) -> None:
        """Encode each position into its row of `out`, and call the user's function on each."""
        if len(out):
            built_in = np.empty((*out.shape[:-1], BOARDS[self.name].planes), np.float32)
            super().write(geo, positions, built_in)
            np.concatenate([built_in, self.features.planes_at(positions)], axis=-1, out=out)


def with_features(encoding: Encoding, features: Features | None) -> Encoding:
    """Return the encoding with these features after its own planes, if there are any."""
    if features is None:
        return encoding
    return EncodingWithFeatures(encoding.name, encoding.version, features=features)


def features_in(encoding: Encoding) -> Features | None:
    """Return the user's features of an encoding, or None if it has none."""
    return encoding.features if isinstance(encoding, EncodingWithFeatures) else None


def rows_and_windows(
    encoding: Encoding, window: Window, rules: Rules, positions: Positions, legal: Masks
) -> tuple[Floats, Floats]:
    """Return what `move_rows` does for the `legal` moves, with any features of the encoding.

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
        pictures = cells[..., :-1]
        on_board = cells[..., -1:]
        parts = [pictures, _round_the_pen(planes, window, positions), on_board]
        windows = np.concatenate(parts, axis=2).reshape(len(positions), window.tiles, -1)
    return rows, windows


def _round_the_pen(planes: Floats, window: Window, positions: Positions) -> Floats:
    """Cut the windows of encoding/rows.py out of the planes, as `[positions, cells, planes]`."""
    x, y = _vertices(positions, back=1)
    previous_x, previous_y = _vertices(positions, back=2)
    dx, dy = x - previous_x, y - previous_y
    octants = np.zeros(len(positions), np.int64)
    octants[dx < 0] |= LEFTWARDS
    octants[dy < 0] |= DOWNWARDS
    octants[np.abs(dy) > np.abs(dx)] |= STEEP
    margin = window.side // 2
    steps = window_steps(window)[octants] + margin
    padded = np.pad(planes, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
    boards = np.arange(len(positions))[:, None]
    cell_x = x[:, None] + steps[..., 0]
    cell_y = y[:, None] + steps[..., 1]
    cells: Floats = padded[boards, cell_y, cell_x]
    return cells


def _vertices(positions: Positions, back: int) -> tuple[Integers, Integers]:
    """Return x and y of each line's vertex `back` from its end, where the pen is 1.

    Point 0 stands in for a vertex that a line does not have yet.
    """
    index = positions["length"] - back
    points = positions["path"]["point"][np.arange(len(positions)), index]
    y, x = np.divmod(np.where(index < 0, 0, points), positions["n"])
    return x, y


def _called(function: GameFunction, rules: Rules, position: Positions) -> Floats:
    """Call the function on a game of its own, which it may keep or change."""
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
    """Return the rules of the positions, which may be others than those a model learned under."""
    first = positions[0]
    return _cached_rules(int(first["n"]), first["m"], first["alpha"], first["emax"])


_cached_rules = lru_cache(maxsize=16)(Rules)


def _trial_positions(rules: Rules) -> Positions:
    """Return positions of a game that no random generator decides, so it is the same anywhere."""
    game = Game(rules)
    games = []
    for length in range(max(_TRIAL_LENGTHS) + 1):
        if length in _TRIAL_LENGTHS:
            games.append(game.copy())
        if moves := game.legal_moves():
            choice = (length + 1) * _TRIAL_STRIDE % len(moves)
            game.push(moves[choice])
    return stacked(games)
