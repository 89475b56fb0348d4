"""`Record`: a game as it was written down, legal or not, and its JSON form."""

import json
import re
import reprlib
from dataclasses import asdict, dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, Self

from nocross.game.game import Game, IllegalMoveError, why_illegal
from nocross.game.notation import Point
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.formats import Format

FORMAT = Format("nocross-game", 1)

_RULE_KEY = "n|m|alpha|e_?max|rules?"
_BOARD_KEY = "(board|grid)?[ _]?size|board|grid|width"


@dataclass(frozen=True)
class IllegalMove:
    number: int  # the start point is move 0
    point: Point
    reason: str

    def __str__(self) -> str:
        return f"move {self.number} (the start point is move 0): {self.reason}"


@dataclass(frozen=True)
class Record:
    """A game as a file holds it: its rules, its points, and who played and won."""

    rules: Rules
    path: tuple[Point, ...]
    players: tuple[str, str] | None = None
    winner: int | None = None  # as the record states it
    spellings: tuple[str, ...] = field(default=(), compare=False)  # of typed moves, for messages
    forfeit: str | None = None  # why the player to move lost a game that was not played out

    @classmethod
    def of(cls, game: Game, players: tuple[str, str] | None = None) -> Self:
        """The record of a game so far, with the names of player 0 and player 1."""
        return cls(game.rules, tuple(game.path), players, game.winner)

    def replay(self) -> tuple[Game, IllegalMove | None]:
        """The game as far as it is legal, and the move that stopped it."""
        game, n = Game(self.rules), self.rules.n
        for number, (x, y) in enumerate(self.path):
            if reason := self.off_board(number) or why_illegal(game, y * n + x):
                return game, IllegalMove(number, (x, y), reason)
            game.push(y * n + x)
        return game, None

    def off_board(self, number: int) -> str | None:
        """The complaint, if the board does not have this move's point."""
        point, n = self.path[number], self.rules.n
        if min(point) >= 0 and max(point) < n:
            return None
        return f"{self.spellings[number] if self.spellings else point} is off the {n}×{n} board"

    def game(self) -> Game:
        """The game after all the moves. An illegal one raises `IllegalMoveError`."""
        game, illegal = self.replay()
        if illegal:
            raise IllegalMoveError(str(illegal))
        return game

    def to_json(self) -> str:
        """One line."""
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
        """From decoded JSON. `rules` serve where the record has none."""
        name = FORMAT.name
        if not isinstance(data, dict) or data.get("format", name) != name or "path" not in data:
            raise NocrossError(f'not a game record: it needs "format": "{name}" and a "path"')
        version = _whole(data.get("version", FORMAT.version))
        if not isinstance(version, int) or version < 1:
            raise _wrong("version", "a whole number from 1", data["version"])
        FORMAT.require_readable(name, version, f"record version {version}")
        for name in _misplaced(data):
            raise NocrossError(f'"{name}" is misplaced: write "rules": {{"n": 14, ...}}')
        return cls(
            _rules(data["rules"]) if "rules" in data else rules,
            _path(data["path"]),
            _players(data.get("players")),
            _winner(data.get("result")),
            forfeit=reason if isinstance(reason := data.get("forfeit"), str) else None,
        )


def _misplaced(data: dict[str, Any]) -> list[str]:
    """The keys that would be ignored although they seem to give rules."""
    keys = [key for key in data if key != "rules"]
    if "rules" not in data:
        keys += [key for value in data.values() if isinstance(value, dict) for key in value]
    looks_like_rule = _RULE_KEY if "rules" in data else f"{_RULE_KEY}|{_BOARD_KEY}"
    return [key for key in keys if re.fullmatch(looks_like_rule, key.lower())]


def _whole(value: Any) -> Any:
    """12.0 and "12" as 12, and no bool as an int."""
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,9}(\.\d+)?", value):
        value = float(value)
    if isinstance(value, bool):
        return str(value).lower()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _wrong(name: str, expected: str, value: Any) -> NocrossError:
    return NocrossError(f"{name} must be {expected}, not {reprlib.repr(value)}")


def _rules(data: Any) -> Rules:
    if not isinstance(data, dict):
        raise _wrong("rules", 'an object such as {"n": 14}', data)
    names = [rule.name for rule in fields(Rules)]
    for name in data.keys() - names:
        raise _wrong("a rule", f"one of {', '.join(names)}", name)
    return replace(Rules(), **{name: _whole(value) for name, value in data.items()})


@lru_cache(1024)
def _shared(point: Point) -> Point:
    """One tuple for all uses of a point, which keeps a long file's games small in memory."""
    return point


def _path(data: Any) -> tuple[Point, ...]:
    if not isinstance(data, list):
        raise _wrong("path", "a list of [x, y] pairs", data)
    points = []
    for number, item in enumerate(data):
        match [_whole(value) for value in item] if isinstance(item, list) else None:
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
    winner = _whole(data.get("winner", data) if isinstance(data, dict) else data)
    if winner not in (None, 0, 1):
        raise _wrong("result", '{"winner": 0} or {"winner": 1}', data)
    return None if winner is None else int(winner)
