"""`nocross plot`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nocross.cli import options
from nocross.cli.reporting import noting_replacement
from nocross.support.files import unused_path, write_csv


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or groups of runs.")],
    save: Annotated[
        Path | None, typer.Option(help="Write a .png or .svg instead of opening a window.")
    ] = None,
    csv: options.Csv = None,
    as_json: options.AsJson = False,
) -> None:
    """Draw the learning curves of runs, or of groups with a band over their seeds."""
    options.refuse_unmatched_patterns(runs)
    from nocross import viz

    if csv:
        with noting_replacement(csv):
            write_csv(csv, viz.curve_table(*runs))
    if as_json:
        print(json.dumps(viz.curve_table(*runs)))

    if save:
        with noting_replacement(save):
            viz.plot(runs, save=save)
        if not as_json:
            print(f"Wrote {save}")
    elif not csv and not as_json:
        _show(runs)


def _show(runs: list[Path]) -> None:
    """Draw the curves in a window, or into a new file where there is no display."""
    from nocross import viz
    from nocross.viz.window import open_window, wait_until_closed

    if window := open_window("nocross plot"):
        viz.plot(runs, figure=window)
        wait_until_closed(window)
    else:
        picture = unused_path("curves", ".png")
        viz.plot(runs, save=picture)
        print(f"There is no display, so the picture is in {picture}")
