"""`nocross rate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.progress import progress_bar
from nocross.cli.reporting import Workers, print_table, require_picture_path

if TYPE_CHECKING:
    from nocross.arena.ladder import Ladder


def rate(
    agents: Annotated[list[str], typer.Argument(help="The agents. random always takes part.")],
    games: Annotated[int, typer.Option(min=2, help="For each pairing, two an opening.")] = 100,
    opening_plies: options.OpeningPlies = 0,
    seed: options.Seed = 0,
    workers: Workers = None,
    ray: options.Ray = None,
    plot: Annotated[Path | None, typer.Option(help="Save a picture, .png or .svg.")] = None,
    as_json: options.AsJson = False,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Play a round robin, and give Elo ratings with random at 0."""
    from nocross.agents.spec import make_agent
    from nocross.arena.ladder import build_ladder, entrants, plan_round_robin, play_job
    from nocross.support.workers.launch import run_jobs

    require_picture_path(plot)
    rules = options.chosen_rules(n, m, alpha, emax, *map(make_agent, entrants(agents)))
    jobs = plan_round_robin(agents, games, rules, seed=seed or 0, opening_plies=opening_plies)
    with progress_bar("Playing", len(jobs)) as advance:
        ladder = build_ladder(run_jobs(play_job, jobs, workers, ray), advance)
    title = f"{games:,} games a pairing ({rules})"
    try:
        if as_json:
            setup = {"rules": asdict(rules), "seed": seed, "opening_plies": opening_plies}
            print(json.dumps(setup | ladder.summary()))
        else:
            print(title)
            _print_ladder(ladder)
    finally:  # a reader that stops early, such as head, must not cost the picture
        if plot:
            from nocross.viz.ratings import save_ratings

            save_ratings(ladder, title, plot)


def _print_ladder(ladder: "Ladder") -> None:
    from nocross.arena.ladder import ANCHOR

    specs = list(ladder.ratings)
    rows = [
        [
            f"{rank} {spec}",
            f"{rating.elo:z.0f}",
            "" if spec == ANCHOR else f"{rating.low:z.0f} to {rating.high:z.0f}",
            f"{1000 * ladder.seconds_per_move[spec]:,.3f}",
            *("-" if other == spec else f"{ladder.win_rate(spec, other):.1%}" for other in specs),
        ]
        for rank, (spec, rating) in enumerate(ladder.ratings.items(), 1)
    ]
    against = [f"vs {rank}" for rank in range(1, len(specs) + 1)]
    print_table(["agent", "Elo", "95%", "ms/move", *against], rows)
    if any("inf" in row[2] for row in rows):
        print("inf: only clean sweeps bear on that end. Add games, or an agent in between.")
