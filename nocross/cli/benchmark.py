"""`nocross benchmark`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_forfeits, print_table, span

if TYPE_CHECKING:
    from nocross.arena.benchmark import Benchmark


def benchmark(
    player: Annotated[Any, options.player_argument("Such as ppo, FILE.onnx, a run, module:attr.")],
    effort: Annotated[float, typer.Option(help="Multiplies the number of games.")] = 1.0,
    seed: Annotated[int, typer.Option(min=0, help="Any but 0 plays other openings.")] = 0,
    threads: options.Threads = 1,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Rate a player against a frozen ladder, on a scale that is the same for everyone."""
    measure(nocross.benchmark, _describe, locals())


def _describe(result: "Benchmark") -> None:
    from nocross.arena.rungs import RULES, RUNGS

    print(f"{result.player} rates {result} on {result.scale}")
    rows = [
        [spec, str(elo), f"{len(match.games):,}", f"{match.win_rate:.1%}", span(match.interval)]
        for spec, elo, _ in RUNGS
        if (match := result.matches.get(spec))
    ]
    print_table(["rung", "Elo", "games", "won", "95%"], rows)
    if result.is_beyond_top:
        print(f"It is beyond the top rung, {RUNGS[-1].spec}: rank such players with nocross rate.")
    if result.rules != RULES:
        print("This rating compares only with others under the same rules.")
    print_forfeits({(result.player, rung): match for rung, match in result.matches.items()})
