"""Checking the whole numbers that public calls take."""

import math
from numbers import Integral

from nocross.support.errors import NocrossError

MAX_WORKERS = 1024


def require_count(name: str, value: object, least: int, most: float = math.inf) -> None:
    """Raise a NocrossError that gives `name`, unless the value is a whole number in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NocrossError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise NocrossError(f"{name} is {value:,}, more than the limit of {most:,}")


def require_workers(workers: int | None) -> None:
    """Refuse a bad number of workers. None stands for one on each core."""
    if workers is not None:
        require_count("workers", workers, 1, MAX_WORKERS)
