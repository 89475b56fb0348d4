"""Hearing Ctrl-C, and the signals with which schedulers end a job or warn of its end."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")

_ENDINGS = (signal.SIGINT, signal.SIGTERM)
_WARNINGS = (signal.SIGUSR1, signal.SIGUSR2) if os.name == "posix" else ()
STOP_SIGNALS = (*_ENDINGS, *_WARNINGS)

# On Windows, Ctrl-C does not end a wait for a lock, so a long wait is made of short ones.
WAKE_SECONDS = 0.1
_ECHO_SECONDS = 2.0  # `timeout` signals twice, and so does an impatient hand


def result_of(future: Future[Result]) -> Result:
    """Wait for a future's result, in a way that Ctrl-C can interrupt on every system."""
    while not future.done():
        wait([future], WAKE_SECONDS)
    return future.result()


@contextmanager
def on_stop_signal(act: Callable[[], None]) -> Iterator[None]:
    """Call `act` at each request to stop. On any thread but the main one, this does nothing."""
    last_heard = -math.inf

    def handle(*_: object) -> None:
        nonlocal last_heard
        if time.monotonic() - last_heard > _ECHO_SECONDS:
            last_heard = time.monotonic()
            act()

    before = {number: signal.signal(number, handle) for number in _heeded_signals()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _heeded_signals() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():
        return []
    # What the shell has us ignore, as it does for a background job, stays ignored.
    endings = [number for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    # A program that handles a warning itself, as submitit does to requeue a job, keeps it.
    warnings = [number for number in _WARNINGS if _is_free(signal.getsignal(number))]
    return [*endings, *warnings]


def _is_free(handler: object) -> bool:
    """Tell whether the handler is the default, or that of an outer `on_stop_signal`."""
    return handler == signal.SIG_DFL or getattr(handler, "__module__", None) == __name__
