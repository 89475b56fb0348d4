"""`nocross grade`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_report
from nocross.support.errors import NocrossError


def grade(
    player: Annotated[Any, options.player_argument("Such as uct:1000 or FILE.onnx.", "AGENT")],
    positions: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="How many to generate. Normally 300.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Read the positions from a file of game records instead.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write them to a new .jsonl file.")] = None,
    overwrite: options.Overwrite = False,
    games: Annotated[
        int, typer.Option(min=0, max=100_000, help="Won games against perfect, up to 5×5.")
    ] = 100,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    as_json: options.AsJson = False,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Count how often an agent picks a winning move where some moves win and some lose."""
    if file and positions:
        raise NocrossError("--positions is for generated positions: leave it out with --file")
    from nocross.arena.grade import DEFAULT_POSITIONS

    call = partial(
        nocross.grade,
        player,
        file or positions or DEFAULT_POSITIONS,
        games=games,
        seed=seed,
        rules=rules,
        threads=threads,
        save=save,
        overwrite=overwrite,
    )
    measure(
        call, lambda result: print_report(result.report()), as_json=as_json, plot=plot, save=save
    )
