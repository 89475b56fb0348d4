"""Running independent jobs on several processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from nocross.errors import NocrossError
from nocross.threads import available_cores

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_A_PAIRING = 32
_MOST_GAMES_A_JOB = 256


def job_sizes(games: int) -> list[int]:
    """Games split into jobs, in whole opening pairs and whatever the number of workers."""
    size = min(2 * max(1, games // (2 * _JOBS_A_PAIRING)), _MOST_GAMES_A_JOB)
    return [min(size, games - start) for start in range(0, games, size)]


def run_jobs(
    function: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None = None
) -> Iterator[Result]:
    """Each job's result, in order. One worker runs them in this process; None uses every core."""
    workers = min(workers or available_cores(), len(jobs))
    if workers <= 1:
        yield from map(function, jobs)
        return
    # Forking would copy the threads of onnxruntime and of the progress bar in mid-step.
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(workers, context, _watch, (lifeline,)) as pool, held_end:
        try:
            futures = [pool.submit(function, job) for job in jobs]
            for future in futures:
                yield future.result()
        except BrokenProcessPool:
            raise NocrossError(
                "a worker process died, perhaps for lack of memory: try fewer workers"
            ) from None
        pool.shutdown()


def _watch(lifeline: Connection) -> None:
    """End this worker the moment the parent lets go: on Ctrl-C, on an error, or if it is killed."""

    def follow_parent() -> None:
        wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
