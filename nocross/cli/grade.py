"""`nocross grade`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import measure
from nocross.cli.reporting import Plot, print_table
from nocross.support.errors import NocrossError
from nocross.support.tables import span

if TYPE_CHECKING:
    from nocross.arena.exam import Exam


def grade(
    player: Annotated[Any, options.player_argument("Such as uct:1000 or FILE.onnx.", "AGENT")],
    positions: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="How many to generate. Normally 300.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Read the positions from a file of game records instead.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write them to a new .jsonl file.")] = None,
    overwrite: options.Overwrite = False,
    games: Annotated[
        int, typer.Option(min=0, max=100_000, help="Won games against perfect, up to 5×5.")
    ] = 100,
    seed: options.Seed = 0,
    plot: Plot = None,
    as_json: options.AsJson = False,
    threads: options.Threads = 1,
    *,
    rules: options.GivenRules,
) -> None:
    """Count how often an agent picks a winning move where some moves win and some lose."""
    if file and positions:
        raise NocrossError("--positions is for generated positions: leave it out with --file")
    keywords = dict(locals())
    keywords["positions"] = keywords.pop("file") or positions
    measure(nocross.grade, _describe, keywords)


def _describe(result: "Exam") -> None:
    from nocross.arena.exam import reasons_text

    print(f"{result.player} on solver-labelled critical positions ({result.rules})")
    scores = {str(depth): score for depth, score in result.by_depth.items()}
    rows = [
        [
            name,
            f"{score.positions:,}",
            f"{score.share:.1%}",
            span(score.interval),
            f"{score.chance:.1%}",
        ]
        for name, score in (scores | {"all": result.overall}).items()
    ]
    print_table(["depth", "positions", "correct", "95%", "by chance"], rows)
    if any(result.left_out.values()):
        print(f"Left out: {reasons_text(result.left_out)}")
    if value := result.value:
        low, high = value.interval
        print(
            f"Its value on {value.positions:,} positions, half of them won: "
            f"Brier score {value.brier:.3f} (95%: {low:.3f} to {high:.3f}), "
            f"against {value.even_brier:.3f} for always saying 50%"
        )
    elif result.value_kind == "shaped":
        print("Its value is not scored: that is a shaped return, and not a chance of winning.")
    if won := result.won_games:
        print(f"Won games lost to perfect: {len(won.games) - won.wins}; it wins {won}")
