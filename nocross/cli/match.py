"""`nocross match`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import Save, print_forfeits

if TYPE_CHECKING:
    from nocross.arena.match import Match


def match(
    a: Annotated[Any, options.player_argument("Such as ppo, FILE.onnx, module:attr, ugi:CMD.")],
    b: Annotated[Any, options.player_argument("Its opponent.")],
    games: Annotated[int, typer.Option(min=1, max=10**7, help="Two for each opening.")] = 200,
    opening_plies: options.OpeningPlies = 0,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    save: Save = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Play two agents against each other on random openings, from both seats."""
    measure(nocross.match, _describe, locals())


def _describe(result: "Match") -> None:
    (a, b), summary = result.players, result.summary()
    print(f"{a} against {b} ({result.rules})")
    print(f"{a} wins {result}")
    for seat, wins in enumerate(summary["wins_by_seat"]):
        print(f"  as player {seat}: {wins} of {summary['games_by_seat'][seat]}")
    print(f"  distinct games: {summary['distinct_games']}")
    if result.opening_plies:
        print(f"  random segments in each opening: {result.opening_plies}")
    print_forfeits({result.players: result})
