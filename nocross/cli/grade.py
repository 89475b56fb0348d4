"""`nocross grade`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nocross.cli import options
from nocross.cli.progress import progress_bar
from nocross.cli.reporting import print_table
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.arena.grading import Grade

DEFAULT_POSITIONS = 300


def grade(
    agent: Annotated[str, typer.Argument(help="An agent, such as uct:1000 or FILE.onnx.")],
    positions: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="How many to generate. Normally 300.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Read the positions from a file of game records instead.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write them to a new .jsonl file.")] = None,
    games: Annotated[
        int, typer.Option(min=0, max=100_000, help="Won games against perfect, up to 5×5.")
    ] = 100,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Count how often an agent picks a winning move where some moves win and some lose."""
    from nocross.agents.spec import make_agent
    from nocross.arena import critical
    from nocross.arena.grading import grade_agent, play_won_games
    from nocross.game.record import Record
    from nocross.game.records import COLLECTION_SUFFIX, write_records
    from nocross.game.sampling import derived_seeds
    from nocross.support.files import require_new_file

    agent_seed, positions_seed, games_seed = derived_seeds(3, seed or 0)
    player = make_agent(agent, agent_seed)
    rules = options.chosen_rules(n, m, alpha, emax, player)
    if save and save.suffix.lower() != COLLECTION_SUFFIX:
        raise NocrossError(f"cannot save {save}: the name must end in {COLLECTION_SUFFIX}")
    if save:
        require_new_file(save)
    if file and positions:
        raise NocrossError("--positions is for generated positions: leave it out with --file")
    left_out = dict.fromkeys(critical.REASONS, 0)
    if file:
        read = critical.read_games(file, rules)
        rules, given = read[0].rules, {"n": n, "m": m, "alpha": alpha, "Emax": emax}
        for name, value in given.items():
            if value not in (None, getattr(rules, name)):
                raise NocrossError(f"{file} has {rules}, not {name}={value:g}")
        with progress_bar("Labelling", len(read)) as advance:
            labelled, left_out = critical.label_games(read, advance)
        if not labelled:
            raise NocrossError(f"{file} has no position to grade: {_reasons(left_out)}")
    else:
        count = positions or DEFAULT_POSITIONS
        with progress_bar("Labelling", count) as advance:
            labelled = critical.generate_positions(rules, count, positions_seed, advance)
    if save:
        write_records(save, (Record.of(position.game) for position in labelled))
    with progress_bar("Grading", len(labelled)) as advance:
        result = grade_agent(player, labelled, advance)
    plays = games and rules.n <= critical.SMALL_BOARD
    won_games = play_won_games(player, games, rules, games_seed) if plays else None
    if as_json:
        report: dict[str, Any] = {"agent": agent, "rules": asdict(rules), "seed": seed}
        report |= result.summary() | {"left_out": left_out}
        print(json.dumps(report | {"won_games": won_games.summary() if won_games else None}))
        return
    print(f"{agent} on solver-labelled critical positions ({rules})")
    _print_grade(result)
    if any(left_out.values()):
        print(f"Left out: {_reasons(left_out)}")
    if won_games:
        print(f"Won games lost to perfect: {games - won_games.wins}; it wins {won_games}")


def _reasons(left_out: dict[str, int]) -> str:
    return ", ".join(f"{count} {why.replace('_', ' ')}" for why, count in left_out.items() if count)


def _print_grade(result: "Grade") -> None:
    scores = {str(depth): score for depth, score in result.by_depth.items()}
    rows = [
        [
            name,
            f"{score.positions:,}",
            f"{score.share:.1%}",
            "{:.1%} to {:.1%}".format(*score.interval),
            f"{score.chance:.1%}",
        ]
        for name, score in (scores | {"all": result.overall}).items()
    ]
    print_table(["depth", "positions", "correct", "95%", "by chance"], rows)
