"""Point names: `a1` is (0, 0) and `c2` is (2, 1)."""

from collections.abc import Iterable
from string import ascii_lowercase


def point_name(action: int, n: int) -> str:
    y, x = divmod(action, n)
    return f"{ascii_lowercase[x]}{y + 1}"


def path_text(actions: Iterable[int], n: int) -> str:
    return " ".join(point_name(action, n) for action in actions)
