"""What decides a game of self-play, besides the network, the rules and the seed.

Datasets and AlphaZero's training both take each setting's range and default from here. Datasets
work without the `train` extra, so this module uses neither pydantic nor torch.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from nocross.game.rules import is_finite_number
from nocross.game.starts import require_start_shares
from nocross.support.errors import NocrossError, require_count


class Range(NamedTuple):
    """The values that a setting may have, both ends included."""

    least: float
    most: float = math.inf


COUNT_RANGES = {
    "simulations": Range(2, 10_000),
    "random_plies": Range(0, 1000),
    "temperature_plies": Range(1, 1000),
}
NUMBER_RANGES = {
    "noise_share": Range(0, 1),
    "prior_temperature": Range(0.1, 10),
    "temperature": Range(0),
    "final_temperature": Range(0),
    "random_starts": Range(0, 1),
    "endgame_starts": Range(0, 1),
    "restarts": Range(0, 1),
    "value_lambda": Range(0, 1),
}
RANGES = COUNT_RANGES | NUMBER_RANGES


@dataclass(frozen=True)
class SelfPlaySettings:
    """The settings of self-play, with the defaults that a dataset gets.

    Those that training can set too are explained once, in the manual's page of settings, whose
    source is `nocross/train/settings.py`. Only a dataset can set the other four.

    Attributes:
        root: How the search spends its simulations on the first move. With `"gumbel"` the policy
            target is the prior as the search improved it, and with `"puct"` the share of visits.
        noise_share: With `"puct"`, the share of the root's priors that is Dirichlet noise.
        temperature: The temperature with which a game's first move is drawn.
        temperature_plies: The plies over which that falls to `final_temperature`. None means `n`,
            since games grow with the board.
    """

    simulations: int
    root: Literal["gumbel", "puct"] = "gumbel"
    noise_share: float = 0.25
    prior_temperature: float = 1.0
    temperature: float = 1.0
    final_temperature: float = 0.25
    temperature_plies: int | None = None
    random_starts: float = 0.7
    endgame_starts: float = 0.15
    random_plies: int = 8
    restarts: float = 0.0
    value_lambda: float = 0.8

    def checked(self) -> Self:
        """Refuse a bad value, and return a copy whose numbers are Python's own, as JSON needs."""
        if self.root not in ("gumbel", "puct"):
            raise NocrossError(f"root must be gumbel or puct, not {self.root!r}")
        plain: dict[str, Any] = {}
        for name, allowed in COUNT_RANGES.items():
            count: Any = getattr(self, name)
            if name == "temperature_plies" and count is None:
                continue
            require_count(name, count, int(allowed.least), allowed.most)
            plain[name] = int(count)
        for name, allowed in NUMBER_RANGES.items():
            number = getattr(self, name)
            _require_number(name, number, allowed)
            plain[name] = float(number)
        settings = replace(self, **plain)
        require_start_shares(settings.random_starts, settings.endgame_starts)
        return settings

    def temperature_at(self, ply: int, n: int) -> float:
        """Return the temperature at this ply on an n×n board. It falls in a straight line."""
        falling_plies = self.temperature_plies or n
        fallen = min(ply / falling_plies, 1.0)
        return self.temperature + (self.final_temperature - self.temperature) * fallen


class TrainingDefaults:
    """The only defaults in which AlphaZero's training differs from a dataset.

    Training begins more of its games at a random start point, and plays more random segments
    there. A dataset has no default for `simulations`, which are part of its player's spec.
    """

    simulations = 128
    random_starts = 0.8
    endgame_starts = 0.1
    random_plies = 24


def _require_number(name: str, value: Any, allowed: Range) -> None:
    if is_finite_number(value) and allowed.least <= value <= allowed.most:
        return
    if allowed.most == math.inf:
        span = f"of at least {allowed.least}"
    else:
        span = f"from {allowed.least} to {allowed.most}"
    raise NocrossError(f"{name} must be a finite number {span}, not {value!r}")
