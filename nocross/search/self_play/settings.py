"""What decides a game of self-play, besides the network, the rules and the seed."""

import math
from dataclasses import dataclass
from typing import Literal

from nocross.game.rules import is_finite_number
from nocross.game.starts import require_start_shares
from nocross.support.counts import require_count
from nocross.support.errors import NocrossError

MAX_SIMULATIONS = 10_000

_RANGES = {
    "noise_share": (0, 1),
    "prior_temperature": (0.1, 10),
    "temperature": (0, math.inf),
    "final_temperature": (0, math.inf),
    "random_starts": (0, 1),
    "endgame_starts": (0, 1),
    "restarts": (0, 1),
    "value_lambda": (0, 1),
}


@dataclass(frozen=True)
class SelfPlaySettings:
    """Most mean what the AlphaZero trainer's setting of the same name does.

    With `root="puct"` the policy target is the share of visits, and Dirichlet noise makes up
    `noise_share` of the priors. `temperature` falls over `temperature_plies`, normally `n`.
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

    def __post_init__(self) -> None:
        if self.root not in ("gumbel", "puct"):
            raise NocrossError(f"root must be gumbel or puct, not {self.root!r}")
        counts = {"simulations": (2, MAX_SIMULATIONS), "random_plies": (0, 1000)}
        if self.temperature_plies is not None:
            counts["temperature_plies"] = (1, 1000)
        for name, (least, most) in counts.items():
            require_count(name, getattr(self, name), least, most)
            object.__setattr__(self, name, int(getattr(self, name)))
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not is_finite_number(value) or not low <= value <= high:
                span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
                raise NocrossError(f"{name} must be a finite number {span}, not {value!r}")
            object.__setattr__(self, name, float(value))
        require_start_shares(self.random_starts, self.endgame_starts)

    def temperature_at(self, ply: int, n: int) -> float:
        """It falls in a straight line, by default over n plies, as games grow with the board."""
        share = min(ply / (self.temperature_plies or n), 1.0)
        return self.temperature + (self.final_temperature - self.temperature) * share
