"""`nocross rate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import Csv, Plot, Workers, print_forfeits, print_report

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
    workers: Workers = None,
    ray: options.Ray = None,
    plot: Plot = None,
    csv: Csv = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Play a round robin, and give Elo ratings with random at 0."""
    measure(nocross.rate, _describe, locals())


def _describe(ladder: "RoundRobin") -> None:
    print_report(ladder.report())
    print_forfeits(ladder.matches)
