"""`nocross review`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import nocross
from nocross.cli import options, position
from nocross.cli.long_work import measure
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.study.review import Review


def review(
    moves: position.Moves = None,
    game: options.GameNumber = None,
    model: position.Model = None,
    simulations: Annotated[
        int | None, typer.Option(help="The search's budget for each position.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="Its time for each position.")] = None,
    nodes: Annotated[int | None, typer.Option(help="The solver's budget for the game.")] = None,
    seed: options.Seed = 0,
    threads: options.Threads = 1,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Go through a game and say where it was lost."""
    if not moves:
        raise NocrossError("give a game to review: its moves, or a file")
    played = position.typed_position(moves, game, None, rules, model)
    player = options.typed_player(model) if model else None
    call = partial(nocross.review, played, player, simulations=simulations, seconds=seconds)
    measure(call, _describe, {"nodes": nodes, "threads": threads, "seed": seed, "as_json": as_json})


def _describe(result: "Review") -> None:
    from nocross.render.text import status_text

    game = result.game
    print(f"{status_text(game)} after move {len(game.moves) - 1} ({game.rules})\n{result}")
