"""`nocross play`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nocross.cli import options
from nocross.cli.outputs import noting_replacement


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
    seed: options.Seed = None,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Play against an agent, or go on with a saved game: in a window, else in the terminal."""
    keywords = dict(locals())  # the options are the call's keywords
    keywords["seat"] = int(seat) if seat in ("0", "1") else seat
    from nocross.play import play as play_game

    with noting_replacement(save):
        play_game(**keywords)
