"""Running GIL-free kernels on several cores.

These are Python threads rather than numba's, whose OpenMP pool does not survive a fork. They are
fed by bare queues, because an executor's futures cost a tenth of a batched step.
"""

import os
from collections.abc import Callable, Sequence
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Outcomes = SimpleQueue[Exception | None]
Job = tuple[Callable[..., None], tuple[Any, ...], Outcomes]


def available_cores() -> int:
    """Count the cores within this process's affinity, its container's quota and Windows' limit."""
    from loky import cpu_count

    return int(cpu_count())


@cache
def _inbox(process_id: int, number: int) -> SimpleQueue[Job]:
    """Return the queue of a thread that is started on first use. A forked child gets its own."""
    jobs: SimpleQueue[Job] = SimpleQueue()
    Thread(target=_serve, args=(jobs,), name=f"nocross-{number}", daemon=True).start()
    return jobs


def _serve(jobs: SimpleQueue[Job]) -> None:
    while True:
        _run(*jobs.get())  # in a call of its own, so that no arrays are held while waiting


def _run(kernel: Callable[..., None], args: tuple[Any, ...], outcomes: Outcomes) -> None:
    try:
        kernel(*args)
    except Exception as error:
        outcomes.put(error)
    else:
        outcomes.put(None)


def run_in_slices(kernel: Callable[..., None], rows: int, threads: int, *args: Any) -> None:
    """Call `kernel(start, stop, *args)` on `threads` slices that together cover `rows`."""
    outcomes: Outcomes = SimpleQueue()
    for number in range(1, threads):
        start = rows * number // threads
        stop = rows * (number + 1) // threads
        _inbox(os.getpid(), number).put((kernel, (start, stop, *args), outcomes))
    try:
        kernel(0, rows // threads, *args)
    finally:
        errors = [outcomes.get() for _ in range(1, threads)]
    for error in errors:
        if error is not None:
            raise error


def map_on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Return the function's result for each item, in order. A free thread takes the next item."""
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def work(_start: int, _stop: int) -> None:
        for index in waiting:
            results[index] = function(items[index])

    run_in_slices(work, len(items), max(1, min(threads, len(items))))
    return [results[index] for index in range(len(items))]
