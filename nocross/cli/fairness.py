"""`nocross fairness`."""

import math
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.long_work import run_and_report
from nocross.cli.outputs import require_picture_path, save_plot
from nocross.cli.reporting import Workers, print_table, printer

if TYPE_CHECKING:
    from nocross.arena.fairness import Fairness


def fairness(
    agent: Annotated[str, typer.Option(help="The agent that plays both seats.")] = "random",
    games: Annotated[
        int, typer.Option(min=1, max=10**7, help="Spread evenly over the start points.")
    ] = 2000,
    seed: options.Seed = 0,
    workers: Workers = None,
    plot: Annotated[Path | None, typer.Option(help="Save a picture, .png or .svg.")] = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Measure player 0's share of the wins in self-play, over all and by start point."""
    from nocross.arena.fairness import fairness as measure

    require_picture_path(plot)
    run_and_report(
        lambda on_progress: measure(
            options.typed_player(agent),
            games,
            seed=seed or 0,
            rules=rules,
            workers=workers,
            on_progress=on_progress,
        ),
        printer(as_json, _describe),
        plot,
        save_plot,
    )


def _describe(result: "Fairness") -> None:
    import numpy as np

    lengths, n = result.lengths, result.rules.n
    print(result.title)
    print(f"Player 0 wins {result.match}")
    print(f"  distinct games: {len({game.moves for game in result.match.games}):,}")
    print(
        f"  segments a game: mean {lengths.mean():.1f}, median {np.median(lengths):g}, "
        f"{lengths.min()} to {lengths.max()}"
    )
    print(f"Player 0's % by start point ({result.pooling_note()}):")
    rows = [
        [str(y + 1), *("-" if math.isnan(share) else f"{100 * share:.0f}" for share in shares)]
        for y, shares in enumerate(result.pooled_shares().tolist())
    ]
    print_table(["", *ascii_lowercase[:n]], rows[::-1])
