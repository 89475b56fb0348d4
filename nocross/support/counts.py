"""Checking the whole numbers that public calls take."""

import math
from numbers import Integral

from nocross.support.errors import NocrossError


def require_count(name: str, value: object, least: int, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise NocrossError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise NocrossError(f"{name} is {value:,}, more than the limit of {most:,}")
