"""`nocross match`."""

from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.long_work import run_and_report
from nocross.cli.outputs import noting_replacement
from nocross.cli.reporting import Save, print_forfeits, printer

if TYPE_CHECKING:
    from nocross.arena.head_to_head import Match


def match(
    a: Annotated[str, typer.Argument(help="Such as random, FILE.onnx, module:attr, ugi:COMMAND.")],
    b: Annotated[str, typer.Argument(help="Its opponent.")],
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
    from nocross.arena import head_to_head

    with noting_replacement(save):
        run_and_report(
            lambda on_progress: head_to_head.match(
                options.typed_player(a),
                options.typed_player(b),
                games,
                seed=seed or 0,
                rules=rules,
                threads=threads,
                opening_plies=opening_plies,
                save=save,
                overwrite=overwrite,
                on_progress=on_progress,
            ),
            printer(as_json, _describe, save),
        )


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
