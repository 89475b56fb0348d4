"""The game's parameters."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from nocross.support.errors import NocrossError

MAX_SIDE = 26
LENGTH_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Rules:
    """`n` points a side. Before drawing, energy `E` becomes `min(Emax, m + alpha*E)`."""

    n: int = 14
    m: float = 3
    alpha: float = 0.8
    Emax: float = 12

    def __post_init__(self) -> None:
        if not isinstance(self.n, Integral) or not 2 <= self.n <= MAX_SIDE:
            raise NocrossError(f"n must be a whole number from 2 to {MAX_SIDE}, not {self.n!r}")
        object.__setattr__(self, "n", int(self.n))
        for name, low, high in (("m", 1, math.inf), ("alpha", 0, 1), ("Emax", 1, math.inf)):
            value = getattr(self, name)
            if not is_finite_number(value) or not low <= value <= high:
                span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
                raise NocrossError(f"{name} must be a finite number {span}, not {value!r}")
            plain = int(value) if isinstance(value, Integral) else float(value)
            object.__setattr__(self, name, plain)

    @property
    def points(self) -> int:
        """The number of lattice points, which is also the number of actions."""
        return self.n * self.n

    def __str__(self) -> str:
        return f"n={self.n}, m={self.m:g}, alpha={self.alpha:g}, Emax={self.Emax:g}"


def is_finite_number(value: object) -> bool:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False
