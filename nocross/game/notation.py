"""Point names: `a1` is (0, 0) and `c2` is (2, 1)."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

Point = tuple[int, int]  # x and y, from 0


def point_name(action: int, n: int) -> str:
    """Return the column's letter and the row's number of an action on an n×n board."""
    y, x = divmod(action, n)
    return f"{ascii_lowercase[x]}{y + 1}"


def named_pair(name: str) -> Point:
    """Return x and y for a letter and a number. They may lie off the board."""
    x = ascii_lowercase.index(name[0].lower())
    y = int(name[1:]) - 1
    return x, y


def named_point(name: str, n: int) -> int | None:
    """Return the action of the point with exactly this name, or None if the board has none."""
    if not re.fullmatch(r"[a-zA-Z][1-9][0-9]?", name):
        return None
    x, y = named_pair(name)
    return y * n + x if max(x, y) < n else None


def path_text(actions: Iterable[int], n: int) -> str:
    """Return the actions' names with spaces between them, as in `g7 h9`."""
    return " ".join(point_name(action, n) for action in actions)
