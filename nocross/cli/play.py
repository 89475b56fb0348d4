"""`nocross play`."""

from pathlib import Path
from typing import Annotated

import typer

from nocross.cli import options
from nocross.cli.outputs import noting_replacement
from nocross.support.errors import NocrossError


def play(
    record: Annotated[Path | None, typer.Argument(help="A saved game to go on with.")] = None,
    game: options.GameNumber = None,
    vs: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help="Your opponent. Normally best.",
        ),
    ] = None,
    seat: Annotated[
        str | None,
        typer.Option(help="0 (you begin), 1 or random. Normally whoever is to move."),
    ] = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Type the moves even where there is a display.")
    ] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Keep the game here as it goes.")
    ] = None,
    overwrite: options.Overwrite = False,
    seed: options.Seed = None,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Play against an agent: in a window, or in the terminal where there is no display."""
    if game and not record:
        raise NocrossError("--game picks a game from a record: give the file too")
    from nocross.play import session

    with noting_replacement(save):
        session.play(
            None if vs is None else options.typed_player(vs),
            record,
            game or 1,
            seat=int(seat) if seat in ("0", "1") else seat,
            seed=seed,
            rules=rules,
            threads=threads,
            terminal=terminal,
            save=save,
            overwrite=overwrite,
        )
