"""Turning Ctrl-C and SIGTERM into a request to stop."""

import signal
import threading
import time
from types import FrameType
from typing import Any, Self

_ECHO_SECONDS = 0.5  # `timeout` and schedulers signal a process, and then its whole group


class Interruption:
    """The first signal sets `requested`. A later one interrupts at once.

    Signals go to the main thread, so on any other this does nothing.
    """

    def __init__(self) -> None:
        self._first: float | None = None
        self._previous: dict[int, Any] = {}

    @property
    def requested(self) -> bool:
        return self._first is not None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._first is None:
            self._first = time.monotonic()
        elif time.monotonic() - self._first > _ECHO_SECONDS:
            raise KeyboardInterrupt
