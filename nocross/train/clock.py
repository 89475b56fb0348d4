"""The CPU time that is a run's own."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_running: set[object] = set()


@contextmanager
def counted_as_running() -> Iterator[None]:
    """Let runs on other threads know that they share the process."""
    run = object()
    _running.add(run)
    try:
        yield
    finally:
        _running.discard(run)


def cpu_clock() -> Callable[[], float]:
    """The process's, which counts a run's helper threads. Beside other runs, this thread's."""
    return time.thread_time if len(_running) > 1 else time.process_time
