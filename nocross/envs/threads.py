"""Running a GIL-free kernel over slices of a batch on several cores.

These are Python threads rather than numba's, whose OpenMP pool does not survive a fork.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """A forked child has another id, and so gets threads of its own."""
    return ThreadPoolExecutor(os.cpu_count(), "nocross")


def run_in_slices(kernel: Callable[..., None], rows: int, threads: int, *args: Any) -> None:
    """Call `kernel(start, stop, *args)` on `threads` slices that together cover `rows`."""
    bounds = [rows * index // threads for index in range(threads + 1)]
    pool = _pool(os.getpid())
    others = [pool.submit(kernel, *bounds[i : i + 2], *args) for i in range(1, threads)]
    try:
        kernel(0, bounds[1], *args)
    finally:
        for other in others:
            other.result()
