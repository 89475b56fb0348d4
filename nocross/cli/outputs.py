"""The files that commands write."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nocross.arena.fairness import Fairness
    from nocross.arena.round_robin import RoundRobin


@contextmanager
def noting_replacement(path: Path | None) -> Iterator[None]:
    """Say so if the block replaces the file. It goes to standard error, to spare --json."""
    before = _identity(path)
    try:
        yield
    finally:
        if before and _identity(path) != before:
            print(f"Replaced the earlier {path}", file=sys.stderr)


def require_picture_path(path: Path | None) -> None:
    """Refuse a picture that could not be saved before the games, not after them."""
    if path:
        from nocross.viz import pictures

        pictures.require_picture_path(path)


def save_plot(result: "RoundRobin | Fairness", path: Path) -> None:
    from nocross.viz import plot

    plot(result, save=path)


def _identity(path: Path | None) -> tuple[int, int] | None:
    if path is None or not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    status = path.stat()
    return status.st_ino, status.st_mtime_ns
