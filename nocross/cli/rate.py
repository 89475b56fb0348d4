"""`nocross rate`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import Plot, Workers, print_forfeits, print_table

if TYPE_CHECKING:
    from nocross.arena.round_robin import RoundRobin


def rate(
    players: Annotated[
        list[Any],
        options.player_argument("With random. One run brings its snapshots.", "AGENTS..."),
    ],
    games: Annotated[int, typer.Option(min=2, help="For each pairing, two an opening.")] = 100,
    opening_plies: options.OpeningPlies = 0,
    seed: options.Seed = 0,
    workers: Workers = None,
    ray: options.Ray = None,
    plot: Plot = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Play a round robin, and give Elo ratings with random at 0."""
    measure(nocross.rate, _describe, locals())


def _describe(ladder: "RoundRobin") -> None:
    from nocross.arena.round_robin import ANCHOR

    names = list(ladder.ratings)
    rows = [
        [
            f"{rank} {name}",
            f"{rating.elo:z.0f}",
            "" if name == ANCHOR else f"{rating.low:z.0f} to {rating.high:z.0f}",
            f"{1000 * ladder.seconds_per_move[name]:,.3f}",
            *(_share(ladder.win_rate(name, other)) for other in names),
        ]
        for rank, (name, rating) in enumerate(ladder.ratings.items(), 1)
    ]
    against = [f"vs {rank}" for rank in range(1, len(names) + 1)]
    print(ladder.title)
    print_table(["agent", "Elo", "95%", "ms/move", *against], rows)
    if any("inf" in row[2] for row in rows):
        print("inf: only clean sweeps bear on that end. Add games, or an agent in between.")
    print_forfeits(ladder.matches)


def _share(rate: float) -> str:
    return "-" if math.isnan(rate) else f"{rate:.1%}"
