"""Running a long call so that Ctrl-C, or a scheduler's SIGTERM, loses nothing that is finished."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import typer

from nocross.cli.outputs import noting_replacement
from nocross.cli.progress import progress_bar
from nocross.support.progress import Interrupted, Progress
from nocross.support.signals import on_stop_signal

Result = TypeVar("Result")

INTERRUPTED = 130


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
    with on_stop_signal(_interrupt):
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


def _interrupt() -> None:
    raise KeyboardInterrupt
