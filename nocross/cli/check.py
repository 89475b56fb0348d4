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
from nocross.errors import NocrossError
from nocross.game.rules import Rules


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
        from nocross.viz.verdict import judge

        records = chosen_records(record, game, rules, n=n, m=m, alpha=alpha, Emax=emax)
        head, all_ok = list(islice(records, 2)), True
        for number, item in enumerate(chain(head, records), game or 1):
            verdict = judge(item)
            all_ok &= verdict.ok
            if as_json:
                print(json.dumps({"game": number, **verdict.summary()}))
            else:
                print(f"Game {number}: {verdict}" if len(head) > 1 else verdict)
    else:
        raise NocrossError("give either a record to check, or --random GAMES")
    if not all_ok:
        raise typer.Exit(1)


def _check_random(games: int, rules: Rules, seed: int, as_json: bool) -> bool:
    from nocross.game.notation import path_text
    from nocross.viz.verdict import random_verdicts

    played = positions = 0
    with progress_bar("Checking", games) as advance:
        for played, verdict in enumerate(islice(random_verdicts(rules, seed), games), 1):
            positions += len(verdict.steps)
            advance(played)
            if not verdict.ok:
                break
    if as_json:
        summary = {"ok": verdict.ok, "rules": asdict(rules), "seed": seed, "games": played}
        fault = {"disagreements": verdict.disagreements}
        path = None if verdict.ok else verdict.game.path
        print(json.dumps({**summary, "positions": positions, **fault, "path": path}))
    elif verdict.ok:
        print(
            f"The env agrees with the rules (games: {played:,}, positions: {positions:,}, {rules})"
        )
    else:
        print(f"Game {played} ({rules}): {path_text(verdict.game.moves, rules.n)}\n{verdict}")
    return verdict.ok
