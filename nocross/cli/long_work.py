"""Running a long call so that Ctrl-C, or a scheduler's SIGTERM, loses nothing that is finished."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import typer

from nocross.cli.outputs import noting_replacement
from nocross.cli.progress import progress_bar
from nocross.cli.reporting import PARTIAL_NOTE
from nocross.support.files import require_writable, write_csv
from nocross.support.progress import Interrupted, OnProgress
from nocross.support.signals import on_stop_signal

Result = TypeVar("Result")

INTERRUPTED = 130


def measure(
    call: Callable[..., Result], describe: Callable[[Result], None], options: dict[str, Any]
) -> Result:
    """Make a library call with a command's options, and print the result in words or as JSON.

    Each option but `as_json`, `plot` and `csv` is the call's keyword. One that is None is left to
    the call's default, except `workers`, for which that means every core.
    """
    given = {key: value for key, value in options.items() if value is not None or key == "workers"}
    as_json = given.pop("as_json")
    plot = given.pop("plot", None)
    save = given.get("save")
    if csv := given.pop("csv", None):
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
        result: Result = run_and_report(lambda bar: call(**given, on_progress=bar), show, plot)
    return result


def run_and_report(
    work: Callable[[OnProgress], Result],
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
