"""`nocross solve`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.progress import progress_bar
from nocross.game.notation import path_text

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.search.solver import Solution

DEFAULT_SECONDS = 10.0
_INTERRUPTED = 130


def solve(
    moves: Annotated[
        list[str] | None, typer.Argument(help="The moves so far, such as b1 c3, or a game file.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="A time limit. Without --nodes it is 10; inf for none.")
    ] = None,
    nodes: Annotated[int | None, typer.Option(help="A limit on the positions searched.")] = None,
    as_json: options.AsJson = False,
    n: options.Side = None,
    m: options.Refill = None,
    alpha: options.Keep = None,
    emax: options.Cap = None,
) -> None:
    """Prove who wins a position, and by which moves. Ctrl-C prints what is proven so far."""
    from nocross.game.records import load_game, parse_moves
    from nocross.search.proof.prover import Budget, Outcome, Prover
    from nocross.search.solver import conclude

    rules, text = options.chosen_rules(n, m, alpha, emax), " ".join(moves or [])
    if _names_a_file(text):
        game = load_game(Path(text).expanduser(), None if {n, m, alpha, emax} == {None} else rules)
    else:
        game = parse_moves(text, rules)
    prover = Prover(game.rules)
    budget = Budget(nodes, DEFAULT_SECONDS if seconds is None and nodes is None else seconds)
    outcomes: dict[int, Outcome] = {}
    interrupted = False
    try:
        with progress_bar("Deciding moves", len(game.legal_moves())) as advance:
            for found in prover.outcomes(game, budget):
                outcomes |= found
                advance(len(outcomes))
    except KeyboardInterrupt:
        interrupted = True
    solution = conclude(prover, game, outcomes, prover.nodes_searched)
    if as_json:
        position = {"rules": asdict(game.rules), "moves": game.moves, "to_move": game.to_move}
        print(json.dumps(position | asdict(solution)))
    else:
        _describe(game, solution)
    if interrupted:
        raise typer.Exit(_INTERRUPTED)


def _names_a_file(text: str) -> bool:
    try:
        return Path(text).is_file() or text.lower().endswith((".json", ".jsonl", ".txt", ".csv"))
    except OSError:  # a long game is too long for a file name
        return False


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
