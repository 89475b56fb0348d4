"""The position that `solve`, `analyse` and `review` are given."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli.options import GivenRules, typed_player
from nocross.game.notation import path_text

if TYPE_CHECKING:
    from nocross.game.game import Game
    from nocross.game.record import Record
    from nocross.game.rules import Rules

_FILE_SUFFIXES = (".json", ".jsonl", ".txt", ".csv")  # that mean a file, even a missing one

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
    """Return the position that the typed moves, or the file that they name, lead to.

    `number` picks a game of the file, and `move` the last move to play. Rules that neither the
    options nor a record give are the model's.
    """
    from nocross.game.records import parse_moves
    from nocross.game.records.selection import load_game, position_after, require_file_to_pick_from

    usual = _usual_rules(model)
    if file := typed_file(moves):
        game = load_game(file, rules, number, usual)
    else:
        require_file_to_pick_from(None, number)
        game = parse_moves(" ".join(moves or []), rules, usual)
    return position_after(game, move)


def typed_file(moves: list[str] | None) -> str | None:
    """Return the file that the words name, or None if they are moves."""
    text = " ".join(moves or [])
    # Unlike Path's, these calls never raise, not even for a long game's moves.
    if os.path.isfile(text) or text.lower().endswith(_FILE_SUFFIXES):  # noqa: PTH113
        return os.path.expanduser(text)  # noqa: PTH111
    return None


def typed_records(file: str, rules: GivenRules, model: str | None) -> Iterator["Record"]:
    """Read all the games of a file, with rules as for `typed_position`."""
    from nocross.game.records.selection import chosen_records

    return chosen_records(file, None, rules, _usual_rules(model))


def heading(game: "Game") -> str:
    """Return a line that gives the position's moves and its rules."""
    moves = path_text(game.moves, game.rules.n) or "The empty board"
    return f"{moves} ({game.rules})"


def _usual_rules(model: str | None) -> "Rules":
    """Return the model's rules, or the defaults if there is no model."""
    from nocross.agents.players import as_agent, rules_for

    agents = [as_agent(typed_player(model))] if model else []
    return rules_for(None, *agents)
