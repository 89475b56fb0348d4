"""The titles, labels and comments round a game's moves, which must not change the game unseen.

Text that is not a move is called a note. The rules that a note states plainly are taken from it.
The rest is skipped only if it cannot have been meant to count: a note that might be a move, another
rule or another order of the moves is refused, with its line. All text here is in lower case.
"""

import re
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from nocross.game.notation import named_pair
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

NAME = r"[a-z]\d{1,9}"  # of a point, as in g7
_MINUS = r"(?<![\w)\]-])-"  # but not a dash that joins two moves
NUMBER = rf"(?:{_MINUS})?\d{{1,9}}(?:\.\d{{1,20}})?(?:e[-+]?\d\d?)?"
DATE = r"\b\d{1,4}(?:[-/.:]\d{1,4}){2}|\b\d\d?:\d\d"  # or a time of day
RULE_NAMES = {name.lower(): name for name in asdict(Rules())}
QUOTED_CHARACTERS = 40  # the most of a user's text that a message repeats

# A size such as `3x3` or `5 by 5`. The groups are its two numbers.
_BOARD = re.compile(r"(?<![a-z\d])(\d\d?)(?:[x×*]| (?:[x×*]|by) )(\d\d?)(?![a-z\d])")
# A rule such as `n=5`, `"alpha": 0,5` or `board size 7`. The groups are its name, which `board
# size` leaves empty, and its value.
_STATED_RULE = re.compile(
    rf'(?<![a-z\d.])(?:(n|m|alpha|emax)"? ?[=:]|board[ _]size"? ?[=:]?) ?(\d+,\d+|{NUMBER})'
    r"(?![a-z\d/%]|[.,]\d)"
)
# A point's name, or two small numbers. The groups are the name, x and y.
_MOVE = re.compile(rf"(?<![a-z\d])({NAME})+(?![a-z\d])|(?<!\d)(\d\d?)(?: ?[,;] ?| )(\d\d?)\b")
_LOST = r"(?:nan|inf|infinity|null|none|n/a|(?<=#)\S{1,9})"  # what stands for a missing number
# A line that may be a pair with one number lost, such as `nan,6` or `6;`.
_HALF_PAIR = re.compile(
    rf"^\W{{0,3}}(?:(?:[^\s,;]{{1,20}}[,;]|{_LOST} )\W?\d\d?(?:\.0*)?\W{{0,3}}$"
    rf"|\d\d?(?:\.0*)?(?:\W?[,;]| #?{_LOST}$))"
)
_RULE_WORD = r"\b(?:board|size|grid|lattice|energy|refill|cap|alpha|e_?max|[nm](?=\W))|棋盘|能量"
# Words that may state a rule, such as `grid of 9` or `9 points a side`. One group has the number.
_POSSIBLE_RULE = re.compile(
    rf"(?:{_RULE_WORD})[\W_]{{0,3}}(?:(?:of|is) )?(\d+)|(?<!\d)(\d+) ?(?:路|points? (?:a|per) )"
)
# Words that say that what follows is not simply the moves as they were played.
_REORDERED = re.compile(
    # They are in another order, or were taken back.
    r"\brevers|backward|\b(?:last|latest|newest)(?: move)? first|\bundo|\btaken? back|倒序|悔棋"
    # Their coordinates count from 1.
    r"|\b(?:1|one)[- ](?:based|index)|\b(?:from|starts? at|starting at) (?:1|one)(?![ :]?\w)"
    # They are a remark on the game.
    r"|\b(?:(?:best|last|next|winning|losing) moves?|score|hint) ?:$"
)
# Words that say that pairs may not be (x, y).
_OTHER_AXES = re.compile(
    # They speak of rows and columns, or of y before x.
    r"\b(?:rows?|cols?|columns?)\b|[行列]\W?[行列]|(?<![a-z])y(?![a-z]).{0,30}(?<![a-z])x(?![a-z])"
    # They are a pair of other names, as in `(i, j)`.
    r"|(?:^|[(\[])(?! ?x\W+y)(?: ?[^\W\d]+ ?)[,;] ?[^\W\d]+ ?(?:$|[)\]])"
)


class Line(NamedTuple):
    """A line of a file or a part of one, in lower case. Lines are numbered from 1."""

    number: int
    text: str


def take_rules(text: str, usual: Rules) -> tuple[str, Rules]:
    """Return the text without the rules that it states, as in `n=5` or `3x3`, and those rules.

    The `usual` rules hold for any that it does not state.
    """
    stated: dict[str, Any] = {}

    def size_as_rule(size: re.Match[str]) -> str:
        width, height = size.groups()
        if int(width) != int(height):
            raise NocrossError(f"it says {size.group()}, but a board is square")
        return f"n={width}"

    def take(rule: re.Match[str]) -> str:
        key, digits = rule.groups()
        name = RULE_NAMES[key or "n"]
        value = float(digits.replace(",", "."))
        first_value = stated.setdefault(name, int(value) if value.is_integer() else value)
        if first_value != value:
            raise NocrossError(f"it says both {name}={first_value:g} and {name}={value:g}")
        return " "

    text = _BOARD.sub(size_as_rule, text)
    text = _STATED_RULE.sub(take, text)
    return text, replace(usual, **stated)


def single_spaced(text: str) -> str:
    """Return the text with one space between its words, and none round them."""
    return " ".join(text.split())


def possible_move(text: str, n: int) -> str | None:
    """Return the first thing in a piece of prose that could be a point of this board, if any."""
    for move in _MOVE.finditer(text):
        name, x, y = move.groups()
        point = named_pair(name) if name else (int(x), int(y))
        if min(point) >= 0 and max(point) < n:
            return move.group()
    return None


def require_harmless(note: Line, n: int) -> None:
    """Refuse to skip text that may have been meant to count."""
    text = re.sub(DATE, " ", single_spaced(note.text))
    move = possible_move(text, n)
    if move or _HALF_PAIR.search(text):
        raise doubt(note.number, move or text, "be a move; remove it, or the text round it")
    for rule in _POSSIBLE_RULE.finditer(text):
        after_word, before_word = rule.groups()
        repeats_board_size = (after_word or before_word) == str(n)
        if not repeats_board_size:
            raise doubt(note.number, rule.group(), f"be a rule; write rules as {Rules()}")
    if order := _REORDERED.search(text):
        could = "change the moves; list those played, in order, as g7 h9"
        raise doubt(note.number, order.group(), could)


def require_usual_axes(note: Line) -> None:
    """Refuse a note which hints that the game's pairs are not `(x, y)`."""
    if axes := _OTHER_AXES.search(single_spaced(note.text)):
        could = "mean that pairs are not (x, y) from 0; write g7 or (x, y)"
        raise doubt(note.number, axes.group(), could)


def doubt(line: int, text: str, could: str) -> NocrossError:
    """Return the error that some text on a line could do what `could` goes on to say."""
    return NocrossError(f"line {line}: {text[:QUOTED_CHARACTERS]!r} could {could}")


def whole(text: str, line: int) -> int:
    """Read a whole number, which may be written as `6.0` or `6e0`, and refuse anything else."""
    if not re.fullmatch(NUMBER, text) or not float(text).is_integer():
        quoted = text[:QUOTED_CHARACTERS]
        raise NocrossError(f"line {line}: expected a whole number, not {quoted!r}")
    return int(float(text))
