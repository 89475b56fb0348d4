"""`nocross rate`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_forfeits, print_report

if TYPE_CHECKING:
    from nocross.arena.rate import RoundRobin


def rate(
    players: Annotated[
        list[Any],
        options.player_argument(
            "With random. A folder brings its ONNX files, and one run its snapshots.", "AGENTS..."
        ),
    ],
    games: Annotated[int, typer.Option(min=2, help="For each pairing, two an opening.")] = 100,
    opening_plies: options.OpeningPlies = 0,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    ray: options.Ray = None,
    plot: options.Plot = None,
    csv: options.Csv = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Play a round robin, and give Elo ratings with random at 0."""
    options.refuse_unmatched_patterns(players)
    call = partial(
        nocross.rate,
        players,
        games,
        seed=seed,
        rules=rules,
        opening_plies=opening_plies,
        workers=workers,
        ray=ray,
    )
    measure(call, _describe, as_json=as_json, plot=plot, csv=csv)


def _describe(result: "RoundRobin") -> None:
    print_report(result.report())
    print_forfeits(result.matches)
