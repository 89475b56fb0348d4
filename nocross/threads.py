"""Running GIL-free kernels on several cores.

These are Python threads rather than numba's, whose OpenMP pool does not survive a fork.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool_of(process_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(available_cores(), "nocross")


def run_in_slices(kernel: Callable[..., None], rows: int, threads: int, *args: Any) -> None:
    """Call `kernel(start, stop, *args)` on `threads` slices that together cover `rows`."""
    bounds = [rows * index // threads for index in range(threads + 1)]
    pool = _pool_of(os.getpid())  # a forked child gets threads of its own
    others = [pool.submit(kernel, *bounds[i : i + 2], *args) for i in range(1, threads)]
    try:
        kernel(0, bounds[1], *args)
    finally:
        for other in others:
            other.result()
