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

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.search.solve import Solution


def solve(
    moves: position.Moves = None,
    game: options.GameNumber = None,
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
    run_and_report(
        lambda on_progress: solve_position(
            board, nodes=nodes, seconds=seconds, on_progress=on_progress
        ),
        partial(_print_json if as_json else _describe, board),
    )


def _print_json(game: "Game", solution: "Solution") -> None:
    setup = {"rules": asdict(game.rules), "moves": game.moves, "to_move": game.to_move}
    print(json.dumps(setup | asdict(solution)))


def _describe(game: "Game", solution: "Solution") -> None:
    n, mover = game.rules.n, game.to_move
    print(f"{path_text(game.moves, n) or 'The empty board'} ({game.rules})")
    print(f"Player {mover} {'has no move' if game.is_over else 'to move'}: {solution.verdict}")
    for title, actions in (
        ("winning moves", solution.winning_moves),
        ("losing moves", solution.losing_moves),
        ("line", solution.line),
    ):
        if actions:
            print(f"  {title}: {path_text(actions, n)}")
    if solution.undecided_moves:
        print(f"  undecided moves: {len(solution.undecided_moves)} (raise --seconds or --nodes)")
    print(f"  nodes: {solution.nodes:,}")
    if solution.partial:
        print(PARTIAL_NOTE)
