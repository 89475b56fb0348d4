"""Hearing Ctrl-C, and a scheduler's SIGTERM."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ECHO_SECONDS = 2.0  # `timeout` signals twice, and so does an impatient hand


@contextmanager
def on_stop_signal(act: Callable[[], None]) -> Iterator[None]:
    """Signals go to the main thread, so on any other this does nothing."""
    last = -math.inf

    def handle(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            act()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if is_main else []
    # What the shell has us ignore, as it does for a background job, stays ignored.
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
