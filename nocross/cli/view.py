"""`nocross view`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from nocross.cli import options
from nocross.cli.reporting import noting_replacement, progress_bar

_PLAYER_HELP = "in a new game: any agent. Normally lookahead:4."


def view(
    source: options.GameFile = None,
    number: options.GameNumber = 1,
    first: Annotated[Any, options.player_option(f"Player 0 {_PLAYER_HELP}")] = None,
    second: Annotated[Any, options.player_option(f"Player 1 {_PLAYER_HELP}")] = None,
    lost_by: Annotated[
        str | None,
        typer.Option(
            metavar="PLAYER",
            help="Go through the games that this player, or seat 0 or 1, lost. "
            "Each opens on its deciding mistake, and new games are played until one is lost.",
        ),
    ] = None,
    seed: options.Seed = 0,
    model: Annotated[Any, options.player_option("Show this network's view: FILE.onnx[:N].")] = None,
    judge: Annotated[
        Any, options.player_option("The network that guides the review. Normally best's.")
    ] = None,
    move: Annotated[
        int | None, typer.Option(min=0, help="Show the position after this move.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=12, help="Show this many final moves side by side.")
    ] = None,
    forced_wins: Annotated[
        bool, typer.Option("--forced-wins", help="Mark the wins that a brief search can prove.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Show the best moves, the chances and the mistakes.")
    ] = False,
    autoplay: Annotated[bool, typer.Option("--autoplay", help="Start playing at once.")] = False,
    save: Annotated[
        Path | None, typer.Option(help="Write a .png, .svg or .gif instead of opening a window.")
    ] = None,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Watch recorded or new games, with the env checked against a plain reference."""
    from nocross import viz

    with noting_replacement(save), progress_bar() as on_progress:
        checked = viz.view(
            source=source,
            number=number,
            first=first,
            second=second,
            lost_by=lost_by,
            seed=seed,
            rules=rules,
            threads=threads,
            model=model,
            judge=judge,
            move=move,
            last=last,
            forced_wins=forced_wins,
            review=review,
            autoplay=autoplay,
            save=save,
            on_progress=on_progress,
        )
    print(checked, file=sys.stdout if checked.ok else sys.stderr)
    if save:
        print(f"Wrote {save}")
    if not checked.ok:
        raise typer.Exit(1)
