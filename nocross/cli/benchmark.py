"""`nocross benchmark`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_forfeits, print_report

if TYPE_CHECKING:
    from nocross.arena.benchmark import Benchmark


def benchmark(
    player: Annotated[Any, options.player_argument("Such as ppo, FILE.onnx, a run, module:attr.")],
    effort: Annotated[float, typer.Option(help="Multiplies the number of games.")] = 1.0,
    seed: Annotated[int, typer.Option(min=0, help="Any but 0 plays other openings.")] = 0,
    threads: options.Threads = 1,
    as_json: options.AsJson = False,
    save: options.Save = None,
    overwrite: options.Overwrite = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Rate a player against a frozen ladder, on a scale that is the same for everyone."""
    call = partial(
        nocross.benchmark,
        player,
        effort=effort,
        seed=seed,
        rules=rules,
        threads=threads,
        save=save,
        overwrite=overwrite,
    )
    measure(call, _describe, as_json=as_json, save=save)


def _describe(result: "Benchmark") -> None:
    print_report(result.report())
    print_forfeits({(result.player, rung): match for rung, match in result.matches.items()})
