"""`nocross analyse`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nocross.cli import options, position
from nocross.cli.long_work import run_and_report
from nocross.game.notation import path_text, point_name
from nocross.support.formats import WRITTEN_BY
from nocross.support.progress import OnProgress

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.search.analysis import AnalysedMove, Analysis

DEFAULT_SECONDS = 3.0
_LONGEST_LINE = 8  # moves


def analyse(
    moves: position.Moves = None,
    game: options.OptionalGameNumber = None,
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
    given_limit = Limit(simulations, seconds)
    usual_limit = Limit(seconds=DEFAULT_SECONDS)
    search = study.analyst(board.rules, player, given_limit, usual_limit)
    model_name = search.evaluator.name

    def as_text(analysis: "Analysis") -> str:
        return _table(board, analysis, model_name, top)

    def think(on_progress: OnProgress) -> "Analysis":
        """Search, with the table so far in the place of a progress bar."""
        with _live_table(as_text) as on_update:
            return study.analyse(board, search, threads=threads, seed=seed, on_update=on_update)

    def show(analysis: "Analysis") -> None:
        if as_json:
            print(json.dumps(_summary(board, analysis, model_name)))
        else:
            print(as_text(analysis))

    run_and_report(think, show)


@contextmanager
def _live_table(as_text: Callable[["Analysis"], str]) -> Iterator[Callable[["Analysis"], None]]:
    """Yield an `on_update` that keeps the table so far on standard error, in a terminal."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda analysis: None
        return
    with Live(console=console, auto_refresh=False, transient=True) as live:

        def show(analysis: "Analysis") -> None:
            live.update(Text(as_text(analysis), no_wrap=True), refresh=True)

        yield show


def _summary(game: "Game", analysis: "Analysis", model: str) -> dict[str, Any]:
    return {
        **WRITTEN_BY,
        "rules": asdict(game.rules),
        "position": game.moves,
        "to_move": game.to_move,
        "model": model,
        "best": analysis.best,
        "tied": analysis.tied,
        **asdict(analysis),
    }


def _table(game: "Game", analysis: "Analysis", model: str, top: int) -> str:
    n = game.rules.n
    tied = analysis.tied
    verdict = analysis.proof or f"an estimated {analysis.chance:.1%}"
    effort = f"{analysis.simulations:,} simulations in {analysis.seconds:.1f} s"
    lines = [
        position.heading(game),
        f"Player {game.to_move} to move: {verdict} ({model}, {effort})",
        f"move   {'chance':>12} {'visits':>11} {'prior':>6}  line",
    ]
    lines += [_row(move, n, is_tied=move.move in tied) for move in analysis.moves[:top]]
    if len(analysis.moves) > top:
        lines.append(f"and {len(analysis.moves) - top} more (raise --top)")
    if tied:
        noun = "moves" if len(tied) > 1 else "move"
        best = point_name(analysis.best, n)
        lines.append(f"= The search cannot tell {len(tied)} {noun} from {best}.")
    return "\n".join(lines)


def _row(move: "AnalysedMove", n: int, is_tied: bool) -> str:
    if move.proof:
        chance = str(move.proof)
    elif move.chance is None:
        chance = "-"
    else:
        chance = f"{move.chance:.1%}"
    mark = "=" if is_tied else " "
    figures = f"{chance:>12} {move.visits:>11,} {move.prior:>6.1%}"
    line = path_text(move.line[:_LONGEST_LINE], n)
    mirrors = f"  (also {path_text(move.mirrors, n)})" if move.mirrors else ""
    return f"{point_name(move.move, n):<4} {mark} {figures}  {line}{mirrors}"
