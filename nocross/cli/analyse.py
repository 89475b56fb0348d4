"""`nocross analyse`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options, position
from nocross.cli.long_work import run_and_report
from nocross.game.notation import path_text, point_name

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.search.analysis import Analysis

DEFAULT_SECONDS = 3.0
_LONGEST_LINE = 8


def analyse(
    moves: position.Moves = None,
    game: options.GameNumber = None,
    move: position.MoveNumber = None,
    model: position.Model = None,
    seconds: Annotated[
        float | None, typer.Option(help="A time limit. With no other it is 3; inf for none.")
    ] = None,
    simulations: Annotated[int | None, typer.Option(help="A limit on the simulations.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many moves the table shows.")] = 10,
    seed: options.Seed = 0,
    threads: options.Threads = 1,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Rank a position's moves by their chances. Ctrl-C prints what is found so far."""
    from nocross.search.limit import Limit
    from nocross.study import analyse as study

    board = position.typed_position(moves, game, move, rules, model)
    player = options.typed_player(model) if model else None
    search = study.analyst(
        board.rules, player, Limit(simulations, seconds), Limit(seconds=DEFAULT_SECONDS)
    )

    def text(analysis: "Analysis") -> str:
        return _table(board, analysis, search.evaluator.name, top)

    def think() -> "Analysis":
        with _live(text) as on_update:
            return study.analyse(board, search, threads=threads, seed=seed, on_update=on_update)

    def show(analysis: "Analysis") -> None:
        setup = {"rules": asdict(board.rules), "position": board.moves, "to_move": board.to_move}
        found = {"model": search.evaluator.name, "best": analysis.best, "tied": analysis.tied}
        print(json.dumps(setup | found | asdict(analysis)) if as_json else text(analysis))

    run_and_report(lambda on_progress: think(), show)


@contextmanager
def _live(text: Callable[["Analysis"], str]) -> Iterator[Callable[["Analysis"], None]]:
    """In a terminal, the table so far stands on standard error until the final one is printed."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda analysis: None
        return
    with Live(console=console, auto_refresh=False, transient=True) as live:
        yield lambda analysis: live.update(Text(text(analysis), no_wrap=True), refresh=True)


def _table(game: "Game", analysis: "Analysis", model: str, top: int) -> str:
    n = game.rules.n
    tied = analysis.tied
    verdict = analysis.proof or f"an estimated {analysis.chance:.1%}"
    lines = [
        f"{path_text(game.moves, n) or 'The empty board'} ({game.rules})",
        f"Player {game.to_move} to move: {verdict} "
        f"({model}, {analysis.simulations:,} simulations in {analysis.seconds:.1f} s)",
        f"move   {'chance':>12} {'visits':>11} {'prior':>6}  line",
    ]
    for move in analysis.moves[:top]:
        chance = str(move.proof or ("-" if move.chance is None else f"{move.chance:.1%}"))
        figures = f"{chance:>12} {move.visits:>11,} {move.prior:>6.1%}"
        line = path_text(move.line[:_LONGEST_LINE], n)
        mirrors = f"  (also {path_text(move.mirrors, n)})" if move.mirrors else ""
        mark = "=" if move.move in tied else " "
        lines.append(f"{point_name(move.move, n):<4} {mark} {figures}  {line}{mirrors}")
    if len(analysis.moves) > top:
        lines.append(f"and {len(analysis.moves) - top} more (raise --top)")
    if tied:
        count = f"{len(tied)} move{'s' * (len(tied) > 1)}"
        lines.append(f"= The search cannot tell {count} from {point_name(analysis.best, n)}.")
    return "\n".join(lines)
