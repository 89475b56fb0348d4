"""Picking games out of a file."""

import os
from collections.abc import Iterator
from itertools import islice

from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records.files import read_records
from nocross.game.rule_choice import RuleChoice, chosen_rules, require_as_chosen
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

GameSource = Game | str | os.PathLike[str]


def chosen_records(
    source: GameSource, number: int | None, rules: RuleChoice, usual: Rules = Rules()
) -> Iterator[Record]:
    """The source's games, or just that of this `number`. The arguments are `load_game`'s."""
    if isinstance(source, Game):
        name, records = "the game", iter([Record.of(source)])
    else:
        name, records = os.fspath(source), read_records(source, chosen_rules(rules, usual))
    count = 0
    for count, record in enumerate(records, 1):
        if number in (None, count):
            require_as_chosen(rules, record.rules, name)
            yield record
            if number:
                return
    if number is not None:
        raise NocrossError(f"{name} has no game {number}: its last is game {count}")


def load_game(
    path: GameSource, rules: RuleChoice = None, number: int | None = None, usual: Rules = Rules()
) -> Game:
    """A file's only game, or that of this `number`, from 1. An illegal move is refused.

    `rules` must not contradict the file's own. Those that neither gives are the `usual` ones.
    """
    record, *others = islice(chosen_records(path, number, rules, usual), 2)
    if others:
        raise NocrossError(f"{path} holds more than one game: pick one with --game, or number=")
    try:
        return record.game()
    except NocrossError as error:
        raise type(error)(f"{path}: {error}") from None


def require_file_to_pick_from(source: GameSource | None, number: int | None) -> None:
    if source is None and number not in (None, 1):
        raise NocrossError("--game picks a game from a record: give the file too")


def position_after(game: Game, move: int | None) -> Game:
    """The game up to the move of this number, or all of it. The start point is move 0."""
    if move is None:
        return game
    if move >= len(game.moves):
        raise NocrossError(
            f"there is no move {move}: the last legal one is move {len(game.moves) - 1}"
        )
    return Game.from_moves(game.moves[: move + 1], game.rules)
