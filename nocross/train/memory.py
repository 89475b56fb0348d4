"""Keeping a long run's memory flat."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """Ragged batches differ in size every time, and glibc keeps the holes that they leave."""
    if _trim is not None:
        _trim(0)
