"""`nocross plot`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nocross.cli import options
from nocross.cli.outputs import noting_replacement
from nocross.cli.reporting import Csv


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or groups of runs.")],
    save: Annotated[
        Path | None, typer.Option(help="Write a .png or .svg instead of opening a window.")
    ] = None,
    csv: Csv = None,
    as_json: options.AsJson = False,
) -> None:
    """Draw the learning curves of runs, or of groups with a band over their seeds."""
    from nocross import viz
    from nocross.support.files import unused_path, write_csv
    from nocross.viz.window import open_window, wait_until_closed

    if csv:
        with noting_replacement(csv):
            write_csv(csv, viz.curve_table(*runs))
    if as_json:
        print(json.dumps(viz.curve_table(*runs)))
    if save is None and (csv or as_json):
        return
    if save is None and (window := open_window("nocross plot")):
        viz.plot(runs, figure=window)
        wait_until_closed(window)
        return
    output = save or unused_path("curves", ".png")
    with noting_replacement(output):
        viz.plot(runs, save=output)
    if not as_json:
        print(f"Wrote {output}" if save else f"There is no display, so the picture is in {output}")
