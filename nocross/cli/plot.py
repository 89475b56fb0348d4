"""`nocross plot`."""

from pathlib import Path
from typing import Annotated

import typer

from nocross.cli.outputs import noting_replacement


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders to compare.")],
    save: Annotated[
        Path | None, typer.Option(help="Write a .png or .svg instead of opening a window.")
    ] = None,
) -> None:
    """Draw training runs' learning curves and gate results."""
    from nocross import viz
    from nocross.support.files import unused_path
    from nocross.viz.window import open_window, wait_until_closed

    if save is None and (window := open_window("nocross plot")):
        viz.plot(runs, figure=window)
        wait_until_closed()
        return
    output = save or unused_path("curves", ".png")
    with noting_replacement(output):
        viz.plot(runs, save=output)
    print(f"Wrote {output}" if save else f"There is no display, so the picture is in {output}")
