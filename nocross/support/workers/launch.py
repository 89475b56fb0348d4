"""Running independent jobs on several processes."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from nocross.support.errors import require_extra
from nocross.support.threads import available_cores
from nocross.support.workers.on_processes import ProcessWorkers
from nocross.support.workers.on_ray import RayWorkers
from nocross.support.workers.protocol import Job, Result, Workers


@contextmanager
def started_workers(count: int | None, ray: str | None = None) -> Iterator[Workers]:
    """Start `count` workers for the block. One means this process, and None one for each core.

    `ray` is the address of a cluster to use in place of local processes. A worker of a
    `multiprocessing.Pool` may start no processes, so it does the jobs itself.
    """
    may_start_processes = not multiprocessing.current_process().daemon
    if ray is not None:
        require_extra("ray")
        with RayWorkers(ray, count) as workers:
            yield workers
        return
    count = count or available_cores()
    if count == 1 or not may_start_processes:
        yield Workers()
    else:
        with ProcessWorkers(count) as processes:
            yield processes


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int | None = None,
    ray: str | None = None,
) -> Iterator[Result]:
    """Yield each job's result, in order, from workers that are started for these jobs alone."""
    with started_workers(workers if len(jobs) > 1 else 1, ray) as pool:
        yield from pool.map(function, jobs)
