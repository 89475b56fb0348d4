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

_COMMENT_LINE = re.compile(r"^ *+(?://|#)[^{\[\n]*+$", re.MULTILINE)
_JSON_START = re.compile(r"""^[ \t\[]*+\{\s*+(?:["'“}]|\w++\s*+:|\Z)""", re.MULTILINE)
_BETWEEN_RECORDS = re.compile(r"[\s,]*+")


class _CutOffError(NocrossError):
    """The file ends in the middle of its last line's record."""


def read_records(path: PathLike, rules: Rules | None = None) -> Iterator[Record]:
    """Yield the file's games, at least one, as they were written: legal or not.

    `rules` serve where a game has none of its own. A file with a record on each line may be of
    any length. If its last line was cut off, a warning names it and the games before it stand.
    """
    path, usual, count = Path(path), rules or Rules(), 0
    if os.path.isfile(path) and path.stat().st_size > MAX_CHARACTERS:  # noqa: PTH113 (never raises)
        records = _json_records(read_lines(path, MAX_CHARACTERS), usual)
        advice = "; a file of over 1 MiB needs a whole record on each line"
    else:
        records, advice = _records(read_text(path, MAX_CHARACTERS), usual), ""
    try:
        for record in records:
            count += 1
            yield record
    except NocrossError as error:
        if not (count and isinstance(error, _CutOffError)):
            raise NocrossError(f"{path}: {error}{'' if count else advice}") from None
        line = str(error).partition(",")[0]
        logging.getLogger(__name__).warning("%s: %s is cut off, and was left out", path, line)
    if not count:
        raise NocrossError(f"{path}: it is empty: there are no moves in it")


def write_records(path: PathLike, records: Iterable[Record]) -> None:
    """Write a game a line, which for one game is plain JSON: the whole file, or nothing."""
    with atomic_path(Path(path)) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(record.to_json() + "\n" for record in records)


def _records(text: str, usual: Rules) -> Iterator[Record]:
    if _JSON_START.search(text):
        yield from _json_records([text], usual)
    elif (record := typed_record(text, usual)).path:
        yield record


def _json_records(pieces: Iterable[str], usual: Rules) -> Iterator[Record]:
    """The pieces are a file's lines, or the whole of it."""
    for first_line, text in enumerate(pieces, 1):
        if comments := _COMMENT_LINE.findall(text):
            usual = take_rules("\n".join(comments).lower(), usual)[1]
        text = _COMMENT_LINE.sub("", CODE_FENCE.sub("", text))
        for line, value in _json_values(text, first_line):
            for data in value if isinstance(value, list) else [value]:
                try:
                    yield Record.from_json(data, usual)
                except NocrossError as error:
                    raise NocrossError(f"line {line}: {error}") from None


def _json_values(text: str, line: int) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, and the line on which it starts."""
    start = end = 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            is_last = text[start] == "{" and "\n" not in text[start:]
            kind = _CutOffError if is_last else NocrossError
            line += text.count("\n", start, min(error.pos, len(text.rstrip())))
            cause = error.msg
            if text[: error.pos + 1].rstrip("]}").rstrip().endswith(","):
                cause = "a comma with nothing after it"
            raise kind(f"line {line}, column {error.colno}: bad JSON: {cause}") from None
        except RecursionError:
            raise NocrossError(f"line {line}: its brackets are nested too deeply") from None
        except ValueError as error:
            raise NocrossError(f"line {line}: bad JSON: {str(error).partition(';')[0]}") from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if data.setdefault(key, value) is not value and data[key] != value:
            raise ValueError(f"the key {key[:40]!r} has two values")
    return data


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
