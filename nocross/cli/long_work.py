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
    plot: Path | None = None,
) -> Result:
    """Print the work's result and draw it, even if a signal or a player's error cut it short."""

    def report(result: Result) -> None:
        try:
            show(result)
        finally:  # a reader that stops early, such as head, must not cost the picture
            if plot:
                with noting_replacement(plot):
                    viz.plot(result, save=plot)  # type: ignore[arg-type]

    if plot:
        from nocross import viz
        from nocross.viz.pictures import require_picture_path

        require_picture_path(plot)
    with _signals_as_interrupts():
        try:
            with progress_bar() as on_progress:
                result = work(on_progress)
        except Interrupted as stop:
            report(stop.result)
            raise typer.Exit(INTERRUPTED) from None
        except KeyboardInterrupt:
            print("Stopped before there was any result.", file=sys.stderr)
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            if finished := getattr(error, "partial_result", None):
                report(finished)
            raise
        report(result)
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
