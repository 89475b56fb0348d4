"""`nocross check`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nocross
from nocross.arena.jobs import MAX_GAMES
from nocross.cli import options
from nocross.cli.long_work import measure, run_and_report
from nocross.cli.reporting import PARTIAL_NOTE
from nocross.game.notation import path_text
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.study.check import CheckReport, RandomCheck


def check(
    record: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A game, a .jsonl of games, or a policy to try."),
    ] = None,
    game: options.OptionalGameNumber = None,
    random: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_GAMES, metavar="GAMES", help="Check the env on random games."),
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Replay a record or random games, comparing the env with a plain reference.

    Given an ONNX file, say whether it will play. Exits with 1 on an illegal move, a disagreement or
    a policy that fails.
    """
    from nocross.arena.check_policy import is_model_file

    if record and not random:
        if is_model_file(record):
            ok = _check_model(record, game, rules, as_json)
        else:
            check_games = partial(nocross.check, record, game, rules=rules, workers=workers)
            ok = run_and_report(check_games, partial(_print_games, as_json)).ok
    elif random and not record and not game:
        check_env = partial(nocross.check_random, random, seed=seed, rules=rules, workers=workers)
        ok = measure(check_env, _describe_random, as_json=as_json).ok
    else:
        raise NocrossError("give either a record to check, or --random GAMES")
    if not ok:
        raise typer.Exit(1)


def _check_model(path: Path, game: int | None, rules: options.GivenRules, as_json: bool) -> bool:
    """Print and return whether the model will play."""
    if game:
        raise NocrossError("--game picks a game of a .jsonl file, and a policy has none")
    result = nocross.check_policy(path, rules=rules)
    print(json.dumps(result.summary()) if as_json else result)
    return result.ok


def _print_games(as_json: bool, report: "CheckReport") -> None:
    for number, checked in report.games.items():
        if as_json:
            print(json.dumps({"game": number, **checked.summary(), "partial": report.partial}))
        elif len(report.games) > 1:
            print(f"Game {number}: {checked}")
        else:
            print(checked)
    if report.partial and not as_json:
        print(PARTIAL_NOTE)


def _describe_random(result: "RandomCheck") -> None:
    rules = result.rules
    if result.fault:
        print(f"Game {result.games} ({rules}): {path_text(result.fault.moves, rules.n)}")
        print(result.fault)
    else:
        counts = f"games: {result.games:,}, positions: {result.positions:,}"
        print(f"The env agrees with the rules ({counts}, {rules})")
