"""`nocross review`."""

from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import typer

import nocross
from nocross.cli import options, position
from nocross.cli.long_work import measure
from nocross.cli.reporting import Plot, Workers, print_report
from nocross.support.errors import NocrossError
from nocross.support.shell import command_line

if TYPE_CHECKING:
    from nocross.study.game_review import Review
    from nocross.study.review_summary import ReviewSummary


def review(
    moves: position.Moves = None,
    game: options.GameNumber = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--judge", "--model", help="The network that guides the search. Normally best's."
        ),
    ] = None,
    simulations: Annotated[
        int | None, typer.Option(help="The search's budget for each position.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="Its time for each position.")] = None,
    nodes: Annotated[int | None, typer.Option(help="The solver's budget for each game.")] = None,
    seed: options.Seed = 0,
    threads: options.Threads = 1,
    workers: Workers = None,
    plot: Plot = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Say where a game was lost, or sum up each player's faults over a file of games."""
    if not moves:
        raise NocrossError("give a game to review: its moves, or a file")
    keywords = {
        "model": options.typed_player(model) if model else None,
        "simulations": simulations,
        "seconds": seconds,
        "nodes": nodes,
        "seed": seed,
        "threads": threads,
        "workers": workers,
        "plot": plot,
        "as_json": as_json,
    }
    file = position.typed_file(moves)
    if file and game is None:
        records = position.typed_records(file, rules, model)  # read once, since it may be a pipe
        first, *others = islice(records, 2)
        if others:
            review_games = partial(nocross.review, chain([first], others, records))
            measure(review_games, partial(_describe_games, file), keywords)
            return
        played = first.game()
    else:
        played = position.typed_position(moves, game, None, rules, model)
    measure(partial(nocross.review, played), _describe_game, keywords)


def _describe_game(result: "Review") -> None:
    from nocross.render.text import status_text

    game = result.game
    print(f"{status_text(game)} after move {len(game.moves) - 1} ({game.rules})\n{result}")


def _describe_games(file: str, result: "ReviewSummary") -> None:
    print_report(result.report())
    print("To look at game G, where M goes from mistake to mistake:")
    print(f"  {command_line('view', file, '--review', '--game', 'G')}")
