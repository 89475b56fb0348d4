"""A game as a table: a header with `x` and `y` or with `point`, then a row for each move."""

import csv
import re
from itertools import pairwise
from typing import NamedTuple

from nocross.game.notation import Point, named_pair
from nocross.game.records.notes import (
    NAME,
    QUOTED_CHARACTERS,
    RULE_NAMES,
    Line,
    doubt,
    take_rules,
    whole,
)
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

_DELIMITERS = "\t;,| "  # in the order in which they are tried
_HEADER_LIMIT = 1000  # a header has fewer characters than this

# The names of columns.
_MOVE_NUMBER = re.compile(r"(?:move|ply|step)(?:\W?_?(?:no\.?|number|#))?")
_ROW_NUMBER = re.compile(r"|#|no\.?|number|index|order|seq")  # or no name at all
_RULE_COLUMNS = (*RULE_NAMES, "board", "size")
_CONSTANT_COLUMNS = ("game", "game_id", "episode", "m", "alpha", "emax", "board", "size")
_NAME_COLUMNS = ("move", "point", "name")


class _Row(NamedTuple):
    line: int  # the number of its first line
    cells: list[str]


def table_delimiter(line: Line) -> str | None:
    """Return what separates the cells if this line is a table's header, and otherwise None."""
    if len(line.text) >= _HEADER_LIMIT or not re.search("x|point", line.text):
        return None
    for delimiter in _DELIMITERS:
        names = set(_rows([line], delimiter)[0].cells)
        # Between spaces, or alone, `point` is more likely a word of a title.
        has_point_column = "point" in names and len(names) > 1 and delimiter != " "
        if {"x", "y"} <= names or has_point_column:
            return delimiter
    return None


def read_table(lines: list[Line], delimiter: str, rules: Rules) -> tuple[list[Point], Rules]:
    """Return a table's points, and the `rules` with any changes that its columns state.

    No other column may contradict the points or their order.
    """
    header, *rows = _rows(lines, delimiter)
    names = header.cells
    point_columns = _point_columns(header)
    _pad_rows(rows, len(names))
    _sort_by_move_number(rows, names)
    point_indices = [names.index(name) for name in point_columns]
    points = [_point(row, point_indices) for row in rows]
    for index, name in enumerate(names):
        column = [row.cells[index] for row in rows]
        values = set(column) - {""}
        if name in _RULE_COLUMNS and len(values) == 1:
            rules = _with_rule(rules, name, values.pop(), header.line)
        elif name not in point_columns and not _agrees(name, column, points):
            could = "mean other moves or another order; mend or remove that column"
            raise doubt(header.line, name, could)
    return points, rules


def _point_columns(header: _Row) -> list[str]:
    """Return the names of the columns that hold the points, and refuse any that stands twice."""
    names = ["x", "y"] if {"x", "y"} <= set(header.cells) else ["point"]
    found = sum(header.cells.count(name) for name in names)
    if found > len(names):
        repeated = " or ".join(names)
        raise NocrossError(f"line {header.line}: the table has more than one {repeated} column")
    return names


def _pad_rows(rows: list[_Row], width: int) -> None:
    """Fill short rows up with empty cells, and refuse a row with text beyond the last column."""
    for row in rows:
        if any(row.cells[width:]):
            raise NocrossError(f"line {row.line}: the row has more cells than the table's header")
        row.cells.extend([""] * (width - len(row.cells)))


def _sort_by_move_number(rows: list[_Row], names: list[str]) -> None:
    """Put the rows in order, if a column numbers the moves."""
    for index, name in enumerate(names):
        if _MOVE_NUMBER.fullmatch(name) and _integers([row.cells[index] for row in rows]):
            rows.sort(key=lambda row: whole(row.cells[index], row.line))


def _point(row: _Row, indices: list[int]) -> Point:
    """Read a point from a row's two cells `x` and `y`, or from one that holds `g7` or `6,6`."""
    cells = [row.cells[index] for index in indices]
    if len(cells) == 2:
        x, y = cells
    elif re.fullmatch(NAME, cells[0]):
        return named_pair(cells[0])
    else:
        x, _, y = cells[0].partition(",")
    return whole(x.strip(), row.line), whole(y.strip(), row.line)


def _with_rule(rules: Rules, column: str, value: str, line: int) -> Rules:
    """Apply a column that has one value throughout, such as `alpha` of 0.5 or `board` of 5x5."""
    name = column if column in RULE_NAMES else "n"
    is_board_size = re.search("[x×]", value)
    statement = value if is_board_size else f"{name}={value}"
    unread, rules = take_rules(statement, rules)
    if unread.strip():
        raise doubt(line, column, f"be a rule, but {value[:QUOTED_CHARACTERS]!r} is not a number")
    return rules


def _rows(lines: list[Line], delimiter: str) -> list[_Row]:
    """Split the lines into cells, and leave out the rows that are blank."""
    texts = (line.text.strip(" ") + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows = []
    lines_read = 0  # a quoted cell may take several
    try:
        for cells in reader:
            number = lines[lines_read].number
            lines_read = reader.line_num
            # A stray quotation mark, such as a ditto mark, takes the next rows into its cell.
            if any("\n" in cell and re.search(r"\d\D+\d", cell) for cell in cells):
                raise doubt(number, '"', "open a cell that hides rows; remove the quotation marks")
            if re.search(r"\w", "".join(cells)):
                rows.append(_Row(number, [cell.strip(" \t\n\"'()[]") for cell in cells]))
    except csv.Error as error:
        raise NocrossError(f"line {lines[lines_read].number}: {error}") from None
    return rows


def _integers(column: list[str]) -> list[int]:
    """Return the cells as integers, or an empty list unless every cell is one."""
    is_whole = all(re.fullmatch(r"\d{1,9}(?:\.0*)?", cell) for cell in column)
    return [int(float(cell)) for cell in column] if is_whole else []


def _agrees(name: str, column: list[str], points: list[Point]) -> bool:
    """Tell whether a column fits the view that the rows are one game's moves, in order."""
    if name in _CONSTANT_COLUMNS:
        return len(set(column) - {""}) <= 1
    if name in _NAME_COLUMNS and all(re.fullmatch(NAME, cell) for cell in column):
        return [named_pair(cell) for cell in column] == points
    numbers = _integers(column)
    if not numbers:
        return True
    if _MOVE_NUMBER.fullmatch(name) or _ROW_NUMBER.fullmatch(name):
        # A number may repeat, where it counts rounds.
        return numbers[0] <= 1 and all(b - a in (0, 1) for a, b in pairwise(numbers))
    return not _is_shuffled_count(numbers)


def _is_shuffled_count(numbers: list[int]) -> bool:
    """Tell whether three or more numbers count the rows from 0 or 1, but in another order.

    Such a column may be the moves' true order, whatever its name.
    """
    first = 0 if 0 in numbers else 1
    in_order = list(range(first, first + len(numbers)))
    return len(numbers) >= 3 and numbers != in_order and sorted(numbers) == in_order
