"""`nocross match`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from nocross.cli import options
from nocross.cli.progress import progress_bar
from nocross.cli.record_options import Overwrite
from nocross.support.errors import NocrossError

MAX_SAVED_GAMES = 100_000


def match(
    a: Annotated[str, typer.Argument(help="An agent, such as random, lookahead:4 or FILE.onnx.")],
    b: Annotated[str, typer.Argument(help="Its opponent.")],
    games: Annotated[int, typer.Option(min=1, max=10**7, help="Two for each opening.")] = 200,
    opening_plies: options.OpeningPlies = 0,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Keep the games, one a line.")
    ] = None,
    overwrite: Overwrite = False,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Play two agents against each other on random openings, from both seats."""
    from nocross.agents.spec import make_agent
    from nocross.arena.match import play_match
    from nocross.game.game import Game
    from nocross.game.record import Record
    from nocross.game.records import COLLECTION_SUFFIX, write_records
    from nocross.game.sampling import derived_seeds
    from nocross.support.files import require_new_file

    if save:
        if save.suffix.lower() != COLLECTION_SUFFIX:
            raise NocrossError(f"cannot save {save}: the name must end in {COLLECTION_SUFFIX}")
        if games > MAX_SAVED_GAMES:
            raise NocrossError(f"--save keeps at most {MAX_SAVED_GAMES:,} games")
        require_new_file(save, overwrite)
    first_seed, second_seed, opening_seed = derived_seeds(3, seed or 0)
    agents = make_agent(a, first_seed), make_agent(b, second_seed)
    rules = options.chosen_rules(n, m, alpha, emax, *agents)
    with progress_bar("Playing", games) as advance:
        result = play_match(
            *agents,
            games,
            rules,
            seed=opening_seed,
            opening_plies=opening_plies,
            on_progress=advance,
        )
    if save:
        records = (
            Record.of(Game.from_moves(game.moves, rules), (b, a) if game.seat else (a, b))
            for game in result.games
        )
        write_records(save, records)
    summary = result.summary()
    if as_json:
        setup = {"rules": asdict(rules), "seed": seed, "opening_plies": opening_plies}
        print(json.dumps({"a": a, "b": b, **setup, **summary}))
        return
    print(f"{a} against {b} ({rules})")
    print(f"{a} wins {result}")
    for seat, wins in enumerate(summary["wins_by_seat"]):
        print(f"  as player {seat}: {wins} of {summary['games_by_seat'][seat]}")
    print(f"  distinct games: {summary['distinct_games']}")
