"""Moves as people type them: point names, (x, y) pairs, a list of actions or a table.

The page's reader, web/static/records/typed-text.js, is held to the same samples.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from nocross.game.game import Game
from nocross.game.notation import Point, named_pair
from nocross.game.record import Record
from nocross.game.records import notes
from nocross.game.records.notes import DATE, NAME, NUMBER, Line, doubt
from nocross.game.records.table import read_table, table_delimiter
from nocross.game.rule_choice import RuleChoice, chosen_rules, require_as_chosen
from nocross.game.rules import Rules
from nocross.support.errors import NocrossError
from nocross.support.files import CODE_FENCE

MAX_CHARACTERS = 2**20

# Narrower than NFKC, which would turn `a1²` into a12.
_PLAIN: dict[int, str] = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_PLAIN |= {ord(mark): plain for mark, plain in zip("、【】−\u3000\xa0", ",[]-  ", strict=True)}
_PLAIN |= {0x245F + number: f" {number}. " for number in range(1, 21)}  # circled numbers
_REWRITTEN = {
    r"np\.u?int\d+\((-?\d+)\)": r"\1",
    r"(?m)^# (?=[xy]\W+[xy]$)": "",  # the header that numpy.savetxt writes
    r"\b(?:move|turn|step|ply) #?(\d+)\b(?![,;]\d)[.):]?|第(\d+)[步手]:?": r"\1\2. ",
    r"(?m)^\(x, ?y\) ?(?::|$)": "",  # pairs follow, perhaps several on a line
    r'(?m)^"(\d+)"([,;\t])"(\d+)"$': r"\1\2\3",
    r" {2,}": " ",
}
_COMMENT = re.compile(r"(?:#(?= |$)|//).*")  # not `#3`, nor a spreadsheet's `#N/A`
_PROSE = r"(?:[^\W\d]{4}|[^\W\d]{2}(?![^\W\d]?\d)|[\u3040-\u9fff\uac00-\ud7a3])"
_ENDING = re.compile(r"\b(?:resign|forfeit|w[io]n|los[est]|stuck|result|end|over\b)|[胜负赢输]")
_SEAT = r"\b(?:player ?|p)[012]\b"
_TOKEN = re.compile(
    rf"(?P<label>(?:{_SEAT} ?|(?!then )(?={_PROSE})[^\n:=]{{1,80}})[:=])"
    rf"|(?P<pair>[(\[]\s*{NUMBER}(?:\s*[,;]\s*|\s+){NUMBER}\s*(?:,\s*)?[)\]]"
    rf"|{NUMBER},{NUMBER}(?!\.?\w|,-?\d)|{NUMBER} ?, ?{NUMBER}(?!\.?\w| ?, ?-?\d)"
    rf"|(?:^|(?<=[.:)])) ?{NUMBER}[ ;]+{NUMBER}[ ;,]*$)"
    rf"|(?P<names>(?!p[012] (?!to |then )[a-z]{{2}})(?:{NAME})+)(?![^\W_])"
    r"|(?P<count>\d{1,9}(?:[.):](?!\d)|(?!\.?\w)))"
    r"|(?:to|then)\b"
    r"|(?P<word>[^\W_]\w*(?:\.\d+)?|←|<-(?!>))",  # everything else separates
    re.MULTILINE,
)
# Actions stand alone in their brackets, where `[6, 6]` would otherwise be a pair.
_ACTIONS_OR_TOKEN = re.compile(
    rf"(?P<actions>(?:\A|(?<=[:=])) ?\[\s*(?:{NUMBER}(?:[\s,;]+|(?=\])))*\](?!\W*(?:[a-z]?\d)))"
    rf"|{_TOKEN.pattern}",
    re.MULTILINE,
)
_FORMS = "write names as g7 h9, pairs as (6,6) (7,8), or actions as [90, 119]"


class _Mark(NamedTuple):
    """A label or a move number."""

    text: str
    line: int
    moves_before: int


def parse_moves(text: str, rules: RuleChoice = None, usual: Rules = Rules()) -> Game:
    """The game after typed moves such as `g7 h9`, `(6,6) (7,8)` or `[90, 119]`.

    Rules that the text states, as in `n=5` or `3x3`, must not contradict `rules`. Those that
    neither gives are the `usual` ones.
    """
    record = typed_record(text, chosen_rules(rules, usual))
    require_as_chosen(rules, record.rules, "the text")
    return record.game()


def typed_record(text: str, usual: Rules) -> Record:
    """The moves that the text lists, legal or not. What is in doubt is refused."""
    if len(text) > MAX_CHARACTERS:
        raise NocrossError(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = CODE_FENCE.sub("", "\n".join(text.translate(_PLAIN).lower().splitlines()))
    for pattern, plain in _REWRITTEN.items():
        text = re.sub(pattern, plain, text)
    rest, rules = notes.take_rules(text, usual)
    body: list[Line] = []
    skipped: list[Line] = []
    delimiter = None
    for number, line in enumerate(rest.split("\n"), 1):
        if (comment := _COMMENT.search(line)) and not (delimiter and '"' in line):
            skipped.append((number, comment[0][1:].lstrip("/ ")))
            line = line[: comment.start()]
        if (
            not body
            and not (delimiter := table_delimiter((number, line)))
            and _is_title(line, rules.n)
        ):
            skipped.append((number, line))
        elif body or re.search(r"[\w\[(]", line):
            body.append((number, line))
    if delimiter:
        points, rules = read_table(body, delimiter, rules)
        moves = [(point, str(point)) for point in points]
    else:
        moves = _listed_moves(body, skipped, rules.n)
    for note in skipped:
        notes.require_harmless(note, rules.n)
    if skipped and not body and rest == text:
        raise _unreadable(*skipped[0])
    path, spellings = zip(*moves, strict=True) if moves else ((), ())
    return Record(rules, path, spellings=spellings)


def _is_title(line: str, n: int) -> bool:
    if not re.search(rf"{_PROSE}|^\W*(?:{DATE})", line[:1000]):
        return False
    kinds = {token.lastgroup for token in _TOKEN.finditer(" ".join(line.split()))}
    opens_list = re.search(r"\[ ?(?:\d|$)", line)
    if "word" in kinds:
        return not (_ENDING.search(line) and (opens_list or notes.possible_move(line, n)))
    return not (opens_list or kinds & {"names", "pair"})


def _listed_moves(body: list[Line], skipped: list[Line], n: int) -> list[tuple[Point, str]]:
    """Each point and its spelling. The labels, and a closing `resigns`, join `skipped`."""
    body = [(number, " ".join(line.split())) for number, line in body if line.strip()]
    text = "\n".join(line for _, line in body)
    moves: list[tuple[Point, str]] = []
    labels: list[_Mark] = []
    counts: list[_Mark] = []
    row = scanned = 0
    for token in (_ACTIONS_OR_TOKEN if text.count("[") == 1 else _TOKEN).finditer(text):
        row, scanned = row + text.count("\n", scanned, token.start()), token.start()
        line, kind = body[row][0], token.lastgroup
        if kind in ("label", "word") and moves and _is_ending(text[scanned : scanned + 200]):
            skipped.append((line, text[scanned:]))
            break
        if kind == "word":
            raise _unreadable(line, token[0])
        if kind == "names":
            moves += [(named_pair(name), name) for name in re.findall(NAME, token[0])]
        elif kind == "pair":
            x, y = (notes.whole(part, line) for part in re.findall(NUMBER, token[0]))
            moves.append(((x, y), str((x, y))))
        elif kind == "actions":
            actions = [notes.whole(action, line) for action in re.findall(NUMBER, token[0])]
            moves += [((action % n, action // n), f"action {action}") for action in actions]
        elif kind:
            (labels if kind == "label" else counts).append(_Mark(token[0], line, len(moves)))
    skipped += [(label.line, label.text) for label in labels]
    _require_counted_in_order(counts, len(moves))
    _require_players_in_turn(labels, len(moves))
    if any(spelling[0] == "(" for _, spelling in moves):
        for note in skipped:
            notes.require_usual_axes(note)
    return moves


def _is_ending(text: str) -> bool:
    """Whether it is a short word on the result, with no number that could be a mistyped move."""
    has_number = re.search(r"\d", re.sub(rf"{_SEAT}|\b(?:1-0|0-1)\b", "", text))
    return len(text) < 200 and bool(_ENDING.search(text)) and not has_number


def _require_counted_in_order(counts: list[_Mark], total: int) -> None:
    """A number that is not part of a pair has to be a move number: of each move, or each round."""
    last, last_value = None, 0
    for count, following in pairwise([*counts, _Mark("", 0, total)]):
        value, is_bare = int(count.text.rstrip(".):")), count.text.isdigit()
        if last:
            follows = value - last_value in (1, count.moves_before - last.moves_before)
        else:
            follows = value <= count.moves_before + 1 and not (is_bare and count.moves_before)
        if not follows or following.moves_before == count.moves_before:
            if is_bare:
                raise doubt(count.line, count.text, f"be an action or a coordinate; {_FORMS}")
            raise NocrossError(f"line {count.line}: move number {value} is out of place")
        last, last_value = count, value


def _require_players_in_turn(labels: list[_Mark], total: int) -> None:
    """A label among the moves could open another game or a variation, unless it names the mover."""
    names: dict[int, str] = {}
    if all(label.moves_before <= (label.text == "moves:") for label in labels):
        return
    for label, following in pairwise([*labels, _Mark("", 0, total)]):
        seats = {max(move - 1, 0) % 2 for move in range(label.moves_before, following.moves_before)}
        is_mover = all(names.setdefault(seat, label.text) == label.text for seat in seats)
        if labels[0].moves_before or not is_mover or names.get(0, "") == names.get(1):
            raise doubt(label.line, label.text, "open other moves; list one game's moves in order")


def _unreadable(line: int, word: str) -> NocrossError:
    return NocrossError(f"line {line}: cannot read {word.strip()[:40]!r} as a move; {_FORMS}")
