"""`nocross fairness`."""

import math
from string import ascii_lowercase
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import Plot, Save, Workers, print_table

if TYPE_CHECKING:
    from nocross.arena.fairness import Fairness


def fairness(
    player: Annotated[
        Any, options.player_option("Who plays both seats. Normally a strong search.", "--agent")
    ] = None,
    games: Annotated[
        int, typer.Option(min=1, max=10**7, help="Spread evenly over the start points.")
    ] = 1000,
    seed: options.Seed = 0,
    workers: Workers = None,
    plot: Plot = None,
    save: Save = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Measure player 0's share of the wins in self-play, over all and by start point."""
    measure(nocross.fairness, _describe, locals())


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
    if result.opening_plies:
        print(f"  random segments in each opening: {result.opening_plies}")
    if forfeits := result.forfeits:
        print(f"  forfeited and left out: {len(forfeits):,}; in the first it {forfeits[0]}")
    print(f"Player 0's % by start point ({result.pooling_note()}):")
    rows = [
        [str(y + 1), *("-" if math.isnan(share) else f"{100 * share:.0f}" for share in shares)]
        for y, shares in enumerate(result.pooled_shares().tolist())
    ]
    print_table(["", *ascii_lowercase[:n]], rows[::-1])
