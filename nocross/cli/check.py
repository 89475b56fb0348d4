"""`nocross check`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure, run_and_report
from nocross.cli.reporting import PARTIAL_NOTE, Workers
from nocross.game.notation import path_text
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.study.check import CheckReport, RandomCheck


def check(
    record: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A game, a .jsonl of games, or a policy to try."),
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

    Given an ONNX file, say whether it will play. Exits with 1 on an illegal move, a disagreement or
    a policy that fails.
    """
    from nocross.arena.check_policy import is_model_file

    if bool(random) == bool(record) or (random and game):
        raise NocrossError("give either a record to check, or --random GAMES")
    if record and is_model_file(record):
        if game:
            raise NocrossError("--game picks a game of a .jsonl file, and a policy has none")
        tried = nocross.check_policy(record, rules=rules)
        print(json.dumps(tried.summary()) if as_json else tried)
        ok = tried.ok
    elif record:
        call = partial(nocross.check, record, game, rules=rules, workers=workers)
        ok = run_and_report(lambda bar: call(on_progress=bar), partial(_print_games, as_json)).ok
    else:
        given = {"games": random, "seed": seed, "rules": rules, "workers": workers}
        ok = measure(nocross.check_random, _describe_random, given | {"as_json": as_json}).ok
    if not ok:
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
