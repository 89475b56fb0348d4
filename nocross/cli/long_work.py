"""Running a long call so that Ctrl-C, or a scheduler's SIGTERM, loses nothing that is finished."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import typer

from nocross.cli.reporting import PARTIAL_NOTE, noting_replacement, progress_bar
from nocross.support.files import require_writable, write_csv
from nocross.support.progress import Interrupted
from nocross.support.signals import on_stop_signal

Result = TypeVar("Result")

INTERRUPTED = 130  # the exit status that a shell gives a program that Ctrl-C has ended


def measure(
    call: Callable[..., Result],
    describe: Callable[[Result], None],
    *,
    as_json: bool,
    plot: Path | None = None,
    csv: Path | None = None,
    save: Path | None = None,
) -> Result:
    """Make a library call, and print its result in words or as JSON.

    Args:
        call: The library call, with all its arguments but `on_progress` filled in.
        describe: Prints the result in words.
        as_json: Whether to print the result's `summary()` instead.
        plot: A file for the result's picture.
        csv: A file for the result's `table()`.
        save: The file to which the call was told to save its games.

    Returns:
        The call's result.
    """
    if csv:
        require_writable(csv)

    def show(result: Any) -> None:
        if csv:
            with noting_replacement(csv):
                write_csv(csv, result.table())
            print(f"The table is in {csv}", file=sys.stderr)
        if save and result.saved_to != save:
            moved = f"{save} was taken meanwhile, so the games are in {result.saved_to}"
            print(moved, file=sys.stderr)
        if as_json:
            print(json.dumps(result.summary()))
            return
        describe(result)
        if result.partial:
            print(PARTIAL_NOTE)

    with noting_replacement(save):
        result: Result = run_and_report(call, show, plot)
    return result


def run_and_report(
    call: Callable[..., Result], show: Callable[[Result], None], plot: Path | None = None
) -> Result:
    """Make a call with `on_progress=`, and show and draw its result, even if it is cut short.

    After a signal the command then exits. After an error, such as a player's, that error goes on.
    """
    if plot:
        from nocross.viz.pictures import require_picture_path

        require_picture_path(plot)

    def report(result: Result) -> None:
        try:
            show(result)
        finally:  # a reader that stops early, such as head, must not cost the picture
            if plot:
                _draw(result, plot)

    with on_stop_signal(_interrupt):
        try:
            with progress_bar() as on_progress:
                result = call(on_progress=on_progress)
        except Interrupted as stop:
            report(stop.result)
            raise typer.Exit(INTERRUPTED) from None
        except KeyboardInterrupt:
            print("Stopped before there was any result.", file=sys.stderr)
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            if partial_result := getattr(error, "partial_result", None):
                report(partial_result)
            raise
        report(result)
    return result


def _draw(result: Any, path: Path) -> None:
    from nocross import viz

    with noting_replacement(path):
        viz.plot(result, save=path)


def _interrupt() -> None:
    raise KeyboardInterrupt
