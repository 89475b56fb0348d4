"""`nocross fairness`."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.progress import progress_bar
from nocross.cli.reporting import Workers, print_table, require_picture_path

if TYPE_CHECKING:
    from nocross.arena.fairness import Fairness


def fairness(
    agent: Annotated[str, typer.Option(help="The agent that plays both seats.")] = "random",
    games: Annotated[
        int, typer.Option(min=1, max=10**7, help="Spread evenly over the start points.")
    ] = 2000,
    seed: options.Seed = 0,
    workers: Workers = None,
    plot: Annotated[Path | None, typer.Option(help="Save a picture, .png or .svg.")] = None,
    as_json: options.AsJson = False,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Measure player 0's share of the wins in self-play, over all and by start point."""
    from nocross.agents.spec import make_agent
    from nocross.arena.fairness import measure_fairness

    require_picture_path(plot)
    rules = options.chosen_rules(n, m, alpha, emax, make_agent(agent))
    with progress_bar("Playing", games) as advance:
        result = measure_fairness(
            agent, games, rules, seed=seed or 0, workers=workers, on_progress=advance
        )
    title = f"{agent} against itself ({rules})"
    try:
        if as_json:
            print(
                json.dumps(
                    {"agent": agent, "rules": asdict(rules), "seed": seed} | result.summary()
                )
            )
        else:
            print(title)
            _print_fairness(result)
    finally:  # a reader that stops early, such as head, must not cost the picture
        if plot:
            from nocross.viz.fairness import save_fairness

            save_fairness(result, title, plot)


def _print_fairness(result: "Fairness") -> None:
    import numpy as np

    lengths, n = result.lengths, result.rules.n
    print(f"Player 0 wins {result.match}")
    print(f"  distinct games: {len({game.moves for game in result.match.games}):,}")
    print(
        f"  segments a game: mean {lengths.mean():.1f}, median {np.median(lengths):g}, "
        f"{lengths.min()} to {lengths.max()}"
    )
    print(f"Player 0's % by start point ({result.pooling_note()}):")
    rows = [
        [str(y + 1), *("-" if math.isnan(share) else f"{100 * share:.0f}" for share in shares)]
        for y, shares in enumerate(result.pooled_shares().tolist())
    ]
    print_table(["", *ascii_lowercase[:n]], rows[::-1])
