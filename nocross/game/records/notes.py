"""The titles, labels and comments round a game's moves, which must not change the game unseen."""

import re
from dataclasses import asdict, replace

from nocross.game.notation import named_pair
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

Line = tuple[int, str]  # its number, from 1, and its text in lower case

NAME = r"[a-z]\d{1,9}"
NUMBER = r"(?:(?<![\w)\]-])-)?\d{1,9}(?:\.\d{1,20})?(?:e[-+]?\d\d?)?"  # no dash that joins moves
DATE = r"\b\d{1,4}(?:[-/.:]\d{1,4}){2}|\b\d\d?:\d\d"
RULE_NAMES = {name.lower(): name for name in asdict(Rules())}

_BOARD = re.compile(r"(?<![a-z\d])(\d\d?)(?:[x×*]| (?:[x×*]|by) )(\d\d?)(?![a-z\d])")
_STATED = re.compile(
    rf'(?<![a-z\d.])(?:(n|m|alpha|emax)"? ?[=:]|board[ _]size"? ?[=:]?) ?(\d+,\d+|{NUMBER})'
    r"(?![a-z\d/%]|[.,]\d)"
)
_MOVE = re.compile(rf"(?<![a-z\d])({NAME})+(?![a-z\d])|(?<!\d)(\d\d?)(?: ?[,;] ?| )(\d\d?)\b")
_LOST = r"(?:nan|inf|infinity|null|none|n/a|(?<=#)\S{1,9})"  # what stands for a missing number
_HALF_PAIR = re.compile(
    rf"^\W{{0,3}}(?:(?:[^\s,;]{{1,20}}[,;]|{_LOST} )\W?\d\d?(?:\.0*)?\W{{0,3}}$"
    rf"|\d\d?(?:\.0*)?(?:\W?[,;]| #?{_LOST}$))"
)
_RULE_WORD = r"\b(?:board|size|grid|lattice|energy|refill|cap|alpha|e_?max|[nm](?=\W))|棋盘|能量"
_RULE = re.compile(
    rf"(?:{_RULE_WORD})[\W_]{{0,3}}(?:(?:of|is) )?(\d+)|(?<!\d)(\d+) ?(?:路|points? (?:a|per) )"
)
_REORDERED = re.compile(
    r"\brevers|backward|\b(?:last|latest|newest)(?: move)? first|\bundo|\btaken? back|倒序|悔棋"
    r"|\b(?:1|one)[- ](?:based|index)|\b(?:from|starts? at|starting at) (?:1|one)(?![ :]?\w)"
    r"|\b(?:(?:best|last|next|winning|losing) moves?|score|hint) ?:$"
)
_OTHER_AXES = re.compile(
    r"\b(?:rows?|cols?|columns?)\b|[行列]\W?[行列]|(?<![a-z])y(?![a-z]).{0,30}(?<![a-z])x(?![a-z])"
    r"|(?:^|[(\[])(?! ?x\W+y)(?: ?[^\W\d]+ ?)[,;] ?[^\W\d]+ ?(?:$|[)\]])"
)


def take_rules(text: str, usual: Rules) -> tuple[str, Rules]:
    """The text less what it says of the rules, as in `n=5` or `3x3`, and the rules that gives."""
    stated: dict[str, float] = {}

    def square(size: re.Match[str]) -> str:
        if int(size[1]) != int(size[2]):
            raise NocrossError(f"it says {size[0]}, but a board is square")
        return f"n={size[1]}"

    def take(rule: re.Match[str]) -> str:
        name, value = RULE_NAMES[rule[1] or "n"], float(rule[2].replace(",", "."))
        if stated.setdefault(name, int(value) if value.is_integer() else value) != value:
            raise NocrossError(f"it says both {name}={stated[name]:g} and {name}={value:g}")
        return " "

    return _STATED.sub(take, _BOARD.sub(square, text)), replace(usual, **stated)  # type: ignore[arg-type]


def possible_move(text: str, n: int) -> str | None:
    """The first thing in a piece of prose that could be a point of this board."""
    for move in _MOVE.finditer(text):
        point = named_pair(move[1]) if move[1] else (int(move[2]), int(move[3]))
        if min(point) >= 0 and max(point) < n:
            return move[0]
    return None


def require_harmless(note: Line, n: int) -> None:
    """Refuse to skip text that may have been meant to count."""
    number, text = note[0], re.sub(DATE, " ", " ".join(note[1].split()))
    if move := possible_move(text, n) or (_HALF_PAIR.search(text) and text):
        raise doubt(number, move, "be a move; remove it, or the text round it")
    for rule in _RULE.finditer(text):
        if (rule[1] or rule[2]) != str(n):
            raise doubt(number, rule[0], f"be a rule; write rules as {Rules()}")
    if order := _REORDERED.search(text):
        raise doubt(number, order[0], "change the moves; list those played, in order, as g7 h9")


def require_usual_axes(note: Line) -> None:
    if axes := _OTHER_AXES.search(" ".join(note[1].split())):
        raise doubt(note[0], axes[0], "mean that pairs are not (x, y) from 0; write g7 or (x, y)")


def doubt(line: int, text: str, could: str) -> NocrossError:
    return NocrossError(f"line {line}: {text[:40]!r} could {could}")


def whole(text: str, line: int) -> int:
    if not re.fullmatch(NUMBER, text) or not float(text).is_integer():
        raise NocrossError(f"line {line}: expected a whole number, not {text[:40]!r}")
    return int(float(text))
