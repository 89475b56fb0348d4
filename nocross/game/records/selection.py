"""Picking games out of a file."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records.files import read_records
from nocross.game.rules import RuleChoice, Rules, chosen_rules, require_as_chosen
from nocross.support.errors import NocrossError

GameSource = Game | str | os.PathLike[str]


def chosen_records(
    source: GameSource, number: int | None, rules: RuleChoice, usual: Rules = Rules()
) -> Iterator[Record]:
    """Yield the source's games, or just that of this `number`. The arguments are `load_game`'s."""
    records: Iterable[Record]
    if isinstance(source, Game):
        name = "the game"
        records = [Record.of(source)]
    else:
        name = os.fspath(source)
        records = read_records(source, chosen_rules(rules, usual))
    count = 0
    for count, record in enumerate(records, 1):
        if number is None or count == number:
            require_as_chosen(rules, record.rules, name)
            yield record
        if count == number:
            return
    if number is not None:
        raise NocrossError(f"{name} has no game {number}: its last is game {count}")


def load_game(
    path: GameSource, rules: RuleChoice = None, number: int | None = None, usual: Rules = Rules()
) -> Game:
    """Read one game from a file, and play its moves.

    Args:
        path: A file of JSON, of JSON Lines or of typed moves. A `Game` is also taken, and copied.
        rules: A `Rules`, or a dict with some of them. They must not contradict the file's own.
        number: Which of the file's games to read, from 1. A file with one game needs none.
        usual: The rules that hold where neither the file nor `rules` gives them.

    Returns:
        The game after its last move.

    Raises:
        IllegalMoveError: If a move is illegal.
        NocrossError: If the file cannot be read as games, contradicts `rules`, has no game of
            that `number`, or has several games and `number` is None.

    Examples:
        >>> from pathlib import Path
        >>> import nocross
        >>> _ = Path("game.txt").write_text("a1 b2 c2")
        >>> nocross.load_game("game.txt", rules={"n": 3}).moves
        [0, 4, 5]
    """
    record, *others = islice(chosen_records(path, number, rules, usual), 2)
    if others:
        raise NocrossError(f"{path} holds more than one game: pick one with --game, or number=")
    try:
        return record.game()
    except NocrossError as error:
        raise type(error)(f"{path}: {error}") from None


def require_file_to_pick_from(source: GameSource | None, number: int | None) -> None:
    """Refuse the number of a game, other than 1, when there is no file of games."""
    if source is None and number not in (None, 1):
        raise NocrossError("--game picks a game from a record: give the file too")


def position_after(game: Game, move: int | None) -> Game:
    """Return the game up to the move of this number, or all of it. The start point is move 0."""
    if move is None:
        return game
    if move >= len(game.moves):
        raise NocrossError(
            f"there is no move {move}: the last legal one is move {len(game.moves) - 1}"
        )
    return Game.from_moves(game.moves[: move + 1], game.rules)
