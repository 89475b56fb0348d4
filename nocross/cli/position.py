"""The position that `solve`, `analyse` and `review` are given."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli.options import GivenRules, typed_player
from nocross.support.errors import NocrossError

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
    from nocross.game.selection import chosen_game, position_after

    text, usual = " ".join(moves or []), rules_for(None)
    if model:
        usual = rules_for(None, as_agent(typed_player(model)))
    if _names_a_file(text):
        game = chosen_game(os.path.expanduser(text), number, rules, usual)  # noqa: PTH111 (never raises)
    elif number:
        raise NocrossError("--game picks a game from a record: give the file too")
    else:
        game = parse_moves(text, rules, usual)
    return position_after(game, move)


def _names_a_file(text: str) -> bool:
    # Unlike Path's, this takes a long game's moves for no file, and does not raise.
    is_file = os.path.isfile(text)  # noqa: PTH113
    return is_file or text.lower().endswith((".json", ".jsonl", ".txt", ".csv"))
