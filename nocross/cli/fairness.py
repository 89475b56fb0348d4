"""`nocross fairness`."""

import math
from functools import partial
from string import ascii_lowercase
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.arena.jobs import MAX_GAMES
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_table

if TYPE_CHECKING:
    from nocross.arena.fairness import Fairness


def fairness(
    player: Annotated[
        Any, options.player_option("Who plays both seats. Normally a strong search.", "--agent")
    ] = None,
    games: Annotated[
        int, typer.Option(min=1, max=MAX_GAMES, help="Spread evenly over the start points.")
    ] = 1000,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    plot: options.Plot = None,
    save: options.Save = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Measure player 0's share of the wins in self-play, over all and by start point."""
    from nocross.arena.fairness import STRONG_PLAYER

    call = partial(
        nocross.fairness,
        STRONG_PLAYER if player is None else player,
        games,
        seed=seed,
        rules=rules,
        workers=workers,
        save=save,
        overwrite=overwrite,
    )
    measure(call, _describe, as_json=as_json, plot=plot, save=save)


def _describe(result: "Fairness") -> None:
    import numpy as np

    lengths = result.lengths
    distinct_games = {game.moves for game in result.match.games}
    print(result.title)
    print(f"Player 0 wins {result.match}")
    print(f"  distinct games: {len(distinct_games):,}")
    print(
        f"  segments a game: mean {lengths.mean():.1f}, median {np.median(lengths):g}, "
        f"{lengths.min()} to {lengths.max()}"
    )
    if result.opening_plies:
        print(f"  random segments in each opening: {result.opening_plies}")
    if forfeits := result.forfeits:
        print(f"  forfeited and left out: {len(forfeits):,}; in the first it {forfeits[0]}")
    print(f"Player 0's % by start point ({result.pooling_note()}):")
    _print_board_of_shares(result)


def _print_board_of_shares(result: "Fairness") -> None:
    rows = []
    for row_number, shares in enumerate(result.pooled_shares().tolist(), 1):
        cells = ["-" if math.isnan(share) else f"{100 * share:.0f}" for share in shares]
        rows.append([str(row_number), *cells])
    rows.reverse()  # row 1 is at the bottom of the board
    column_letters = ascii_lowercase[: result.rules.n]
    print_table(["", *column_letters], rows)
