"""Game files: a JSON record, a record a line, or typed text."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nocross.game.record import Record
from nocross.game.records.notes import take_rules
from nocross.game.records.typed_text import MAX_CHARACTERS, typed_record
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.files import CODE_FENCE, PathLike, atomic_path, read_lines, read_text

COLLECTION_SUFFIX = ".jsonl"

_logger = logging.getLogger(__name__)

# A line that begins with `//` or `#`, unless it holds a bracket, and so perhaps a record.
_COMMENT_LINE = re.compile(r"^ *+(?://|#)[^{\[\n]*+$", re.MULTILINE)
# A line that opens an object, even with a key that is quoted wrongly or not at all.
_JSON_START = re.compile(r"""^[ \t\[]*+\{\s*+(?:["'“}]|\w++\s*+:|\Z)""", re.MULTILINE)
_BETWEEN_RECORDS = re.compile(r"[\s,]*+")


class _CutOffError(NocrossError):
    """The file ends in the middle of the record on its last line."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def read_records(path: PathLike, rules: Rules | None = None) -> Iterator[Record]:
    """Read a file's games as they were written, legal or not.

    A file with a record on each line may be of any length, and is read as you go. If its last line
    was cut off, a warning is logged and the games before it stand.

    Args:
        path: A file of JSON, of JSON Lines or of typed moves.
        rules: The rules of a game that states none. By default, those of `Rules()`.

    Yields:
        Each game's record. There is at least one.

    Raises:
        NocrossError: If the file cannot be read, holds no game, or holds anything that is malformed
            or in doubt. It is raised when the iteration gets there.

    Examples:
        >>> from pathlib import Path
        >>> from nocross.game.records import read_records
        >>> _ = Path("game.txt").write_text("g7 h9")
        >>> [record.path for record in read_records("game.txt")]
        [((6, 6), (7, 8))]
    """
    path = Path(path)
    usual = rules or Rules()
    # Unlike Path.is_file, this never raises, so that `read_text` gets to name what is wrong.
    is_long = os.path.isfile(path) and path.stat().st_size > MAX_CHARACTERS  # noqa: PTH113
    if is_long:
        records = _json_records(read_lines(path, MAX_CHARACTERS), usual)
    else:
        records = _records(read_text(path, MAX_CHARACTERS), usual)
    has_game = False
    try:
        for record in records:
            has_game = True
            yield record
    except NocrossError as error:
        if has_game and isinstance(error, _CutOffError):
            _logger.warning("%s: line %d is cut off, and was left out", path, error.line)
            return
        message = f"{path}: {error}"
        if is_long and not has_game:
            message += "; a file of over 1 MiB needs a whole record on each line"
        raise NocrossError(message) from None
    if not has_game:
        raise NocrossError(f"{path}: it is empty: there are no moves in it")


def write_records(path: PathLike, records: Iterable[Record]) -> None:
    """Write a game on each line, which for one game is plain JSON.

    The file is replaced whole or not at all.

    Args:
        path: Where to write. Several games usually go in a `.jsonl` file.
        records: The games. `Record.of(game)` gives the record of a `Game`.

    Raises:
        NocrossError: If the file cannot be written.

    Examples:
        >>> import nocross
        >>> from nocross.game.record import Record
        >>> from nocross.game.records import write_records
        >>> write_records("game.json", [Record.of(nocross.Game.from_moves([90, 119]))])
        >>> nocross.load_game("game.json").moves
        [90, 119]
    """
    with atomic_path(Path(path)) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(record.to_json() + "\n" for record in records)


def _records(text: str, usual: Rules) -> Iterator[Record]:
    """Yield the games of a whole file, which is JSON or else one typed game."""
    if _JSON_START.search(text):
        yield from _json_records([text], usual)
        return
    record = typed_record(text, usual)
    if record.path:
        yield record


def _json_records(pieces: Iterable[str], usual: Rules) -> Iterator[Record]:
    """Yield the JSON records in `pieces`, which are a file's lines or else the whole of it.

    Rules that a comment states hold for the records that have none, from that piece on.
    """
    for first_line, text in enumerate(pieces, 1):
        if comments := _COMMENT_LINE.findall(text):
            _, usual = take_rules("\n".join(comments).lower(), usual)
        text = CODE_FENCE.sub("", text)
        text = _COMMENT_LINE.sub("", text)
        for line, value in _json_values(text, first_line):
            items = value if isinstance(value, list) else [value]
            for data in items:
                try:
                    yield Record.from_json(data, usual)
                except NocrossError as error:
                    raise NocrossError(f"line {line}: {error}") from None


def _json_values(text: str, first_line: int) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in the text, after the number of the line on which it starts."""
    line = first_line
    start = 0
    end = 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _syntax_error(error, text, start, line) from None
        except RecursionError:
            raise NocrossError(f"line {line}: its brackets are nested too deeply") from None
        except ValueError as error:  # a repeated key, or a number with too many digits
            cause, _, _advice_for_programmers = str(error).partition(";")
            raise NocrossError(f"line {line}: bad JSON: {cause}") from None
        yield line, value


def _syntax_error(error: json.JSONDecodeError, text: str, start: int, line: int) -> NocrossError:
    """Describe a fault in the value that begins at index `start` of the text, on this line."""
    fault_index = min(error.pos, len(text.rstrip()))
    fault_line = line + text.count("\n", start, fault_index)
    cause = error.msg
    before_closing_brackets = text[: error.pos + 1].rstrip("]}").rstrip()
    if before_closing_brackets.endswith(","):
        cause = "a comma with nothing after it"
    message = f"line {fault_line}, column {error.colno}: bad JSON: {cause}"
    is_record_on_last_line = text[start] == "{" and "\n" not in text[start:]
    if is_record_on_last_line:
        return _CutOffError(message, fault_line)
    return NocrossError(message)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and refuse a key with two values, of which `json` keeps the last."""
    data: dict[str, Any] = {}
    for key, value in pairs:
        first = data.setdefault(key, value)
        if first is not value and first != value:  # a NaN is itself, but does not equal itself
            raise ValueError(f"the key {key[:40]!r} has two values")
    return data


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
