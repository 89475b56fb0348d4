"""`nocross play`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nocross.cli import options
from nocross.cli.reporting import noting_replacement


def play(
    start: options.GameFile = None,
    number: options.GameNumber = 1,
    opponent: Annotated[Any, options.player_option("Your opponent. Normally best.", "--vs")] = None,
    seat: Annotated[
        str | None, typer.Option(help="0 (you begin), 1 or random. Normally whoever is to move.")
    ] = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Type the moves even where there is a display.")
    ] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Keep the game here as it goes.")
    ] = None,
    overwrite: options.Overwrite = False,
    seed: options.OptionalSeed = None,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Play against an agent, or go on with a saved game: in a window, else in the terminal."""
    from nocross.play import play as play_game

    with noting_replacement(save):
        play_game(
            opponent=opponent,
            start=start,
            number=number,
            seat=int(seat) if seat in ("0", "1") else seat,
            seed=seed,
            rules=rules,
            threads=threads,
            terminal=terminal,
            save=save,
            overwrite=overwrite,
        )
