"""Running a long call so that Ctrl-C, or a scheduler's SIGTERM, loses nothing that is finished."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import typer

from nocross.cli.outputs import noting_replacement
from nocross.cli.progress import progress_bar
from nocross.support.progress import Interrupted, Progress

Result = TypeVar("Result")

INTERRUPTED = 130
_ECHO_SECONDS = 2.0  # `timeout` signals twice, and so does an impatient hand


def run_and_report(
    work: Callable[[Progress], Result],
    show: Callable[[Result], None],
    output: Path | None = None,
    write: Callable[[Result, Path], object] = lambda result, path: None,
) -> Result:
    """Print the work's result and write its file. If it is partial, exit with 130 after that."""
    with _signals_as_interrupts():
        try:
            with progress_bar() as on_progress:
                result, stopped = work(on_progress), False
        except Interrupted as stop:
            result, stopped = stop.result, True
        except KeyboardInterrupt:
            print("Stopped before there was any result.", file=sys.stderr)
            raise typer.Exit(INTERRUPTED) from None
        try:
            show(result)
        finally:  # a reader that stops early, such as head, must not cost the file
            if output:
                with noting_replacement(output):
                    write(result, output)
    if stopped:
        raise typer.Exit(INTERRUPTED)
    return result


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    # What the shell has us ignore, as it does for a background job, stays ignored.
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
