"""A game as a table: a header with `x` and `y` or with `point`, then a row for each move."""

import csv
import re
from itertools import pairwise

from nocross.game.notation import Point, named_pair
from nocross.game.records.notes import NAME, RULE_NAMES, Line, doubt, take_rules, whole
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

_MOVE_NUMBER = re.compile(r"(?:move|ply|step)(?:\W?_?(?:no\.?|number|#))?")
_ROW_NUMBER = re.compile(r"|#|no\.?|number|index|order|seq")


def table_delimiter(line: Line) -> str | None:
    """What separates the cells, if this line is a table's header."""
    for mark in "\t;,| " if re.search("x|point", line[1]) and len(line[1]) < 1000 else "":
        names = set(_rows([line], mark)[0][1])
        if {"x", "y"} <= names or ({"point"} < names and mark != " "):
            return mark
    return None


def read_table(lines: list[Line], delimiter: str, rules: Rules) -> tuple[list[Point], Rules]:
    """The points, and the rules as its columns give them. No other column may contradict them."""
    (line, header), *rows = _rows(lines, delimiter)
    keys = ("x", "y") if {"x", "y"} <= set(header) else ("point",)
    if sum(map(header.count, keys)) > len(keys):
        raise NocrossError(f"line {line}: the table has more than one {' or '.join(keys)} column")
    for number, cells in rows:
        if any(cells[len(header) :]):
            raise NocrossError(f"line {number}: the row has more cells than the table's header")
        cells += [""] * (len(header) - len(cells))
    for index, name in enumerate(header):
        if _MOVE_NUMBER.fullmatch(name) and _integers([cells[index] for _, cells in rows]):
            rows.sort(key=lambda row: whole(row[1][index], row[0]))
    points = [_point([cells[header.index(key)] for key in keys], number) for number, cells in rows]
    for index, name in enumerate(header):
        column = [cells[index] for _, cells in rows]
        if name in (*RULE_NAMES, "board", "size") and len(set(column) - {""}) == 1:
            value = max(column)
            rule = f"{name if name in RULE_NAMES else 'n'}={value}"
            unread, rules = take_rules(value if re.search("[x×]", value) else rule, rules)
            if unread.strip():
                raise doubt(line, name, f"be a rule, but {value[:40]!r} is not a number")
        elif name not in keys and not _agrees(name, column, points):
            raise doubt(line, name, "mean other moves or another order; mend or remove that column")
    return points, rules


def _point(cells: list[str], line: int) -> Point:
    if len(cells) == 1 and re.fullmatch(NAME, cells[0]):
        return named_pair(cells[0])
    x, y = cells if len(cells) == 2 else cells[0].partition(",")[::2]
    return whole(x.strip(), line), whole(y.strip(), line)


def _rows(lines: list[Line], delimiter: str) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its first line."""
    texts = (text.strip(" ") + "\n" for _, text in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 0
    try:
        for cells in reader:
            number, start = lines[start][0], reader.line_num
            # A stray quotation mark, such as a ditto mark, takes the next rows into its cell.
            if any("\n" in cell and re.search(r"\d\D+\d", cell) for cell in cells):
                raise doubt(number, '"', "open a cell that hides rows; remove the quotation marks")
            if re.search(r"\w", "".join(cells)):
                rows.append((number, [cell.strip(" \t\n\"'()[]") for cell in cells]))
    except csv.Error as error:
        raise NocrossError(f"line {lines[start][0]}: {error}") from None
    return rows


def _integers(column: list[str]) -> list[int]:
    """Empty unless every cell is one."""
    is_whole = all(re.fullmatch(r"\d{1,9}(?:\.0*)?", cell) for cell in column)
    return [int(float(cell)) for cell in column] if is_whole else []


def _agrees(name: str, column: list[str], points: list[Point]) -> bool:
    """Whether a column fits the view that the rows are one game's moves, in order."""
    if name in ("game", "game_id", "episode", "m", "alpha", "emax", "board", "size"):
        return len(set(column) - {""}) <= 1
    if name in ("move", "point", "name") and all(re.fullmatch(NAME, cell) for cell in column):
        return list(map(named_pair, column)) == points
    if not (numbers := _integers(column)):
        return True
    if _MOVE_NUMBER.fullmatch(name) or _ROW_NUMBER.fullmatch(name):
        return numbers[0] <= 1 and all(b - a in (0, 1) for a, b in pairwise(numbers))
    # A column that holds each row's number once is their order, whatever its name.
    counts = list(range(min(*numbers, 1), min(*numbers, 1) + len(numbers)))
    return len(numbers) < 3 or numbers == counts or sorted(numbers) != counts
