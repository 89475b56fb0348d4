"""Moves as people type them: point names, (x, y) pairs, a list of actions or a table.

The text is read in four steps. It is made plain, and the rules that it states are taken out. Its
comments and opening titles are set aside as notes. The remaining body is read as a table or as a
list of moves, with labels and move numbers between them. Last, notes.py checks that nothing which
was set aside could have been meant to count. What is in doubt is refused, and never guessed.

The page's reader, web/static/records/typed-text.js, is held to the same samples.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from nocross.game.game import Game
from nocross.game.notation import Point, named_pair
from nocross.game.record import Record
from nocross.game.records import notes
from nocross.game.records.notes import DATE, NAME, NUMBER, Line, doubt, single_spaced
from nocross.game.records.table import read_table, table_delimiter
from nocross.game.rules import RuleChoice, Rules, chosen_rules, player_of_move, require_as_chosen
from nocross.support.errors import NocrossError
from nocross.support.files import CODE_FENCE

MAX_CHARACTERS = 2**20
_TITLE_CHARACTERS = 1000  # a title shows its first word within so many
_ENDING_LIMIT = 200  # a closing word on the result has fewer characters than this

# Characters that have a plain form. Unicode's own NFKC would also turn `a1²` into a12.
_FULL_WIDTH_OFFSET = 0xFEE0
_FULL_WIDTH = {chr(code + _FULL_WIDTH_OFFSET): chr(code) for code in range(ord("!"), ord("~") + 1)}
_PUNCTUATION = {"、": ",", "【": "[", "】": "]", "−": "-", "\u3000": " ", "\xa0": " "}
_CIRCLED_NUMBERS = {chr(ord("①") + index): f" {index + 1}. " for index in range(20)}
_PLAIN = str.maketrans(_FULL_WIDTH | _PUNCTUATION | _CIRCLED_NUMBERS)
# Phrases that have a plain form, in the order in which they are replaced.
_REWRITTEN = {
    r"np\.u?int\d+\((-?\d+)\)": r"\1",  # np.int64(6)
    r"(?m)^# (?=[xy]\W+[xy]$)": "",  # the header that numpy.savetxt writes
    r"\b(?:move|turn|step|ply) #?(\d+)\b(?![,;]\d)[.):]?|第(\d+)[步手]:?": r"\1\2. ",  # move 3:
    r"(?m)^\(x, ?y\) ?(?::|$)": "",  # pairs follow, perhaps several on a line
    r'(?m)^"(\d+)"([,;\t])"(\d+)"$': r"\1\2\3",  # "6","6"
    r" {2,}": " ",
}
_COMMENT = re.compile(r"(?:#(?= |$)|//).*")  # not `#3`, nor a spreadsheet's `#N/A`
# Letters that cannot be a mistyped move: four in a row, two with no digit close behind, or any
# Chinese, Japanese or Korean one.
_PROSE = r"(?:[^\W\d]{4}|[^\W\d]{2}(?![^\W\d]?\d)|[\u3040-\u9fff\uac00-\ud7a3])"
_ENDING = re.compile(r"\b(?:resign|forfeit|w[io]n|los[est]|stuck|result|end|over\b)|[胜负赢输]")
_SEAT = r"\b(?:player ?|p)[012]\b"
# The parts of a list of moves. The group's name is the kind, and whatever matches none separates.
_TOKEN = re.compile(
    # A label, such as `p1:` or `moves =`.
    rf"(?P<label>(?:{_SEAT} ?|(?!then )(?={_PROSE})[^\n:=]{{1,80}})[:=])"
    # A pair: in brackets, joined by a comma, or as two numbers that are alone on their line.
    rf"|(?P<pair>[(\[]\s*{NUMBER}(?:\s*[,;]\s*|\s+){NUMBER}\s*(?:,\s*)?[)\]]"
    rf"|{NUMBER},{NUMBER}(?!\.?\w|,-?\d)|{NUMBER} ?, ?{NUMBER}(?!\.?\w| ?, ?-?\d)"
    rf"|(?:^|(?<=[.:)])) ?{NUMBER}[ ;]+{NUMBER}[ ;,]*$)"
    # One point's name or several without a gap, but not the player in `p1 resigns`.
    rf"|(?P<names>(?!p[012] (?!to |then )[a-z]{{2}})(?:{NAME})+)(?![^\W_])"
    # A move number, such as `3.` or a bare `3`.
    r"|(?P<move_number>\d{1,9}(?:[.):](?!\d)|(?!\.?\w)))"
    # The two words that may join moves.
    r"|(?:to|then)\b"
    # Any other word, or an arrow that points backwards.
    r"|(?P<word>[^\W_]\w*(?:\.\d+)?|←|<-(?!>))",
    re.MULTILINE,
)
# Actions stand alone in their brackets, where `[6, 6]` would otherwise be a pair.
_ACTIONS_OR_TOKEN = re.compile(
    rf"(?P<actions>(?:\A|(?<=[:=])) ?\[\s*(?:{NUMBER}(?:[\s,;]+|(?=\])))*\](?!\W*(?:[a-z]?\d)))"
    rf"|{_TOKEN.pattern}",
    re.MULTILINE,
)
_FORMS = "write names as g7 h9, pairs as (6,6) (7,8), or actions as [90, 119]"


class _Move(NamedTuple):
    point: Point
    spelling: str  # for messages; that of a pair begins with a bracket


class _Mark(NamedTuple):
    """A label or a move number."""

    text: str
    line: int
    moves_before: int


@dataclass
class _Listing:
    """What a list of moves holds."""

    moves: list[_Move] = field(default_factory=list)
    labels: list[_Mark] = field(default_factory=list)
    move_numbers: list[_Mark] = field(default_factory=list)
    ending: Line | None = None  # a closing word such as `resigns`


def parse_moves(text: str, rules: RuleChoice = None, usual: Rules = Rules()) -> Game:
    """Play typed moves such as `g7 h9`, `(6,6) (7,8)` or `[90, 119]`.

    Args:
        text: The moves, which may have a title, comments and move numbers round them. It may state
            rules, as in `n=5` or `3x3`.
        rules: A `Rules`, or a dict with some of them. They must not contradict the text's own.
        usual: The rules that hold where neither the text nor `rules` gives them.

    Returns:
        The game after the last move, or the empty board if there is none.

    Raises:
        IllegalMoveError: If a move is illegal or off the board.
        NocrossError: If the text is unreadable, in doubt or over 1 MiB, or contradicts `rules`.

    Examples:
        >>> from nocross.game.records import parse_moves
        >>> parse_moves("g7 h9").moves
        [90, 119]
        >>> parse_moves("3x3 (0,0) (1,1)").moves
        [0, 4]
    """
    record = typed_record(text, chosen_rules(rules, usual))
    require_as_chosen(rules, record.rules, "the text")
    return record.game()


def typed_record(text: str, usual: Rules) -> Record:
    """Return the moves that the text lists, legal or not. What is in doubt is refused."""
    if len(text) > MAX_CHARACTERS:
        raise NocrossError(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = _made_plain(text)
    without_rules, rules = notes.take_rules(text, usual)
    body, skipped, delimiter = _split_off_notes(without_rules, rules.n)
    if delimiter:
        points, rules = read_table(body, delimiter, rules)
        moves = [_Move(point, str(point)) for point in points]
    else:
        moves = _listed_moves(body, skipped, rules.n)
    for note in skipped:
        notes.require_harmless(note, rules.n)
    states_rules = without_rules != text
    if skipped and not body and not states_rules:  # prose alone is not the empty board
        raise _unreadable(skipped[0].number, skipped[0].text)
    path = tuple(move.point for move in moves)
    spellings = tuple(move.spelling for move in moves)
    return Record(rules, path, spellings=spellings)


def _made_plain(text: str) -> str:
    """Return the text in lower case, with one spelling for what has several. Its lines stay."""
    lines = text.translate(_PLAIN).lower().splitlines()
    text = CODE_FENCE.sub("", "\n".join(lines))
    for pattern, plain in _REWRITTEN.items():
        text = re.sub(pattern, plain, text)
    return text


def _split_off_notes(text: str, n: int) -> tuple[list[Line], list[Line], str | None]:
    """Return the body, the comments and titles, and the delimiter if the body is a table."""
    body: list[Line] = []
    skipped: list[Line] = []
    delimiter = None
    for number, content in enumerate(text.split("\n"), 1):
        comment = _COMMENT.search(content)
        has_quoted_cell = delimiter and '"' in content
        if comment and not has_quoted_cell:
            remark = comment.group().removeprefix("#").lstrip("/ ")
            skipped.append(Line(number, remark))
            content = content[: comment.start()]
        line = Line(number, content)
        if body:
            body.append(line)
            continue
        delimiter = table_delimiter(line)
        if not delimiter and _is_title(content, n):
            skipped.append(line)
        elif re.search(r"[\w\[(]", content):  # not blank, nor a mere row of dashes
            body.append(line)
    return body, skipped, delimiter


def _is_title(line: str, n: int) -> bool:
    """Tell whether a line that comes before any move is prose, and not the first of the moves."""
    if not re.search(rf"{_PROSE}|^\W*(?:{DATE})", line[:_TITLE_CHARACTERS]):
        return False
    kinds = {token.lastgroup for token in _TOKEN.finditer(single_spaced(line))}
    opens_list = re.search(r"\[ ?(?:\d|$)", line)
    if "word" in kinds:
        # Words make a title, unless the line is a whole game with its result.
        is_whole_game = _ENDING.search(line) and (opens_list or notes.possible_move(line, n))
        return not is_whole_game
    has_moves = opens_list or "names" in kinds or "pair" in kinds
    return not has_moves


def _listed_moves(body: list[Line], skipped: list[Line], n: int) -> list[_Move]:
    """Return the moves of a list. Its labels, and a closing `resigns`, are added to `skipped`."""
    listing = _scan(body, n)
    if listing.ending:
        skipped.append(listing.ending)
    skipped.extend(Line(label.line, label.text) for label in listing.labels)
    _require_numbered_in_order(listing.move_numbers, len(listing.moves))
    _require_players_in_turn(listing.labels, len(listing.moves))
    has_pairs = any(move.spelling.startswith("(") for move in listing.moves)
    if has_pairs:
        for note in skipped:
            notes.require_usual_axes(note)
    return listing.moves


def _scan(body: list[Line], n: int) -> _Listing:
    """Sort the body's tokens by their kind, and refuse a word that is not part of an ending."""
    lines = [line for line in body if line.text.strip()]
    text = "\n".join(single_spaced(line.text) for line in lines)
    tokens = _ACTIONS_OR_TOKEN if text.count("[") == 1 else _TOKEN
    listing = _Listing()
    line_index = 0
    start = 0  # of the latest token
    for token in tokens.finditer(text):
        line_index += text.count("\n", start, token.start())
        start = token.start()
        line = lines[line_index].number
        kind = token.lastgroup
        may_be_ending = kind in ("label", "word") and listing.moves
        if may_be_ending and _is_ending(text[start : start + _ENDING_LIMIT]):
            listing.ending = Line(line, text[start:])
            break
        if kind == "word":
            raise _unreadable(line, token.group())
        if kind == "label":
            listing.labels.append(_Mark(token.group(), line, len(listing.moves)))
        elif kind == "move_number":
            listing.move_numbers.append(_Mark(token.group(), line, len(listing.moves)))
        elif kind is not None:
            listing.moves += _moves_in(kind, token.group(), line, n)
    return listing


def _moves_in(kind: str, token: str, line: int, n: int) -> list[_Move]:
    """Read a token of the kind `names`, `pair` or `actions`."""
    if kind == "names":
        return [_Move(named_pair(name), name) for name in re.findall(NAME, token)]
    numbers = [notes.whole(number, line) for number in re.findall(NUMBER, token)]
    if kind == "pair":
        x, y = numbers
        return [_Move((x, y), f"({x}, {y})")]
    return [_Move((action % n, action // n), f"action {action}") for action in numbers]


def _is_ending(text: str) -> bool:
    """Tell whether it is a short word on the result, with no number that could be a move."""
    without_seats_and_score = re.sub(rf"{_SEAT}|\b(?:1-0|0-1)\b", "", text)
    has_number = re.search(r"\d", without_seats_and_score)
    return len(text) < _ENDING_LIMIT and bool(_ENDING.search(text)) and not has_number


def _with_their_moves(marks: list[_Mark], total: int) -> list[tuple[_Mark, range]]:
    """Pair each mark with the numbers of the moves between it and the next mark, or the end."""
    bounds = [*(mark.moves_before for mark in marks), total]
    spans = [range(start, stop) for start, stop in pairwise(bounds)]
    return list(zip(marks, spans, strict=True))


def _require_numbered_in_order(move_numbers: list[_Mark], total: int) -> None:
    """Refuse a number outside any pair, unless it counts the moves or the rounds."""
    previous = None
    previous_value = 0
    for mark, moves in _with_their_moves(move_numbers, total):
        value = int(mark.text.rstrip(".):"))
        is_bare = mark.text.isdigit()
        if previous is None:
            is_bare_among_moves = is_bare and mark.moves_before > 0
            is_in_order = value <= mark.moves_before + 1 and not is_bare_among_moves
        else:
            moves_since = mark.moves_before - previous.moves_before
            is_in_order = value - previous_value in (1, moves_since)
        if not is_in_order or not moves:
            if is_bare:
                raise doubt(mark.line, mark.text, f"be an action or a coordinate; {_FORMS}")
            raise NocrossError(f"line {mark.line}: move number {value} is out of place")
        previous = mark
        previous_value = value


def _require_players_in_turn(labels: list[_Mark], total: int) -> None:
    """Refuse a label among the moves unless it names the mover, since it may open another game."""
    if all(_is_heading(label) for label in labels):
        return
    has_unlabelled_moves = labels[0].moves_before > 0
    names: dict[int, str] = {}  # by seat, the first label of its moves
    for label, moves in _with_their_moves(labels, total):
        seats = {player_of_move(number) for number in moves}
        for seat in seats:
            names.setdefault(seat, label.text)
        names_the_mover = all(names[seat] == label.text for seat in seats)
        seats_share_a_name = len(names) == 2 and names[0] == names[1]
        if has_unlabelled_moves or not names_the_mover or seats_share_a_name:
            raise doubt(label.line, label.text, "open other moves; list one game's moves in order")


def _is_heading(label: _Mark) -> bool:
    """Tell whether a label comes before all the moves, or is the `moves:` after a start point."""
    return label.moves_before == 0 or (label.moves_before == 1 and label.text == "moves:")


def _unreadable(line: int, word: str) -> NocrossError:
    quoted = word.strip()[: notes.QUOTED_CHARACTERS]
    return NocrossError(f"line {line}: cannot read {quoted!r} as a move; {_FORMS}")
