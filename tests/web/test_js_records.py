"""Records, links and saved games. Never regenerate tests/web/stored/: add to it."""

import base64
import json
import random
import re
from pathlib import Path

import pytest

from nocross import Game, Rules, __version__
from nocross.game.record import Record
from nocross.game.records import parse_moves
from nocross.support.errors import NocrossError

from common import named, random_positions
from typed_samples import READ, REFUSED
from visitor import case

STORED = Path(__file__).parents[1] / "stored/web"
GAME = Game.from_moves(named("g7 h9 j8"))
RECORD = json.loads(Record.of(GAME).to_json())
LINE = json.dumps(RECORD)


@pytest.fixture
def upload(js):
    def upload(contents):
        files = (item if isinstance(item, bytes) else item.encode() for item in contents)
        return js("file", (base64.b64encode(file).decode() for file in files))

    return upload


@pytest.fixture(scope="module")
def games():
    rules = [Rules(), Rules(n=26, m=1.1, alpha=1 / 3, Emax=1e21), Rules(n=2, alpha=1e-7)]
    return [game for each in rules for game in random_positions(each)]


def assert_refused(results, messages):
    for result, message in zip(results, messages, strict=True):
        assert re.search(message, result.get("refused", "")), (result, message)


def test_records_cross_between_python_and_the_browser(js, upload, games):
    records = [Record.of(game, ("徐", "<b>")) for game in games]
    written = js("record", (case(game, players=["徐", "<b>"]) for game in games))
    read = upload(record.to_json() for record in records)
    for results in (written, read):
        assert [Record.from_json(data, Rules(n=5)) for data in results] == records


def test_files_as_people_save_them(upload):
    texts = [json.dumps(RECORD, indent=1).replace("\n", "\r\n"), "g7\r\nh9\r\nj8\r\n"]
    encodings = ["utf-8", "utf-16-le", "utf-16-be"]
    files = [f"\ufeff{text}".encode(encoding) for text in texts for encoding in encodings]
    files.append("Café\ng7 h9 j8".encode("cp1252"))
    for file, result in zip(files, upload(files), strict=True):
        assert result.get("path") == RECORD["path"], (file, result)


def test_the_page_reads_the_samples_that_python_does(upload):
    for text, got in zip(READ, upload(READ), strict=True):
        assert "path" in got, (text, got)
        assert Record.from_json(got, Rules(n=2)) == READ[text], text
    for (text, message), got in zip(REFUSED.items(), upload(REFUSED), strict=True):
        assert "refused" in got, text
        if line := re.match(r"line \d+:", message):
            assert got["refused"].lower().startswith(line[0]), text


def test_it_says_which_rules_it_assumed(upload):
    texts = ["g7 h9", "Board 3x3\na1 c1", '{"path": []}', LINE]
    rules = ["n", "m", "alpha", "Emax"]
    assert [got["assumed"] for got in upload(texts)] == [rules, rules[1:], rules, []]


@pytest.mark.parametrize("padding", [0, 400_000])
def test_every_game_of_a_collection_is_read_up_to_a_line_that_was_cut_off(upload, padding):
    games = [RECORD | {"players": ["徐", str(k)], "forfeit": "no time"} for k in range(6)]
    text = "".join(json.dumps(game | {"notes": "x" * padding}) + "\n" for game in games)
    whole, wide, cut = upload([text, text.encode("utf-16"), text + LINE[:-9]])
    assert whole["games"] == wide["games"] == cut["games"] == [g | {"assumed": []} for g in games]
    assert cut["refused"] == "Line 7 is cut off."


def test_bad_files_are_refused_with_their_cause(upload):
    changes = {
        "newer nocross": {"version": 2},
        'version must be .*not "one"': {"version": "one"},
        "not a game record": {"format": "other"},
        r"n must be .*2, 3, … 26.*99": {"rules": {"n": 99}},
        "alpha must be": {"rules": {"alpha": None}},
        "“size” is not a rule": {"rules": {"size": 5}},
        "“n” is misplaced": {"n": 5},
        r"path\[1\] must be a pair": {"path": [[6, 6], [True, 8]]},
        "“players” must be": {"players": "me"},
        r"Move 0 .*\(14, 0\) is off the 14×14": {"path": [[14, 0]]},
    }
    files = {message: json.dumps(RECORD | change) for message, change in changes.items()} | {
        '"path" appears twice': '{"path": [], "path": [[1, 1]]}',
        "line 2 is not valid JSON": f"{LINE}\n{LINE[:-9]}\n{LINE}",
        "nested too deeply": '{"path": ' + "[" * 100_000,
        "Move 2 .*g7 is illegal": "g7 h9 g7",
        "Line 2: cannot read “hh9”": "g7\nhh9\nj8",
        "Line 1: “g7” could be a move": "Opening g7\nh9 j8",
        "Line 1: cannot read “90”": "90 119 107",
        "Line 3: move number 4": "1. g7\n2. h9\n4. j8",
        "Line 2: cannot read “2”": "0 g7\n2 j8",
        "no moves": " \n",
        "not a text file": b"\x89PNG\r\n\x1a\n\0" + b"picture" * 9,
        "1 MiB": "g7 " * 400_000,
    }
    assert_refused(upload(files.values()), files)


def test_both_readers_make_the_same_of_any_text(upload):
    pieces = [*' \n\n\t,;-.:#()[]="', "g7", "h9", "(6,6)", "(7 8)", "1.", "2.", "90", "119", "7"]
    pieces += ["0 ", "1 ", "2\n", "game", " resigns", "Me: ", "P1", "9x9", "x,y\n", "6,6\n", "row"]
    rng = random.Random(0)
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(6000)]
    read = 0
    for text, got in zip(texts, upload(texts), strict=True):
        try:
            game = parse_moves(text)
        except NocrossError:
            game = Game()
        assert got.get("path", []) == [list(point) for point in game.path], (text, got)
        read += bool(game.path)
    assert read > 300


def test_links_hold_any_game_and_are_never_misread_when_cut_short(js, games):
    links = js("writeLink", map(case, games))
    read = [Record.from_json(data, Rules(n=5)) for data in js("readLink", links)]
    assert read == [Record.of(game) for game in games]
    longest = max(links, key=len)
    assert all(
        "refused" in got for got in js("readLink", (longest[:i] for i in range(len(longest))))
    )


def test_a_link_may_bring_the_end_of_its_sentence(js):
    endings = [".", "...", ").", ",", "!", "%22", "%3E", "。", "%E3%80%82%E6%9D%A5", ".%20Try%20it"]
    for got in js("readLink", (f"#moves=g7h9j8&v=1{ending}" for ending in endings)):
        assert got == RECORD


def test_bad_links_are_refused_with_their_cause(js):
    links = {
        "#moves=g7&v=2": "newer nocross",
        "#moves=g7&v=12.": "version, 12, is from a newer",
        "#moves=g7&v=1.5": "whole number from 1, not 1.5",
        "#moves=g7%3Cb%3E&v=1": "“<b>” is not a move",
        "#moves=g7n14&v=1": "Move 1 .*too far",
        "#n=0x10&moves=&v=1": "n must be",
        "#m=&moves=&v=1": "m must be",
        "#__proto__=1&moves=&v=1": "is not a rule",
        "#%": "not a whole game link",
    }
    assert_refused(js("readLink", links), links.values())


def test_a_saved_game_and_its_record_say_which_nocross_wrote_them(js):
    (text,) = js("writeSaved", [case(GAME)])
    saved = json.loads(text)
    assert saved["nocross"] == saved["game"]["nocross"] == __version__
    (read,) = js("saved", [text])
    assert read["fault"] is None
    assert read["game"] == RECORD


def test_version_1_links_and_saved_games_still_open(js):
    (linked,) = js("readLink", [(STORED / "v1/link.txt").read_text().strip()])
    rules = Rules(n=9, m=2.5, alpha=0.25, Emax=1e21)
    assert Record.from_json(linked, Rules()) == Record(rules, ((4, 4), (6, 5), (5, 7)))
    preferences = {"language": "zh", "theme": "dark", "estimate": "hide"}
    assert js("saved", [(STORED / "v1/saved.json").read_text()]) == [
        {
            "game": RECORD,
            "computers": [None, {"level": "keen", "model": None}],
            "preferences": preferences,
            "fault": None,
        }
    ]
    unreadable = {"{": "damaged", '{"version": 99}': "newer", '{"version": 1}': "damaged"}
    assert [got["fault"] for got in js("saved", unreadable)] == [*unreadable.values()]


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_a_saved_game_that_is_cut_anywhere_keeps_the_moves_before_the_cut(js, version):
    stored = json.loads((STORED / version / "storage.json").read_text())
    for text in (text for name, text in stored.items() if " game " in name):
        path = json.loads(text)["game"]["path"]
        start = text.index('"path"')
        for cut, got in enumerate(js("saved", (text[:cut] for cut in range(len(text))))):
            assert got["fault"] == "damaged"
            assert got["game"]["path"] == path[: text[start:cut].count("]")]
