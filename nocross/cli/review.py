"""`nocross review`."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options, position
from nocross.cli.long_work import measure
from nocross.cli.reporting import print_report
from nocross.support.errors import NocrossError
from nocross.support.progress import OnProgress
from nocross.support.shell import command_line

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.game.record import Record
    from nocross.study.game_review import Review
    from nocross.study.review_summary import ReviewSummary


def review(
    moves: position.Moves = None,
    game: options.OptionalGameNumber = None,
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
    workers: options.Workers = None,
    plot: options.Plot = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Say where a game was lost, or sum up each player's faults over a file of games."""
    if not moves:
        raise NocrossError("give a game to review: its moves, or a file")
    judge = options.typed_player(model) if model else None
    file = position.typed_file(moves)
    subject: Game | Iterator[Record]
    if file and game is None:
        subject = _one_game_or_all(position.typed_records(file, rules, model))
    else:
        subject = position.typed_position(moves, game, None, rules, model)

    def call(on_progress: OnProgress) -> "Review | ReviewSummary":
        return nocross.review(
            subject,
            judge,
            simulations=simulations,
            seconds=seconds,
            nodes=nodes,
            seed=seed,
            threads=threads,
            workers=workers,
            on_progress=on_progress,
        )

    def describe(result: Any) -> None:
        if file and isinstance(subject, Iterator):
            _describe_games(file, result)
        else:
            _describe_game(result)

    measure(call, describe, as_json=as_json, plot=plot)


def _one_game_or_all(records: Iterator["Record"]) -> "Game | Iterator[Record]":
    """Return a file's only game, or else all its records. It is read once, as it may be a pipe."""
    first = next(records)
    second = next(records, None)
    if second is None:
        return first.game()
    return chain([first, second], records)


def _describe_game(result: "Review") -> None:
    from nocross.render.text import status_text

    game = result.game
    last_move = len(game.moves) - 1
    print(f"{status_text(game)} after move {last_move} ({game.rules})")
    print(result)


def _describe_games(file: str, result: "ReviewSummary") -> None:
    print_report(result.report())
    print("To look at game G, where M goes from mistake to mistake:")
    print(f"  {command_line('view', file, '--review', '--game', 'G')}")
