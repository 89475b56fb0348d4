"""`nocross solve`."""

import json
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options, position
from nocross.cli.long_work import run_and_report
from nocross.cli.reporting import PARTIAL_NOTE
from nocross.game.notation import path_text
from nocross.support.formats import WRITTEN_BY

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.search.solve import Solution


def solve(
    moves: position.Moves = None,
    game: options.OptionalGameNumber = None,
    move: position.MoveNumber = None,
    seconds: Annotated[
        float | None, typer.Option(help="A time limit. Without --nodes it is 10; inf for none.")
    ] = None,
    nodes: Annotated[int | None, typer.Option(help="A limit on the positions searched.")] = None,
    as_json: options.AsJson = False,
    *,
    rules: options.GivenRules,
) -> None:
    """Prove who wins a position, and by which moves. Ctrl-C prints what is proven so far."""
    from nocross.search.solve import solve as solve_position

    board = position.typed_position(moves, game, move, rules)
    call = partial(solve_position, board, nodes=nodes, seconds=seconds)
    show = _print_json if as_json else _describe
    run_and_report(call, partial(show, board))


def _print_json(game: "Game", solution: "Solution") -> None:
    summary = {
        **WRITTEN_BY,
        "rules": asdict(game.rules),
        "moves": game.moves,
        "to_move": game.to_move,
        **asdict(solution),
    }
    print(json.dumps(summary))


def _describe(game: "Game", solution: "Solution") -> None:
    turn = "has no move" if game.is_over else "to move"
    print(position.heading(game))
    print(f"Player {game.to_move} {turn}: {solution.verdict}")
    listings = {
        "winning moves": solution.winning_moves,
        "losing moves": solution.losing_moves,
        "line": solution.line,
    }
    for title, actions in listings.items():
        if actions:
            print(f"  {title}: {path_text(actions, game.rules.n)}")
    if solution.undecided_moves:
        print(f"  undecided moves: {len(solution.undecided_moves)} (raise --seconds or --nodes)")
    print(f"  nodes: {solution.nodes:,}")
    if solution.partial:
        print(PARTIAL_NOTE)
