"""The game's parameters, which a user may give in full or in part, and whose turn each move is."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from typing import Any

from nocross.support.errors import NocrossError

MAX_SIDE = 26
LENGTH_TOLERANCE = 1e-9  # by which a segment may be longer than the energy that pays for it


@dataclass(frozen=True)
class Rules:
    """The size of the board, and how the players' energy is refilled.

    Before a player draws, their energy `E` becomes `min(Emax, m + alpha*E)`. A segment then costs
    its length.

    Args:
        n: The points on each side of the board, from 2 to 26.
        m: The energy that each refill adds, at least 1.
        alpha: The share of unspent energy that is kept, from 0 to 1.
        Emax: The most energy that a player can have, at least 1.

    Raises:
        NocrossError: If a value is not a finite number within its range.

    Examples:
        >>> import nocross
        >>> rules = nocross.Rules(n=5, alpha=0.5)
        >>> rules.points
        25
        >>> print(rules)
        n=5, m=3, alpha=0.5, Emax=12
    """

    n: int = 14
    m: float = 3
    alpha: float = 0.8
    Emax: float = 12

    def __post_init__(self) -> None:
        if not isinstance(self.n, Integral) or not 2 <= self.n <= MAX_SIDE:
            raise NocrossError(f"n must be a whole number from 2 to {MAX_SIDE}, not {self.n!r}")
        # NumPy's numbers become Python's, so that rules can be written as JSON.
        object.__setattr__(self, "n", int(self.n))
        object.__setattr__(self, "m", _plain_number("m", self.m, 1, math.inf))
        object.__setattr__(self, "alpha", _plain_number("alpha", self.alpha, 0, 1))
        object.__setattr__(self, "Emax", _plain_number("Emax", self.Emax, 1, math.inf))

    @property
    def points(self) -> int:
        """The number of lattice points, which is also the number of actions."""
        return self.n * self.n

    def __str__(self) -> str:
        return f"n={self.n}, m={self.m:g}, alpha={self.alpha:g}, Emax={self.Emax:g}"


def player_of_move(number: int) -> int:
    """Return who plays this move. Player 0 has move 0, which is the start point, and move 1."""
    return max(number - 1, 0) % 2


def is_finite_number(value: object) -> bool:
    """Tell whether a value is a real number that fits in a float. A bool or a NaN is none."""
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def _plain_number(name: str, value: float, low: float, high: float) -> float:
    """Return a rule's value as an int or a float, and refuse one outside its range."""
    if not is_finite_number(value) or not low <= value <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise NocrossError(f"{name} must be a finite number {span}, not {value!r}")
    return int(value) if isinstance(value, Integral) else float(value)


RuleChoice = Rules | Mapping[str, float] | None  # a mapping names some rules, as in {"n": 5}


def given_rules(choice: RuleChoice) -> dict[str, Any]:
    """Return the rules that the choice fixes, by name."""
    if isinstance(choice, Rules):
        return asdict(choice)
    if not isinstance(choice, Mapping | None):
        raise TypeError(f"rules must be a nocross.Rules or a dict, not {choice!r}")
    given = dict(choice or {})
    names = list(asdict(Rules()))
    for name in given:
        if name not in names:
            raise NocrossError(f"there is no rule {name!r}: the rules are {', '.join(names)}")
    return given


def chosen_rules(choice: RuleChoice, usual: Rules = Rules()) -> Rules:
    """Return the chosen rules, with the `usual` ones for those that the choice leaves open."""
    return replace(usual, **given_rules(choice))


def require_as_chosen(choice: RuleChoice, rules: Rules, source: object) -> None:
    """Refuse a choice that contradicts the rules which a game or a file brings with it."""
    for name, value in given_rules(choice).items():
        if value != getattr(rules, name):
            raise NocrossError(
                f"{source} has its own rules ({rules}), not {name}={value:g}: "
                f"leave out --{name.lower()}"
            )
