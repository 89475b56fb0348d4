"""The position that `solve`, `analyse` and `review` are given."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli.options import GivenRules, typed_player

if TYPE_CHECKING:
    from nocross.game.game import Game

Moves = Annotated[
    list[str] | None, typer.Argument(help="The moves so far, such as b1 c3, or a game file.")
]
MoveNumber = Annotated[
    int | None,
    typer.Option("--move", min=0, help="Stop after this move. The start point is move 0."),
]
Model = Annotated[
    str | None,
    typer.Option(help="The network that guides the search. Normally best's, where it fits."),
]


def typed_position(
    moves: list[str] | None,
    number: int | None,
    move: int | None,
    rules: GivenRules,
    model: str | None = None,
) -> "Game":
    """Rules that neither the options nor a record give are the model's."""
    from nocross.agents.players import as_agent, rules_for
    from nocross.game.records import parse_moves
    from nocross.game.records.selection import load_game, position_after, require_file_to_pick_from

    text, usual = " ".join(moves or []), rules_for(None)
    if model:
        usual = rules_for(None, as_agent(typed_player(model)))
    # Unlike Path's, these calls never raise, not even for a long game's moves.
    if os.path.isfile(text) or text.lower().endswith((".json", ".jsonl", ".txt", ".csv")):  # noqa: PTH113
        return position_after(load_game(os.path.expanduser(text), rules, number, usual), move)  # noqa: PTH111
    require_file_to_pick_from(None, number)
    return position_after(parse_moves(text, rules, usual), move)
