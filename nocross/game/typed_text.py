"""Reading moves as people type them: point names, (x, y) pairs, a table or a list of actions.

Text is skipped only where nothing in it could be a move. Whatever is in doubt is refused.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import accumulate
from typing import NamedTuple

from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

MAX_CHARACTERS = 2**20
MAX_LINES = 10_000
MAX_DEPTH = 16
TOO_DEEP = f"brackets are nested deeper than the limit of {MAX_DEPTH}"

Point = tuple[int, int]
Line = tuple[int, str]  # its number, from 1, and its text


class Move(NamedTuple):
    point: Point  # not yet known to be on the board
    spelling: str


# Narrower than NFKC, which would turn `a1²` into a12.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN |= str.maketrans("、【】−\u3000\xa0", ",[]-  ")
_PLAIN |= dict.fromkeys(range(0x2460, 0x2474), ord(" "))  # circled move numbers

_MINUS = r"(?<![\w)\]-])-"  # not a dash that joins two moves
_NUMBER = rf"(?:{_MINUS})?\d{{1,9}}(?:\.\d{{1,20}})?(?:e[-+]?\d\d?)?"
_NAME = r"[a-z]\d{1,9}"
_PAIR = rf"[(\[]\s*+{_NUMBER}(?:\s*+[,;]\s*+|\s++){_NUMBER}\s*+,?\s*+[)\]]"
_BARE_PAIR = (
    rf"{_NUMBER},{_NUMBER}(?!\.?\w|,-?\d)"
    rf"|{_NUMBER}[ \t]*+,[ \t]*+{_NUMBER}(?!\.?\w|[ \t]*+,[ \t]*+-?\d)"
    rf"|(?:^|(?<=[.:)]))[ \t]*+{_NUMBER}[ \t;]++{_NUMBER}[ \t;,]*+$"
)
_TOKEN = re.compile(
    rf"(?P<pair>{_PAIR}|{_BARE_PAIR})"
    rf"|(?P<names>(?:{_NAME})++)(?![^\W_])"
    r"|(?P<count>\d{1,9})[.):](?!\d)"
    r"|(?P<number>\d{1,9})(?!\.?\w)"
    r"|(?:to|then)\b"
    r"|(?P<word>[^\W_]\w*+(?:\.\d++)?)",  # everything else separates
    re.IGNORECASE | re.MULTILINE,
)
_ACTIONS = re.compile(rf"\s*+\[\s*+(?:{_NUMBER}(?:[\s,;]++|(?=\])))*+\]\s*+")
_COMMENT = re.compile(r"(?:#(?= |$)|//).*")  # not `#3`, nor a spreadsheet's `#N/A`
_COMMENTED_HEADER = re.compile(r"^# *+(?=[xy]\W++[xy] *+$)", re.IGNORECASE | re.MULTILINE)
_LABEL = re.compile(r"([^:=]*+)[:=]")
_PROSE = re.compile(r"[^\W\d_]{3}|\b[^\W\d_]{2}\b|[\u3040-\u9fff\uac00-\ud7a3]|\b[nm] ?[=:]")
_DATE_OR_TIME = re.compile(r"\b\d{1,4}(?:[-/.:]\d{1,4}){2}|\b\d\d?:\d\d")
_STATED_RULE = re.compile(rf"\b(n|m|alpha|emax) ?[=:] ?({_NUMBER})", re.IGNORECASE)
_DELIMITERS = ("\t", ";", ",", "|", " ")
_CELL_START, _CELL_END = r"(?<![^\n\t;,|])", r"(?![^\n\t;,|])"
_DITTO_MARKS = rf'" *+{_CELL_END}[^"\n]*+\n(?:[^"]|"")*+{_CELL_START}"'  # lone, on two rows
_QUOTED_CELL = re.compile(rf'{_CELL_START}(?!{_DITTO_MARKS})"(?:[^"]|"")*+"{_CELL_END}')
_ROW = re.compile(rf"^(?:{_QUOTED_CELL.pattern}|.)*+", re.MULTILINE)
_INERT_IN_CELL = re.compile(r'\s|(?<!^")(?:#(?=\s)|//)')  # no line's end and no comment's start


def read_moves(text: str, rules: Rules) -> list[Move]:
    """The moves that the text lists. Whether they are legal is not checked."""
    if len(text) > MAX_CHARACTERS:
        raise NocrossError(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    if len(text.splitlines()) > MAX_LINES:
        raise NocrossError(f"the text is longer than the limit of {MAX_LINES:,} lines")
    text = re.sub(r"np\.u?int\d+\((-?\d+)\)", r"\1", text.translate(_PLAIN))
    text = _COMMENTED_HEADER.sub("", text)  # as numpy.savetxt writes it
    depths = accumulate(1 if mark in "([{" else -1 for mark in re.findall(r"[][(){}]", text))
    if any(depth > MAX_DEPTH for depth in depths):
        raise NocrossError(TOO_DEEP)
    lines = list(enumerate(text.splitlines(), 1))
    rows = _rows(lines)
    if rows == lines or not any(_table_delimiter(row) for _, row in rows):
        return _moves_in(lines, rules)
    return _quoted_table_moves(lines, rows, rules)


def off_board(move: Move, n: int) -> str | None:
    """The complaint, if the board does not have the move's point."""
    on_board = all(0 <= coordinate < n for coordinate in move.point)
    return None if on_board else f"{move.spelling} is off the {n}×{n} board"


def _moves_in(lines: list[Line], rules: Rules) -> list[Move]:
    lines = [_without_comment(line, rules) for line in lines]
    lines = [line for line in lines if re.search(r"[\w\[\]()]", line[1])]
    for index, (number, line) in enumerate(lines):
        if delimiter := _table_delimiter(line):
            return list(_table_moves(lines[index:], delimiter))
        if not _is_title((number, line), rules):
            return _listed_moves([_without_label(line, rules) for line in lines[index:]], rules.n)
    if lines:
        raise NocrossError(f"line {lines[0][0]}: {_unreadable(lines[0][1].strip())}")
    return []


def _rows(lines: list[Line]) -> list[Line]:
    """A table's row goes on past a line break in a quoted cell."""
    rows, number = [], 1
    for row in _ROW.findall("\n".join(line for _, line in lines)):
        rows.append((number, _QUOTED_CELL.sub(lambda cell: _INERT_IN_CELL.sub(" ", cell[0]), row)))
        number += row.count("\n") + 1
    return rows


def _quoted_table_moves(lines: list[Line], rows: list[Line], rules: Rules) -> list[Move]:
    """Quotation marks may enclose a cell or be mere text. Where both read, they have to agree."""
    try:
        by_line = _moves_in(lines, rules)
    except NocrossError:
        return _moves_in(rows, rules)
    try:
        by_row = _moves_in(rows, rules)
    except NocrossError:
        return by_line
    if by_row != by_line:
        number = next(line[0] for line, row in zip(lines, rows, strict=False) if line != row)
        raise NocrossError(
            f"line {number}: a move from here on could be part of a quoted cell, or a row of its "
            "own; remove the quotation marks, or the cell"
        )
    return by_row


def _possible_move(text: str, n: int) -> str | None:
    """The first thing in a piece of prose that could be a move on this board."""
    text = _DATE_OR_TIME.sub(" ", text)
    candidates = rf"(?<![a-z\d])(?:{_NAME})++(?![a-z\d])|(?<!\d)\d\d?(?:\s*+[,;]\s*+|\s++)\d\d?\b"
    for found in re.findall(candidates, text, re.IGNORECASE):
        point = _named(found)[0].point if found[0].isalpha() else re.findall(r"\d+", found)
        if all(0 <= int(coordinate) < n for coordinate in point):
            return str(found)
    return None


def _skip(line: Line, kind: str, rules: Rules) -> None:
    """Refuse to pass over text that may have been meant to count."""
    number, text = line
    if move := _possible_move(text, rules.n):
        raise NocrossError(
            f"line {number}: {move!r} could be a move or part of a {kind}; "
            "remove it, or the text around it"
        )
    values = {name.lower(): value for name, value in asdict(rules).items()}
    for name, value in _STATED_RULE.findall(text):
        if float(value) != values[name.lower()]:
            raise NocrossError(
                f"line {number} says {name}={value}, but the moves are being read with {rules}; "
                f"pass --{name.lower()} {value}"
            )


def _without_comment(line: Line, rules: Rules) -> Line:
    number, text = line
    comment = _COMMENT.search(text)
    if comment is None:
        return line
    _skip((number, comment[0]), "comment", rules)
    return number, text[: comment.start()]


def _without_label(line: Line, rules: Rules) -> Line:
    """What follows `Moves:`, `Player 1:` or `path =`."""
    label = _LABEL.match(line[1])
    if label and _PROSE.search(label[1]) and not _possible_move(label[1], rules.n):
        _skip((line[0], label[1]), "label", rules)
        return line[0], line[1][label.end() :]
    return line


def _is_title(line: Line, rules: Rules) -> bool:
    rest = _without_label(line, rules)[1]
    if not _PROSE.search(line[1]) and not _DATE_OR_TIME.fullmatch(line[1].strip()):
        return False
    reads_as_moves = not any(token["word"] for token in _TOKEN.finditer(rest))
    if reads_as_moves and re.search(r"[(\[]|[a-z]\d|\d, ?\d", rest, re.IGNORECASE):
        return False
    _skip(line, "title", rules)
    return True


def _cells(line: str, delimiter: str) -> list[str]:
    cells = line.split() if delimiter == " " else next(csv.reader([line], delimiter=delimiter))
    return [cell.strip(" \t\"'()[]").lower() for cell in cells]


def _table_delimiter(line: str) -> str | None:
    """The separator of a header with an x and a y column."""
    if len(line) > 1000 or "x" not in line.lower():
        return None
    return next((mark for mark in _DELIMITERS if {"x", "y"} <= set(_cells(line, mark))), None)


def _table_moves(lines: list[Line], delimiter: str) -> Iterator[Move]:
    header = _cells(lines[0][1], delimiter)
    if header.count("x") + header.count("y") > 2:
        raise NocrossError(f"line {lines[0][0]}: the table has more than one x or y column")
    for number, line in lines[1:]:
        cells = _cells(line, delimiter) if len(line) < csv.field_size_limit() else []
        cells += [""] * (len(header) - len(cells))
        if any(cells[len(header) :]):
            raise NocrossError(f"line {number}: the row has more cells than the table's header")
        x, y = (_whole(cells[header.index(name)], f"line {number}, column {name}") for name in "xy")
        yield Move((x, y), f"({x}, {y})")


def _whole(text: str, place: str) -> int:
    if not re.fullmatch(_NUMBER, text, re.IGNORECASE) or not float(text).is_integer():
        raise NocrossError(f"{place}: expected a whole number, not {text[:40]!r}")
    return int(float(text))


def _named(names: str) -> list[Move]:
    return [
        Move((ord(name[0]) - ord("a"), int(name[1:]) - 1), name)
        for name in re.findall(_NAME, names.lower())
    ]


def _listed_moves(lines: list[Line], n: int) -> list[Move]:
    text = "\n".join(line for _, line in lines).lower()
    if _ACTIONS.fullmatch(text):
        actions = [
            _whole(action, f"line {number}")
            for number, line in lines
            for action in re.findall(_NUMBER, line.lower())
        ]
        return [Move((action % n, action // n), f"action {action}") for action in actions]
    moves: list[Move] = []
    counts: list[_Count] = []
    row = scanned = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup is None:
            continue
        row, scanned = row + text.count("\n", scanned, token.start()), token.start()
        place = f"line {lines[row][0]}"
        if token["word"]:
            raise NocrossError(f"{place}: {_unreadable(token['word'])}")
        if token["names"]:
            moves += _named(token["names"])
        elif token["pair"]:
            x, y = (_whole(part, place) for part in re.findall(_NUMBER, token["pair"]))
            moves.append(Move((x, y), f"({x}, {y})"))
        else:
            count = _Count(int(token[token.lastgroup]), len(moves), bool(token["count"]), place)
            _require_in_sequence(count, counts[-1] if counts else None)
            counts.append(count)
    if counts and counts[-1].moves_before == len(moves):
        raise _stray(counts[-1], "no move follows it")
    return moves


class _Count(NamedTuple):
    """A number that is not part of a pair, and so has to be a move number."""

    value: int
    moves_before: int
    marked: bool  # by a full stop, a bracket or a colon
    place: str


def _require_in_sequence(count: _Count, previous: _Count | None) -> None:
    if previous is None:
        if count.value > count.moves_before + 1 or (count.moves_before and not count.marked):
            raise _stray(count, "move numbers start at 0 or 1")
    elif count.moves_before == previous.moves_before:
        raise _stray(previous, "no move follows it")
    elif count.value - previous.value not in (1, count.moves_before - previous.moves_before):
        raise _stray(count, f"it does not follow on from {previous.value}")


def _stray(count: _Count, cause: str) -> NocrossError:
    if count.marked:
        return NocrossError(f"{count.place}: move number {count.value} is out of place: {cause}")
    return NocrossError(
        f"{count.place}: {count.value} could be an action, a coordinate or a move number; "
        "write names as g7 h9, pairs as (6,6) (7,8), or actions as [90, 119]"
    )


def _unreadable(word: str) -> str:
    return f"cannot read {word[:40]!r} as a move: write a name such as g7, or a pair such as (6,6)"
