"""Games to go through one by one: a file's, or new ones that are played as they are needed."""

import os
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from nocross.agents.protocol import Agent
from nocross.arena.games import finish_games
from nocross.arena.match import Match
from nocross.arena.openings import Opening, Openings
from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.records import read_records
from nocross.game.rules import Rules
from nocross.render.text import name_text, seat_names
from nocross.support.errors import NocrossError
from nocross.support.files import PathLike

MOST_NEW_GAMES = 1000  # in one search for a loss
_DISTINCT_OPENINGS = 100  # that players who never vary are sure to get
_MOST_NAMES = 12  # in a message
_LONGEST_NAME = 200  # characters, in a message
_SEATS = ("0", "1")

Games = PathLike | Match | Iterable[Game | Record]


def records_of(games: Game | Games, usual: Rules) -> Iterator[Record]:
    """Yield the games as records. The `usual` rules serve for a file that has none."""
    if isinstance(games, str | os.PathLike):
        yield from read_records(games, usual)
        return
    if isinstance(games, Match):
        for played in games.games:
            yield played.record(games.rules, games.players)
        return
    items = games if isinstance(games, Iterable) else [games]
    for item in items:
        if isinstance(item, Game):
            yield Record.of(item)
        elif isinstance(item, Record):
            yield item
        else:
            raise TypeError(
                "this needs a nocross.Game, a file, a match or a list of games, "
                f"not {reprlib.repr(games)}"
            )


def new_games(
    agents: tuple[Agent, Agent], names: tuple[str, str], rules: Rules, seed: int
) -> Iterator[Record]:
    """Yield games without end, with the first agent as player 0.

    Players who never vary would repeat their first game, so their later ones open at random.
    """

    def play_from(opening: Opening) -> Record:
        game = Game.from_moves(opening, rules)
        finish_games(agents, [game], seats=[0], names=names)
        return Record.of(game, names)

    empty_board = ()
    yield play_from(empty_board)
    openings = Openings.between(agents, _DISTINCT_OPENINGS, rules, plies=0)
    for opening in openings.drawn(seed):
        yield play_from(opening if openings.distinct else empty_board)


def name_key(name: str) -> str:
    """Return what all spellings of a name share. A shell, for one, ends a folder with a slash."""
    return os.path.normpath(unicodedata.normalize("NFKC", name).strip())


def seats_of(player: str, players: tuple[str, str] | None) -> list[int]:
    """Return the seats of the player with this name. Where nobody has it, 0 or 1 is that seat."""
    wanted = name_key(player)
    seats = [seat for seat, name in enumerate(seat_names(players)) if name_key(name) == wanted]
    if not seats and wanted in _SEATS:
        return [int(wanted)]
    return seats


def unknown_player(player: str, names: Iterable[str]) -> NocrossError:
    """Make the error for a name that is none of `names`, which lists the first of those."""
    known = [name_text(name, _LONGEST_NAME) for name in dict.fromkeys(names)]
    listed = ", ".join(known[:_MOST_NAMES])
    if len(known) > _MOST_NAMES:
        listed += ", …"
    return NocrossError(f"no player is named {player!r}: --lost-by takes {listed}, or seat 0 or 1")


class GameSeries:
    """Numbered games, from 1. With `lost_by`, a search finds only those that this player lost.

    `source` is what messages call the games, and None for new games, which never run out.
    `require_fitting` may refuse a game that was found.
    """

    def __init__(
        self,
        records: Iterator[Record],
        source: str | None,
        lost_by: str | None,
        require_fitting: Callable[[Record], None] = lambda record: None,
    ) -> None:
        self._require_fitting = require_fitting
        self._unread = records
        self._read: list[Record] = []
        self._source = source
        self.lost_by = lost_by

    def __getitem__(self, number: int) -> Record:
        """Return a game that a search has found."""
        record = self._read[number - 1]
        self._require_fitting(record)
        return record

    def caption(self, number: int) -> str:
        """Return the heading for the game of this number."""
        if self._source is None:
            return f"New game {number:,}"
        return f"Game {number:,}"

    def search_forward(self, start: int) -> Iterator[int | None]:
        """Yield None for each game from `start` on that is passed over, and then the one found."""
        for number in count(start):
            if not self._read_up_to(number):
                raise self._ran_out(start)
            if self._is_wanted(self._read[number - 1]):
                yield number
                return
            yield None
            passed_over = number - start + 1
            if self._source is None and passed_over == MOST_NEW_GAMES:
                raise NocrossError(f"{self.lost_by} lost none of {MOST_NEW_GAMES:,} new games")

    def search_backward(self, start: int) -> Iterator[int | None]:
        """Search as `search_forward` does, but towards the first game."""
        for number in range(start, 0, -1):
            if self._is_wanted(self._read[number - 1]):
                yield number
                return
            yield None
        if self.lost_by is None:
            raise NocrossError("there is no earlier game")
        raise NocrossError(f"{self.lost_by} lost no earlier game")

    def _read_up_to(self, number: int) -> bool:
        """Read or play games until there are so many, and say whether there are."""
        while len(self._read) < number:
            record = next(self._unread, None)
            if record is None:
                return False
            self._read.append(record)
        return True

    def _is_wanted(self, record: Record) -> bool:
        if self.lost_by is None:
            return True
        seats = seats_of(self.lost_by, record.players)
        if not seats:
            return False
        game, illegal_move = record.replay()
        was_forfeited = record.forfeit is not None and not illegal_move
        has_ended = game.is_over or was_forfeited
        return has_ended and game.to_move in seats  # whoever is to move at the end has lost

    def _ran_out(self, start: int) -> NocrossError:
        """Make the error that says why a search from game `start` has found nothing."""
        last = len(self._read)
        if self._source is None:
            return NocrossError("a player has failed, so no more games can be played")
        if self.lost_by is None or start > last:
            return NocrossError(f"{self._source} has no game {start}: its last is game {last}")
        if not any(seats_of(self.lost_by, record.players) for record in self._read):
            names = (name for record in self._read for name in seat_names(record.players))
            return unknown_player(self.lost_by, names)
        return NocrossError(
            f"{self.lost_by} lost none of games {start} to {last} of {self._source}"
        )
