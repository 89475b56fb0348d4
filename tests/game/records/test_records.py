import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocross import IllegalMoveError, Rules
from nocross.game.notation import path_text
from nocross.game.record import Record
from nocross.game.records import load_game, parse_moves, read_records, write_records
from nocross.support.errors import NocrossError

from common import named, random_positions
from typed_samples import READ, REFUSED

MOVES = named("g7 h9 j8")
RECORD = {"format": "nocross-game", "version": 1, "path": [[6, 6], [7, 8], [9, 7]]}
RECORD["rules"] = {"n": 14, "m": 3, "alpha": 0.8, "Emax": 12}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="game.json", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("text", READ)
def test_each_sample_gives_its_game(saved, text):
    game = load_game(saved(text))
    assert Record.of(game) == READ[text]


@pytest.mark.parametrize("text", REFUSED)
def test_doubtful_text_is_refused_with_its_cause(saved, text):
    with pytest.raises(NocrossError, match=REFUSED[text]):
        load_game(saved(text))


def test_rules_in_typed_text_count_as_a_records_own(saved):
    assert parse_moves("3x3 a1 c1", {"m": 2}).rules == Rules(n=3, m=2)
    assert parse_moves("The empty board (n=3, m=3, alpha=0.8, Emax=12)").rules == Rules(n=3)
    with pytest.raises(NocrossError, match=r"own rules \(n=3, .*not n=5"):
        parse_moves("3x3 a1 c1", Rules(n=5))
    with pytest.raises(NocrossError, match=r"own rules \(n=3, .*not n=5"):
        load_game(saved("3x3 a1 c1"), Rules(n=5))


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


def test_a_game_is_picked_by_its_number(saved):
    path = saved('{"path": [[0, 0]]}\n{"path": [[1, 1]]}')
    assert load_game(path, {"n": 3}, number=2).moves == [4]


def test_a_path_may_be_a_string(tmp_path):
    record = Record.of(parse_moves("g7 h9 j8"))
    write_records(str(tmp_path / "games.jsonl"), [record, record])
    assert list(read_records(str(tmp_path / "games.jsonl"))) == [record, record]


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
        ('{"path":\n[[6, 6],]}', "line 2, column [89]: bad JSON: a comma with nothing after it"),
        ('{"path": [[' + "9" * 5000 + ", 1]]}", "bad JSON"),
        ('{"path": []}\n{"path": []}', "more than one game"),
        (" \n", "empty"),
        ('{"path": ' + "[" * 100_000, "nested too deeply"),
        ("g7\n" * 400_000, "a file of over 1 MiB needs a whole record on each line"),
        ("g7 " * 400_000, "limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_files_are_refused_by_name(saved, content, message):
    with pytest.raises(NocrossError, match=f"game.json.*{message}"):
        load_game(saved(content))


def test_rules_serve_typed_text_and_never_override_a_record(saved):
    assert load_game(saved("a1 b2"), Rules(n=3)).moves == [0, 4]
    with pytest.raises(NocrossError, match=r"own rules \(n=14, .*not n=12"):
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("padding", [0, 400_000])
def test_a_last_line_that_was_cut_off_is_named_and_costs_no_other(saved, caplog, padding, encoding):
    line = json.dumps(RECORD | {"players": ["徐", "b"], "notes": "x" * padding})
    for cut in (1, 30, line.index("}") + 1, line.index("\\u") + 3, len(line) - 1):
        caplog.clear()
        path = saved(f"{line}\n" * 3 + line[:cut], "games.jsonl", encoding)
        assert [record.players for record in read_records(path)] == [("徐", "b")] * 3
        assert caplog.messages == [f"{path}: line 4 is cut off, and was left out"]


@pytest.mark.parametrize("text", ['{"path": [[6', '{"path": []}\n{"path": [[6\n{"path": []}'])
def test_other_damage_is_refused(saved, text):
    with pytest.raises(NocrossError, match="bad JSON"):
        list(read_records(saved(text, "games.jsonl")))


def test_a_collection_of_any_length_is_read_a_line_at_a_time(saved):
    path = saved((json.dumps(RECORD) + "\n") * 2, "games.jsonl")
    with path.open("ab") as file:
        file.truncate(2**31)
    records = read_records(path)
    assert [next(records).game().moves for _ in range(2)] == [MOVES] * 2
    with pytest.raises(NocrossError, match="line 3 is over the limit of 1 MiB"):
        next(records)
