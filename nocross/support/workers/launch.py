"""Running independent jobs on several processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait

from nocross.support.errors import NocrossError, require_extra
from nocross.support.threads import available_cores
from nocross.support.workers.on_ray import RayWorkers
from nocross.support.workers.protocol import Job, Result, Workers


@contextmanager
def started_workers(count: int | None, ray: str | None = None) -> Iterator[Workers]:
    """One worker is this process, and None is every core. `ray` is a cluster's address."""
    if ray is not None:
        require_extra("ray")
        with RayWorkers(ray, count) as workers:
            yield workers
    elif (count := count or available_cores()) == 1:
        yield _ThisProcess()
    else:
        # Forking would copy the threads of onnxruntime and of the progress bar in mid-step.
        context = multiprocessing.get_context("spawn")
        lifeline, held_end = context.Pipe(duplex=False)
        with lifeline, ProcessPoolExecutor(count, context, _watch, (lifeline,)) as pool, held_end:
            yield _Processes(pool)
            pool.shutdown()


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int | None = None,
    ray: str | None = None,
) -> Iterator[Result]:
    """Each job's result, in order, from workers that are started for these jobs alone."""
    with started_workers(workers if len(jobs) > 1 else 1, ray) as pool:
        yield from pool.map(function, jobs)


class _ThisProcess:
    in_this_process = True

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        return map(function, jobs)


class _Processes:
    in_this_process = False

    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        try:
            futures = [self._pool.submit(function, job) for job in jobs]
            for future in futures:
                yield future.result()
        except BrokenProcessPool:
            raise NocrossError(
                "a worker process died, perhaps for lack of memory: try fewer workers"
            ) from None


def _watch(lifeline: Connection) -> None:
    """End this worker the moment the parent lets go: on Ctrl-C, on an error, or if it is killed."""

    def follow_parent() -> None:
        wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
