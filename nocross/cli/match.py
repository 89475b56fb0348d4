"""`nocross match`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.arena.jobs import MAX_GAMES
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_forfeits

if TYPE_CHECKING:
    from nocross.arena.match import Match


def match(
    a: Annotated[Any, options.player_argument("Such as ppo, FILE.onnx, module:attr, ugi:CMD.")],
    b: Annotated[Any, options.player_argument("Its opponent.")],
    games: Annotated[int, typer.Option(min=1, max=MAX_GAMES, help="Two for each opening.")] = 200,
    opening_plies: options.OpeningPlies = 0,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    save: options.Save = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Play two agents against each other on random openings, from both seats."""
    options.refuse_unmatched_patterns([a, b])
    call = partial(
        nocross.match,
        a,
        b,
        games,
        seed=seed,
        rules=rules,
        threads=threads,
        opening_plies=opening_plies,
        save=save,
        overwrite=overwrite,
    )
    measure(call, _describe, as_json=as_json, save=save)


def _describe(result: "Match") -> None:
    first, second = result.players
    summary = result.summary()
    print(f"{first} against {second} ({result.rules})")
    print(f"{first} wins {result}")
    for seat in (0, 1):
        wins = summary["wins_by_seat"][seat]
        games = summary["games_by_seat"][seat]
        print(f"  as player {seat}: {wins} of {games}")
    print(f"  distinct games: {summary['distinct_games']}")
    if result.opening_plies:
        print(f"  random segments in each opening: {result.opening_plies}")
    print_forfeits({result.players: result})
