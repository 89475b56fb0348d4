"""`nocross check`."""

import json
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from nocross.cli import options
from nocross.cli.progress import progress_bar
from nocross.cli.record_options import GameNumber, chosen_records
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError


def check(
    record: Annotated[
        Path | None, typer.Argument(help="A game as JSON or typed text, or a .jsonl of games.")
    ] = None,
    game: GameNumber = None,
    random: Annotated[
        int | None,
        typer.Option(min=1, max=10**7, metavar="GAMES", help="Check the env on random games."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Replay a record or random games, comparing the env with a plain reference.

    Exits with 1 on an illegal move or a disagreement.
    """
    rules = options.chosen_rules(n, m, alpha, emax)
    if random and not record and not game:
        all_ok = _check_random(random, rules, seed or 0, as_json)
    elif record and not random:
        from nocross.study.check import check_record

        records = chosen_records(record, game, rules, n=n, m=m, alpha=alpha, Emax=emax)
        head, all_ok = list(islice(records, 2)), True
        for number, item in enumerate(chain(head, records), game or 1):
            checked = check_record(item)
            all_ok &= checked.ok
            if as_json:
                print(json.dumps({"game": number, **checked.summary()}))
            else:
                print(f"Game {number}: {checked}" if len(head) > 1 else checked)
    else:
        raise NocrossError("give either a record to check, or --random GAMES")
    if not all_ok:
        raise typer.Exit(1)


def _check_random(games: int, rules: Rules, seed: int, as_json: bool) -> bool:
    from nocross.game.notation import path_text
    from nocross.study.check import random_checks

    played = positions = 0
    with progress_bar("Checking", games) as advance:
        for played, checked in enumerate(islice(random_checks(rules, seed), games), 1):
            positions += len(checked.steps)
            advance(played)
            if not checked.ok:
                break
    if as_json:
        summary = {"ok": checked.ok, "rules": asdict(rules), "seed": seed, "games": played}
        fault = {"disagreements": checked.disagreements}
        path = None if checked.ok else checked.game.path
        print(json.dumps({**summary, "positions": positions, **fault, "path": path}))
    elif checked.ok:
        print(
            f"The env agrees with the rules (games: {played:,}, positions: {positions:,}, {rules})"
        )
    else:
        print(f"Game {played} ({rules}): {path_text(checked.game.moves, rules.n)}\n{checked}")
    return checked.ok
