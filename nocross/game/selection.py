"""Picking games out of a file."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records import read_records
from nocross.game.rule_choice import RuleChoice, chosen_rules, require_as_chosen
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

GameSource = Game | str | os.PathLike[str]


def chosen_records(
    source: GameSource,
    number: int | None = None,
    rules: RuleChoice = None,
    usual: Rules = Rules(),  # noqa: B008 (immutable)
) -> Iterator[Record]:
    """The source's games, or just that of this `number`, counted from 1.

    `rules` must not contradict a record's own. With `usual`, they serve a record that has none.
    """
    if isinstance(source, Game):
        name, records = "the game", iter([Record.of(source)])
    else:
        name, records = os.fspath(source), read_records(Path(source), chosen_rules(rules, usual))
    count = 0
    for count, record in enumerate(records, 1):
        if number in (None, count):
            require_as_chosen(rules, record.rules, name)
            yield record
            if number:
                return
    if number is not None:
        raise NocrossError(f"{name} has no game {number}: its last is game {count}")


def chosen_game(source: GameSource, number: int | None, rules: RuleChoice, usual: Rules) -> Game:
    """The game of this number, which only a source with one game may leave out."""
    record, *others = islice(chosen_records(source, number, rules, usual), 2)
    if others:
        raise NocrossError(f"{source} holds more than one game: pick one with --game")
    try:
        return record.game()
    except NocrossError as error:
        raise type(error)(f"{source}: {error}") from None


def position_after(game: Game, move: int | None) -> Game:
    """The game up to the move of this number, or all of it. The start point is move 0."""
    if move is None:
        return game
    if move >= len(game.moves):
        raise NocrossError(
            f"there is no move {move}: the last legal one is move {len(game.moves) - 1}"
        )
    return Game.from_moves(game.moves[: move + 1], game.rules)
