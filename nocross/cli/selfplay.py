"""`nocross selfplay`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure

if TYPE_CHECKING:
    from nocross.study.datasets.selfplay import SelfPlay

Number = float | None


def selfplay(
    player: Annotated[
        str, typer.Argument(help="A model and its simulations a move, such as FILE.onnx:32.")
    ] = "alphazero:32",
    *,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="A new dataset, or one to go on with.")
    ],
    games: Annotated[int, typer.Option(min=1, help="Distinct games to have in the end.")] = 1000,
    shard_games: Annotated[int, typer.Option(min=1, help="Games in each file.")] = 128,
    temperature: Annotated[Number, typer.Option(help="For the first move. Normally 1.")] = None,
    final_temperature: Annotated[Number, typer.Option(help="After n plies. Normally 0.25.")] = None,
    random_starts: Annotated[
        Number, typer.Option(help="Share of games from a random opening. Normally 0.7.")
    ] = None,
    endgame_starts: Annotated[
        Number, typer.Option(help="Share from late in a random game. Normally 0.15.")
    ] = None,
    random_plies: Annotated[
        int | None, typer.Option(help="The most segments of a random opening. Normally 8.")
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    ray: options.Ray = None,
    as_json: options.AsJson = False,
    rules: options.GivenRules,
) -> None:
    """Write games of self-play with their search targets. Run it again to go on."""
    settings = {
        "temperature": temperature,
        "final_temperature": final_temperature,
        "random_starts": random_starts,
        "endgame_starts": endgame_starts,
        "random_plies": random_plies,
    }
    call = partial(
        nocross.selfplay,
        player,
        out,
        games,
        seed=seed,
        rules=rules,
        shard_games=shard_games,
        workers=workers,
        ray=ray,
        **options.without_none(settings),
    )
    measure(call, _describe, as_json=as_json)


def _describe(result: "SelfPlay") -> None:
    print(f"{result.folder} ({result.rules})")
    print(f"  games: {result.games:,}, of which {result.new_games:,} are new")
    print(f"  positions: {result.positions:,}")
    print(f"  shards: {result.shards:,}")
    print(f"  repeated games left out: {result.repeats:,}")
