import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocross import IllegalMoveError, Rules
from nocross.game.notation import path_text
from nocross.game.record import Record
from nocross.game.records import load_game, parse_moves, read_records, save_record, write_records
from nocross.support.errors import NocrossError

from common import named, random_positions

MOVES = named("g7 h9 j8")
RECORD = {"format": "nocross-game", "version": 1, "path": [[6, 6], [7, 8], [9, 7]]}
RECORD["rules"] = {"n": 14, "m": 3, "alpha": 0.8, "Emax": 12}


def wide(text):
    return "".join("\u3000" if char == " " else chr(ord(char) + 0xFEE0) for char in text)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="game.json", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        *(f"g7{gap}H9{gap}j8" for gap in [*" ,;-–→\n\t、|", ", ", " -> ", "=>", " to ", ""]),
        *(f"6,6{gap}7,8{gap}9,7" for gap in [*" ;-\n", ", ", " - ", " -> ", "--"]),
        *(f"(6,6){gap}(7, 8){gap}(9 7)" for gap in [*" ,-\n", ""]),
        "1. g7 2. h9 3. j8",
        "1.g7 h9 2.j8",
        "0) g7\n1) h9\n2) j8",
        "1: g7\n2: h9\n3: j8",
        "#1 g7\n#2 h9\n#3 j8",
        "①g7②h9③j8",
        "g7 1. h9 2. j8.",
        "move,point\n1,g7\n2,h9\n3,j8",
        "1. (6,6)\n2. (7,8)\n3. (9,7)",
        "1. 6,6\n2. 7,8\n3. 9,7",
        "1. 6 6\n2. 7 8\n3. 9 7",
        "- g7\n- h9\n- j8",
        "Game 3, P0 vs P1\n\ng7 h9\n\n \nj8\n",
        "Date: 2025-03-04 12:30\nn=14\nMoves: g7 h9 j8",
        "第3局\ng7 h9 j8",
        "Player 0: g7\nPlayer 0: h9\nPlayer 1: j8",
        "# a quick one\ng7 h9 j8  # resigned",
        "```text\ng7 h9 j8\n```",
        wide("G7,H9;J8"),
        wide("(6,6) (7,8),(9,7)"),
        "path = [(6, 6), (7, 8), (9, 7)]",
        "[(np.int64(6), np.int64(6)), (7, 8), (9.0, 7.0)]",
        json.dumps(RECORD["path"], indent=2),
        '["g7", "h9", "j8"]',
        "[90, 119, 107]",
        "Game 1\n[ 90 119\n 107]",
        "6 6\n7 8\n9 7",
        "6\t6\n7\t8\n9\t7",
        "6, 6\n7, 8\n9, 7",
        "g7 (7,8) j8",
        "x,y\n6,6\n7,8\n9,7",
        "My game\n\nY;X;note\n6;6;\n8;7;good\n7.0;9;\n;;",
        '"move","x","y"\n"1","6","6"\n"2","7","8"\n"3","9","7"',
        "| x | y |\n|---|---|\n| 6 | 6 |\n| 7 | 8 |\n| 9 | 7 |",
        "# y x\n6.000e+00 6\n8 7\n7 9",
        "#,x,y\n1,6,6\n2,7,8\n3,9,7",
        'x,y,note\n6,6,"two\n\nlines"\n7,8,"or ""else""\n1,2"\n9,7,',
        '"my\nnote";x;y\r\n"see\r\nhttp://a.b";6;6\r\n"not # j8";7;8\r\n;9;7',
        'x,y,note\n6,6,"never closed\n7,8,\n9,7,"fine"',
        'x,y,note\n6,6,good\n7,8,"\n9,7,"',
        'x;y;by;note\r\n6;6;";a\r\n7;8;"";b\r\n9;7;";c',
        'x\ty\tnote\n6\t6\t" \n7\t8\t"\n9\t7\t"',
        'x,y,note\n6,6,"\n7,8,"\n9,7,"two\nlines"',
        'x,y,note\n6,6,"\nbelow"\n7,8,","\n9,7,',
        "x  y\n6  6\n7  8\n9  7",
    ],
)
def test_typed_forms_give_the_same_game(text):
    assert parse_moves(text, Rules()).moves == MOVES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g7\nhh9\nj8", "line 2: cannot read 'hh9'"),
        ("gg7\nh9", "line 1: cannot read 'gg7'"),
        ("\u04413\nd4", "line 1: cannot read"),
        ("g 7\nh9", "line 1: cannot read 'g'"),
        ("g7 h9²", "line 1: cannot read"),
        ("hello", "line 1: cannot read 'hello'"),
        ("Game 1\ng7\nGame 2\nh9", "line 3: cannot read 'game'"),
        ("Opening g7\nh9 j8", "line 1: 'g7' could be a move or part of a title"),
        ("开局g7\nh9 j8", "line 1: 'g7' could be a move"),
        ("start 6,6\n7,8", "line 1: '6,6' could be a move"),
        ("g7\nh9 # j8", "line 2: 'j8' could be a move or part of a comment"),
        ("Small game, n=5\na1 b2", "line 1 says n=5.*pass --n 5"),
        ("90 119 107", "line 1: 90 could be an action"),
        ("6,6,7,8", "line 1: 6 could be an action"),
        ("g7\n119\nj8", "line 2: 119 could be an action"),
        ("g7 1 h9", "line 1: 1 could be an action"),
        ("(6,6) (7,8,9)", "line 1: 7 could be"),
        ("1. g7\n2. h9\n4. j8", "line 3: move number 4 is out of place"),
        ("1. g7\n2.\n3. j8", "line 2: move number 2 is out of place"),
        ("(6,6)\n(7.5,8)", "line 2: expected a whole number, not '7.5'"),
        ("x,y\n6,6\n7,", "line 3, column y"),
        ('x,y,note\n6,6,"two\nlines"\n7,,', "line 4, column y"),
        ('x,y\n"6\n7",6', "line 2, column x"),
        ('x,y,note\n6,6,"open\n7,8,5"\n9,7,', "line 2: a move .* could be part of a quoted cell"),
        ('x,y,note\n6,6,\n7,8,"\n9,7,shut"', "line 3: a move .* could be part of a quoted cell"),
        ("x,y\n#N/A,6\n7,8", "line 2, column x"),
        ("6,6\n#VALUE!,8", "line 2: cannot read 'value'"),
        ("x,y\n6,6,7,8", "line 2: the row has more cells"),
        ("x,y,x,y\n6,6,7,8", "line 1: the table has more than one"),
        ("g7 z9", "move 1 .*z9 is off the 14×14 board"),
        ("a0", "move 0 .*a0 is off"),
        ("(-1, 3)", r"\(-1, 3\) is off"),
        ("-1,3", r"\(-1, 3\) is off"),
        ("[90, 196]", "action 196 is off"),
        ("[-1]", "action -1 is off"),
        ("g7 h9 g7", "move 2 .*g7 is illegal"),
    ],
)
def test_doubtful_text_is_refused_with_its_cause(text, message):
    with pytest.raises(NocrossError, match=message):
        parse_moves(text, Rules())


@given(st.text('ag179 ,.-()[]{}"\n:#xye', max_size=30))
def test_any_text_gives_a_game_or_a_message(text):
    try:
        game = parse_moves(text, Rules())
    except NocrossError:
        return
    assert parse_moves(path_text(game.moves, 14), Rules()).moves == game.moves


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["g7\nh9\nj8\n", json.dumps(RECORD, indent=1)])
def test_files_saved_on_windows(saved, text, encoding):
    assert load_game(saved(text.replace("\n", "\r\n"), encoding=encoding)).moves == MOVES


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("\ufeffg7 h9 j8", "utf-16-be"),
        ("第3局\ng7 h9 j8", "utf-16"),
        ("g7 → h9 → j8", "utf-8"),
        ("MZ against AB\ng7 h9 j8", "utf-8"),
        ("José\ng7–h9–j8", "cp1252"),
    ],
)
def test_short_files_that_mislead_a_detector_of_encodings(saved, text, encoding):
    assert load_game(saved(text, encoding=encoding)).moves == MOVES


def test_a_path_may_be_a_string(tmp_path):
    record = Record.of(parse_moves("g7 h9 j8"))
    write_records(str(tmp_path / "games.jsonl"), [record, record])
    assert list(read_records(str(tmp_path / "games.jsonl"))) == [record, record]
    assert load_game(str(save_record(record, str(tmp_path / "game.json")))).moves == MOVES


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{json.dumps(RECORD)}\n```",
        f"// my game\n{json.dumps(RECORD)}",
        json.dumps([RECORD], indent=2),
        json.dumps(json.loads(json.dumps(RECORD), parse_int=float)),
    ],
)
def test_json_forms_give_the_same_game(saved, text):
    assert load_game(saved(text)).moves == MOVES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RECORD | {"version": 2}, "newer nocross"),
        (RECORD | {"format": "other"}, "not a game record"),
        (RECORD | {"rules": {"n": 99}}, "n must be"),
        (RECORD | {"rules": {"size": 5}}, "a rule must be one of"),
        (RECORD | {"rules": {"alpha": float("nan")}}, "alpha must be a finite number"),
        (RECORD | {"n": 5}, '"n" is misplaced'),
        (RECORD | {"path": [[6, 6], [True, 8]]}, r"path\[1\] must be a pair"),
        (RECORD | {"players": "me"}, "players must be"),
        (RECORD | {"result": "draw"}, "result must be"),
        ('{"path": [],\n"path": [[1, 1]]}', "'path' has two values"),
        ('{"path":\n[[6, 6],]}', "line 2, column 9: bad JSON: a comma with nothing after it"),
        ('{"path": [[' + "9" * 5000 + ", 1]]}", "bad JSON"),
        ('{"path": []}\n{"path": []}', "more than one game"),
        (" \n", "empty"),
        ("[" * 17 + "90" + "]" * 17, "limit of 16"),
        ('{"path": [], "notes": ' + "[" * 16 + "]" * 16 + "}", "limit of 16"),
        ('{"path": ' + "[" * 100_000, "limit of 16"),
        ("title\n" * 10_001, "limit of 10,000 lines"),
        ("g7 " * 400_000, "limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_files_are_refused_by_name(saved, content, message):
    with pytest.raises(NocrossError, match=f"game.json.*{message}"):
        load_game(saved(content))


def test_rules_serve_typed_text_and_never_override_a_record(saved):
    assert load_game(saved("a1 b2"), Rules(n=3)).moves == [0, 4]
    with pytest.raises(NocrossError, match="was played with n=14"):
        load_game(saved(RECORD), Rules(n=12))
    with pytest.raises(IllegalMoveError, match="too far"):
        load_game(saved(RECORD | {"rules": {"m": 1}}))


def test_records_survive_a_round_trip(tmp_path):
    games = random_positions(Rules(n=5, m=1.5, alpha=0.25), games=2)
    records = [Record.of(game, ("$a$", "徐")) for game in games]
    write_records(tmp_path / "games.jsonl", records)
    assert list(read_records(tmp_path / "games.jsonl", Rules())) == records


def test_a_long_collection_names_its_bad_line(saved):
    line = json.dumps(RECORD | {"notes": "x" * 100_000}) + "\n"
    with pytest.raises(NocrossError, match="line 13: path must be"):
        list(read_records(saved(line * 12 + '{"path": 1}', "games.jsonl"), Rules()))
