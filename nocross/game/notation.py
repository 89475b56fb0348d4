"""Point names: `a1` is (0, 0) and `c2` is (2, 1)."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

Point = tuple[int, int]


def point_name(action: int, n: int) -> str:
    y, x = divmod(action, n)
    return f"{ascii_lowercase[x]}{y + 1}"


def named_pair(name: str) -> Point:
    """The point of a letter and a number, which may lie off the board."""
    return ascii_lowercase.index(name[0].lower()), int(name[1:]) - 1


def named_point(name: str, n: int) -> int | None:
    """The action of the point with exactly this name, if the board has one."""
    if not re.fullmatch(r"[a-zA-Z][1-9][0-9]?", name):
        return None
    x, y = named_pair(name)
    return y * n + x if max(x, y) < n else None


def path_text(actions: Iterable[int], n: int) -> str:
    return " ".join(point_name(action, n) for action in actions)
