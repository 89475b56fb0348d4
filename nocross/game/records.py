"""Reading and writing games: JSON, JSON Lines and typed text."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nocross.game.game import Game
from nocross.game.record import Record
from nocross.game.rules import Rules
from nocross.game.typed_text import MAX_CHARACTERS, MAX_DEPTH, TOO_DEEP, read_moves
from nocross.support.errors import NocrossError
from nocross.support.files import (
    CODE_FENCE,
    PathLike,
    atomic_path,
    read_text,
    require_new_file,
    unused_path,
)

COLLECTION_SUFFIX = ".jsonl"
MAX_COLLECTION_BYTES = 2**27

_COMMENT_LINE = re.compile(r"^ *+(?://|#)[^{\[\n]*+$", re.MULTILINE)
_JSON_START = re.compile(r"""^[ \t\[]*+\{\s*+(?:["'“}]|\w++\s*+:|\Z)""", re.MULTILINE)
_BETWEEN_RECORDS = re.compile(r"[\s,]*+")


def parse_moves(text: str, rules: Rules | None = None) -> Game:
    """The game after typed moves such as `g7 h9`, `(6,6) (7,8)` or `[90, 119]`."""
    return _typed_record(text, rules or Rules()).game()


def load_game(path: PathLike, rules: Rules | None = None) -> Game:
    """The only game in a file. `rules` are for typed text; a record's own must equal them."""
    records = read_records(path, rules)
    record = next(records)
    if next(records, None):
        raise NocrossError(f"{path} holds more than one game: copy one line to a file of its own")
    if rules not in (None, record.rules):
        raise NocrossError(f"{path} was played with {record.rules}, not with {rules}")
    try:
        return record.game()
    except NocrossError as error:
        raise type(error)(f"{path}: {error}") from None


def read_records(path: PathLike, rules: Rules | None = None) -> Iterator[Record]:
    """The file's games, at least one. `rules` serve where a record has none of its own."""
    path = Path(path)
    is_collection = path.suffix.lower() == COLLECTION_SUFFIX
    text = read_text(path, MAX_COLLECTION_BYTES if is_collection else MAX_CHARACTERS)
    try:
        yield from _records(text, rules or Rules())
    except NocrossError as error:
        raise NocrossError(f"{path}: {error}") from None


def write_records(path: PathLike, records: Iterable[Record]) -> None:
    """A game a line, which for one game is plain JSON."""
    with atomic_path(Path(path)) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(record.to_json() + "\n" for record in records)


def save_record(record: Record, path: PathLike | None = None) -> Path:
    """Write the record to a new file, and return its path."""
    path = Path(path or unused_path("game", ".json"))
    require_new_file(path)
    write_records(path, [record])
    return path


def _typed_record(text: str, rules: Rules) -> Record:
    moves = read_moves(CODE_FENCE.sub("", text), rules)
    spellings = tuple(move.spelling for move in moves)
    return Record(rules, tuple(move.point for move in moves), spellings=spellings)


def _records(text: str, rules: Rules) -> Iterator[Record]:
    if not _JSON_START.search(text, endpos=MAX_CHARACTERS):
        record = _typed_record(text, rules)
        if not record.path:
            raise NocrossError("it is empty: there are no moves in it")
        yield record
        return
    # A long file is taken a line at a time, so that no single value can be huge.
    pieces = enumerate(text.split("\n"), 1) if len(text) > MAX_CHARACTERS else [(1, text)]
    count = 0
    for first_line, piece in pieces:
        if len(piece) > MAX_CHARACTERS:
            raise NocrossError(
                f"line {first_line} is longer than the limit of {MAX_CHARACTERS:,} characters"
            )
        for line, value in _json_values(piece, first_line):
            for data in value if isinstance(value, list) else [value]:
                try:
                    record = Record.from_json(data, rules)
                except NocrossError as error:
                    raise NocrossError(f"line {line}: {error}" if count else str(error)) from None
                count += 1
                yield record
    if not count:
        raise NocrossError("it is empty: there are no games in it")


def _json_values(text: str, line: int) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, and the line on which it starts."""
    text = _COMMENT_LINE.sub("", CODE_FENCE.sub("", text))
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    start = end = 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            cause = error.msg
            if text[: error.pos + 1].rstrip("]}").rstrip().endswith(","):
                cause = "a comma with nothing after it"
            raise NocrossError(f"line {line}, column {error.colno}: bad JSON: {cause}") from None
        except RecursionError:
            raise NocrossError(f"line {line}: {TOO_DEEP}") from None
        except ValueError as error:
            raise NocrossError(f"line {line}: bad JSON: {str(error).partition(';')[0]}") from None
        if _is_deeper(value, MAX_DEPTH):
            raise NocrossError(f"line {line}: {TOO_DEEP}")
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data and data[key] != value:
            raise ValueError(f"the key {key[:40]!r} has two values")
        data[key] = value
    return data


def _is_deeper(value: Any, limit: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    children = value.values() if isinstance(value, dict) else value
    return limit == 0 or any(_is_deeper(child, limit - 1) for child in children)
