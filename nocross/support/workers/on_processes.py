"""Running independent jobs on processes of this machine.

Each process has an executor of its own, because an executor that loses a process fails all its
jobs. They are loky's, which never run the user's script again, and which take functions that were
defined in it or in a notebook.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Self

from loky.process_executor import ProcessPoolExecutor, TerminatedWorkerError

from nocross.support.errors import NocrossError
from nocross.support.signals import STOP_SIGNALS, result_of
from nocross.support.workers.protocol import RETRIES, Job, Result, Workers


class ProcessWorkers(Workers):
    """Up to `count` processes, each started when it is first needed and fed by a thread."""

    in_this_process = False

    def __init__(self, count: int) -> None:
        self._feeders = ThreadPoolExecutor(count, "nocross-feeder")
        self._executors: dict[int, ProcessPoolExecutor] = {}  # by their feeder's id
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        self._starting = threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._feeders.shutdown(wait=False, cancel_futures=True)
        with self._starting, self._lifeline, self._held_end:
            self._is_closed = True
            for executor in self._executors.values():
                executor.shutdown(kill_workers=True)
        self._feeders.shutdown()

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Queue all the jobs at once, and return each job's result, in order."""
        return _results(deque(self._feeders.submit(self._run, function, job) for job in jobs))

    def _run(self, function: Callable[[Job], Result], job: Job) -> Result:
        for attempt in range(1 + RETRIES):
            try:
                return self._submit(function, job, on_new_process=attempt > 0).result()
            except TerminatedWorkerError:
                continue
        raise NocrossError(
            f"a worker process died {1 + RETRIES} times on the same job: it crashes, "
            "or there is too little memory for so many workers"
        )

    def _submit(
        self, function: Callable[[Job], Result], job: Job, on_new_process: bool
    ) -> Future[Result]:
        feeder = threading.get_ident()
        with self._starting:
            if self._is_closed:
                raise CancelledError
            if on_new_process or feeder not in self._executors:
                self._executors[feeder] = ProcessPoolExecutor(
                    1,
                    initializer=_follow_parent,
                    initargs=(self._lifeline,),
                    env={"PYTHONUNBUFFERED": "1"},  # being killed then loses nothing printed
                )
                _block_stop_signals()
            future: Future[Result] = self._executors[feeder].submit(function, job)
            return future


def _results(futures: deque[Future[Result]]) -> Iterator[Result]:
    """Yield the results in order. If the reader gives up, cancel the jobs that have not begun."""
    try:
        while futures:
            yield result_of(futures.popleft())
    finally:
        for future in futures:
            future.cancel()


def _block_stop_signals() -> None:
    """Block them in this thread, and so from its first instruction in a process that it starts."""
    if os.name == "posix":
        resource_tracker.ensure_running()  # starting it later would unblock them
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


def _follow_parent(lifeline: Connection) -> None:
    """Make this worker ignore requests to stop, and end the moment its parent does.

    A terminal or a scheduler sends them to the whole group, and the parent decides what they mean.
    """

    def end_with_parent() -> None:
        wait([lifeline])
        os._exit(1)

    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
