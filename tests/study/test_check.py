import json

import pytest

from nocross import NoCrossLinesEnv, Rules, check_random
from nocross.encoding import rewards
from nocross.game.records import read_records
from nocross.game.reference import Reference
from nocross.study import check as check_module

from common import actions, vectors


@pytest.fixture
def typed(tmp_path):
    def save(text):
        (tmp_path / "game.txt").write_text(text, encoding="utf-8")
        return tmp_path / "game.txt"

    return save


def position(path, rules):
    reference = Reference(rules)
    for point in path:
        reference = reference.after(point)
    return reference


@pytest.mark.parametrize("vector", vectors("games"))
def test_the_reference_reproduces_the_known_games(vector):
    reference = Reference(Rules(**vector["rules"]))
    for point, known in zip(vector["path"], vector["after"], strict=True):
        reference = reference.after(tuple(point))
        assert sorted(actions(reference.legal, reference.rules.n)) == known["legal"]
        assert reference.energies == pytest.approx(known["energy"])


def test_the_reachable_area_ends_at_the_line():
    wall = [(2, 0), (2, 2), (2, 4), (3, 4)]
    right = {(x, y) for x in (3, 4) for y in range(5)} - {(3, 4)}
    assert position(wall, Rules(n=5)).reachable() == right
    assert len(position([(2, 1), *wall[1:]], Rules(n=5)).reachable()) == 25 - 5


@pytest.mark.parametrize(
    "rules",
    [
        (),
        ("--n", 2),
        ("--n", 5, "--m", 1.5, "--alpha", 1, "--emax", 2),
        pytest.param(("--n", 26), marks=pytest.mark.slow),
    ],
)
def test_the_env_agrees_with_the_reference(cli, rules):
    outcome = cli("check", "--random", 5, "--json", *rules)
    report = json.loads(outcome.out)
    assert (outcome.code, report["ok"], report["games"]) == (0, True, 5)
    assert report["positions"] >= 5 * 4


@pytest.mark.parametrize("term", ["pressure", "blunder", "kill", "win", "missed_kill"])
def test_a_wrong_weight_fails_the_check(cli, monkeypatch, term):
    monkeypatch.setitem(rewards._BOTH_SEATS, term, 0.5)
    outcome = cli("check", "--random", 3)
    assert outcome.code == 1
    assert f", {term} is " in outcome.out


@pytest.mark.parametrize(
    ("part", "index", "value", "message"),
    [
        ("mask", 0, 1, "the env's mask allows illegal points: a1"),
        ("mask", 2, 0, "the env's mask lacks legal points: c1"),
        ("observation", 2 * 9, 0, "the observation has the wrong segment plane"),
        ("observation", 3 * 9, float("nan"), "the observation has the wrong energies"),
    ],
)
def test_a_broken_env_fails_the_check(cli, typed, monkeypatch, part, index, value, message):
    honest_step = NoCrossLinesEnv.step

    def step(env, action):
        result = honest_step(env, action)
        if action == 4:
            (result[4]["action_mask"] if part == "mask" else result[0])[index] = value
        return result

    monkeypatch.setattr(NoCrossLinesEnv, "step", step)
    outcome = cli("check", typed("a1 b2 c2"), "--n", 3)
    assert (outcome.code, outcome.out) == (1, f"Disagreement: after move 1, {message}\n")
    assert cli("check", "--random", 50, "--n", 3).code == 1


def test_a_legal_record_gives_its_result(cli, typed):
    outcome = cli("check", typed("a1 b1 b2 a2"), "--n", 2)
    assert outcome.code == 0
    assert outcome.out.startswith("Legal: Player 0 wins after 3 segments (n=2,")
    assert "unfinished: Player 1 to move after 1 segment (" in cli("check", typed("g7 h9")).out


def test_the_first_illegal_move_is_reported(cli, typed):
    outcome = cli("check", typed("a1 c1 b2 b1 z9"), "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["ok"], len(report["path"])) == (1, False, 3)
    reason = "b1 is illegal: touches a1–c1"
    assert report["illegal_move"] == {"number": 3, "point": [1, 0], "reason": reason}


def test_a_false_result_is_reported(cli, typed):
    record = {"rules": {"n": 2}, "path": [[0, 0], [1, 0], [1, 1], [0, 1]], "result": {"winner": 1}}
    outcome = cli("check", typed(json.dumps(record)))
    assert outcome.code == 1
    assert "says that player 1 won, but player 0 did" in outcome.out


def test_refusals(cli, typed):
    assert "either a record" in cli("check").error
    assert "line 2: cannot read 'h99x'" in cli("check", typed("g7\nh99x")).error
    assert "leave out --n" in cli("check", typed('{"rules": {}, "path": []}'), "--n", 5).error
    assert "no game 2" in cli("check", typed("g7"), "--game", 2).error


def test_a_match_keeps_its_games(cli, tmp_path):
    path = tmp_path / "new" / "games.jsonl"
    command = ("match", "lookahead:2", "random", "--games", 6, "--n", 5, "--json", "--save", path)
    wins = json.loads(cli(*command).out)["wins"]
    records = list(read_records(path, Rules()))
    assert [record.players.index("random") for record in records] == [1, 0] * 3
    assert sum(record.players[record.winner] == "lookahead:2" for record in records) == wins
    checked = cli("check", path)
    assert (checked.code, checked.out.count(": Legal: ")) == (0, 6)
    fourth = json.loads(cli("check", path, "--game", 4, "--json").out)
    assert (fourth["game"], tuple(map(tuple, fourth["path"]))) == (4, records[3].path)


@pytest.mark.slow
def test_workers_check_the_same_games(monkeypatch):
    monkeypatch.setattr(check_module, "_GAMES_WORTH_WORKERS", 1)
    monkeypatch.setattr(check_module, "_JOBS_PER_ROUND", 1)
    done = []
    result = check_random(50, rules={"n": 3}, workers=2, on_progress=lambda *at: done.append(at))
    assert result == check_random(50, rules={"n": 3})
    assert (result.games, done[0], done[-1]) == (50, ("Checking", 0, 50), ("Checking", 50, 50))


def test_a_match_replaces_a_file_only_when_told_to(cli, tmp_path):
    path = tmp_path / "games.jsonl"
    path.write_text("mine")
    command = ("match", "random", "random", "--games", 2, "--save")
    assert "exists" in cli(*command, path).error
    assert "cannot write" in cli(*command, path / "inside.jsonl").error
    assert "must end in .jsonl" in cli(*command, tmp_path / "games.txt").error
    assert path.read_text() == "mine"
    assert cli(*command, path, "--overwrite").code == 0
    assert len(path.read_text().splitlines()) == 2


def test_a_forfeit_is_named(cli, typed):
    record = {"path": [[0, 0], [2, 0]], "players": ["me", "it"], "forfeit": "exited with status 1"}
    path = typed(json.dumps(record))
    assert cli("check", path).out.startswith(
        "Legal: Player 1 (it) forfeited ('exited with status 1') after 1 segment"
    )
    assert json.loads(cli("check", path, "--json").out)["forfeit"] == record["forfeit"]
