"""`nocross check`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.long_work import run_and_report
from nocross.cli.reporting import PARTIAL_NOTE, Workers, printer
from nocross.game.notation import path_text
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.study.bulk_check import CheckReport, RandomCheck


def check(
    record: Annotated[
        Path | None, typer.Argument(help="A game as JSON or typed text, or a .jsonl of games.")
    ] = None,
    game: options.GameNumber = None,
    random: Annotated[
        int | None,
        typer.Option(min=1, max=10**7, metavar="GAMES", help="Check the env on random games."),
    ] = None,
    seed: options.Seed = 0,
    workers: Workers = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Replay a record or random games, comparing the env with a plain reference.

    Exits with 1 on an illegal move or a disagreement.
    """
    from nocross.study import bulk_check

    if random and not record and not game:
        all_ok = run_and_report(
            lambda on_progress: bulk_check.check_random(
                random, seed=seed or 0, rules=rules, workers=workers, on_progress=on_progress
            ),
            printer(as_json, _describe_random),
        ).ok
    elif record and not random:
        all_ok = run_and_report(
            lambda on_progress: bulk_check.check(
                record, game, rules=rules, workers=workers, on_progress=on_progress
            ),
            partial(_print_games, as_json),
        ).ok
    else:
        raise NocrossError("give either a record to check, or --random GAMES")
    if not all_ok:
        raise typer.Exit(1)


def _print_games(as_json: bool, report: "CheckReport") -> None:
    for number, checked in report.games.items():
        if as_json:
            print(json.dumps({"game": number, **checked.summary(), "partial": report.partial}))
        else:
            print(f"Game {number}: {checked}" if len(report.games) > 1 else checked)
    if report.partial and not as_json:
        print(PARTIAL_NOTE)


def _describe_random(result: "RandomCheck") -> None:
    games, rules = result.games, result.rules
    if result.fault:
        print(f"Game {games} ({rules}): {path_text(result.fault.moves, rules.n)}\n{result.fault}")
    else:
        counts = f"games: {games:,}, positions: {result.positions:,}"
        print(f"The env agrees with the rules ({counts}, {rules})")
