"""`Record`: a game as it was written down, legal or not, and its JSON form."""

import json
import re
import reprlib
from dataclasses import asdict, dataclass, field, fields
from functools import lru_cache
from typing import Any, Self

from nocross.game.game import Game, IllegalMoveError, why_illegal
from nocross.game.notation import Point
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.formats import Format

FORMAT = Format("nocross-game", 1)

# Keys that seem to give rules, as patterns for the key in lower case.
_RULE_KEY = "n|m|alpha|e_?max|rules?"
_BOARD_KEY = "(board|grid)?[ _]?size|board|grid|width"


@dataclass(frozen=True)
class IllegalMove:
    """The first move of a record that the rules forbid.

    Attributes:
        number: The move's place in the record. The start point is move 0.
        point: Its `(x, y)`, which may lie off the board.
        reason: What forbids it.
    """

    number: int
    point: Point
    reason: str

    def __str__(self) -> str:
        return f"move {self.number} (the start point is move 0): {self.reason}"


@dataclass(frozen=True)
class Record:
    """A game as a file holds it. Its moves need not be legal.

    Attributes:
        rules: The rules under which it was played.
        path: The line's vertices as `(x, y)`, the start point first.
        players: The names of player 0 and player 1, if the record gives them.
        winner: The winner that the record states, if any. It is not checked against the moves.
        spellings: Each move as it was typed, for messages. A record from JSON has none.
        forfeit: Why the player to move lost, in a game that was not played out.

    Examples:
        >>> import nocross
        >>> from nocross.game.record import Record
        >>> record = Record.of(nocross.Game.from_moves([90, 119]), players=("me", "you"))
        >>> record.path
        ((6, 6), (7, 8))
        >>> record.game().moves
        [90, 119]
    """

    rules: Rules
    path: tuple[Point, ...]
    players: tuple[str, str] | None = None
    winner: int | None = None
    spellings: tuple[str, ...] = field(default=(), compare=False)
    forfeit: str | None = None

    @classmethod
    def of(cls, game: Game, players: tuple[str, str] | None = None) -> Self:
        """Write a game down.

        Args:
            game: A game, finished or not.
            players: The names of player 0 and player 1.

        Returns:
            The record of the moves so far, with the winner if there is one.
        """
        return cls(game.rules, tuple(game.path), players, game.winner)

    def replay(self) -> tuple[Game, IllegalMove | None]:
        """Play the moves as far as they are legal.

        Returns:
            The game up to the first illegal move, and that move or else None.
        """
        game = Game(self.rules)
        for number, (x, y) in enumerate(self.path):
            action = y * self.rules.n + x
            reason = self.off_board(number) or why_illegal(game, action)
            if reason:
                return game, IllegalMove(number, (x, y), reason)
            game.push(action)
        return game, None

    def off_board(self, number: int) -> str | None:
        """Check that the board has a move's point.

        Args:
            number: The move's place in `path`.

        Returns:
            A message if the point is off the board, and otherwise None.
        """
        point = self.path[number]
        n = self.rules.n
        if min(point) >= 0 and max(point) < n:
            return None
        spelling = self.spellings[number] if self.spellings else str(point)
        return f"{spelling} is off the {n}×{n} board"

    def game(self) -> Game:
        """Play all the moves.

        Returns:
            The game after the last one.

        Raises:
            IllegalMoveError: If a move is illegal or off the board.
        """
        game, illegal = self.replay()
        if illegal:
            raise IllegalMoveError(str(illegal))
        return game

    def to_json(self) -> str:
        """Write the record in the format `nocross-game`.

        Returns:
            One line of JSON.
        """
        data = {**FORMAT.header, "rules": asdict(self.rules)}
        data["path"] = self.path
        if self.players:
            data["players"] = self.players
        if self.winner is not None:
            data["result"] = {"winner": self.winner}
        if self.forfeit:
            data["forfeit"] = self.forfeit
        return json.dumps(data)

    @classmethod
    def from_json(cls, data: Any, rules: Rules) -> Self:
        """Read a record in the format `nocross-game`.

        Args:
            data: The decoded JSON, as `json.loads` gives it.
            rules: The rules to use if the record has none.

        Returns:
            The record. Its moves are not checked against the rules.

        Raises:
            NocrossError: If the data is no game record, has a malformed or misplaced field, or
                comes from a newer nocross.
        """
        _require_readable_format(data)
        if misplaced := _misplaced(data):
            raise NocrossError(f'"{misplaced[0]}" is misplaced: write "rules": {{"n": 14, ...}}')
        forfeit = data.get("forfeit")
        return cls(
            rules=_rules(data["rules"]) if "rules" in data else rules,
            path=_path(data["path"]),
            players=_players(data.get("players")),
            winner=_winner(data.get("result")),
            forfeit=forfeit if isinstance(forfeit, str) else None,
        )


def _require_readable_format(data: Any) -> None:
    """Refuse anything but a game record of a known version. It may leave out both of those keys."""
    name = FORMAT.name
    if not isinstance(data, dict) or data.get("format", name) != name or "path" not in data:
        raise NocrossError(f'not a game record: it needs "format": "{name}" and a "path"')
    version = _as_number(data.get("version", FORMAT.version))
    if not isinstance(version, int) or version < 1:
        raise _wrong("version", "a whole number from 1", data["version"])
    FORMAT.require_readable(name, version, f"record version {version}")


def _misplaced(data: dict[str, Any]) -> list[str]:
    """Return the keys that would be ignored although they seem to give rules."""
    keys = [key for key in data if key != "rules"]
    looks_like_rule = _RULE_KEY
    if "rules" not in data:  # then they may well be elsewhere, even one level down
        looks_like_rule = f"{_RULE_KEY}|{_BOARD_KEY}"
        for value in data.values():
            if isinstance(value, dict):
                keys.extend(value)
    return [key for key in keys if re.fullmatch(looks_like_rule, key.lower())]


def _as_number(value: Any) -> Any:
    """Read 12.0 and "12" as 12, and "0.5" as 0.5. The caller refuses what is still no number."""
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,9}(\.\d+)?", value):
        value = float(value)
    if isinstance(value, bool):
        return str(value).lower()  # as text, since a bool would pass for an int
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _wrong(name: str, expected: str, value: Any) -> NocrossError:
    return NocrossError(f"{name} must be {expected}, not {reprlib.repr(value)}")


def _rules(data: Any) -> Rules:
    if not isinstance(data, dict):
        raise _wrong("rules", 'an object such as {"n": 14}', data)
    names = [rule.name for rule in fields(Rules)]
    for name in data:
        if name not in names:
            raise _wrong("a rule", f"one of {', '.join(names)}", name)
    return Rules(**{name: _as_number(value) for name, value in data.items()})


@lru_cache(1024)
def _shared(point: Point) -> Point:
    """Return one tuple for all uses of a point, so that a long file's games take little memory."""
    return point


def _path(data: Any) -> tuple[Point, ...]:
    if not isinstance(data, list):
        raise _wrong("path", "a list of [x, y] pairs", data)
    points = []
    for number, item in enumerate(data):
        pair = [_as_number(value) for value in item] if isinstance(item, list) else None
        match pair:
            case [int(x), int(y)]:
                points.append(_shared((x, y)))
            case _:
                raise _wrong(f"path[{number}]", "a pair [x, y] of whole numbers", item)
    return tuple(points)


def _players(data: Any) -> tuple[str, str] | None:
    match data:
        case None:
            return None
        case [str(first), str(second)]:
            return first, second
    raise _wrong("players", "a list of two names", data)


def _winner(data: Any) -> int | None:
    """Read a result, which is `{"winner": 0}` or just the number."""
    is_wrapped = isinstance(data, dict) and "winner" in data
    winner = _as_number(data["winner"] if is_wrapped else data)
    if winner not in (None, 0, 1):
        raise _wrong("result", '{"winner": 0} or {"winner": 1}', data)
    return None if winner is None else int(winner)
