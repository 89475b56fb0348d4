"""Finished games are kept, and nobody else's file is lost."""

import json
from itertools import count

import pytest

import nocross
from nocross import Rules
from nocross.agents.baselines import LookaheadAgent
from nocross.game.records import read_records


def saved(path):
    return [tuple(record.game().moves) for record in read_records(path)]


@pytest.fixture
def at_move(monkeypatch):
    """Do something before the baselines' move of that number."""

    def arrange(number, act):
        select = LookaheadAgent.select_move
        moves = count(1)

        def counted(*args):
            if next(moves) == number:
                act()
            return select(*args)

        monkeypatch.setattr(LookaheadAgent, "select_move", counted)

    return arrange


@pytest.mark.parametrize("command", ["match random random", "fairness --agent random --workers 1"])
def test_games_are_on_disk_as_they_end_and_an_error_loses_none(cli, at_move, tmp_path, command):
    path = tmp_path / "games.jsonl"
    before = []

    def fail():
        before.extend(saved(path))
        raise nocross.NocrossError("out of cheese")

    at_move(1000, fail)
    outcome = cli(*command.split(), "--games", 200, "--save", path, "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, outcome.err, report["partial"]) == (2, "error: out of cheese\n", True)
    assert saved(path) == before
    assert len(before) >= report["games"] > 25


def test_a_players_error_carries_the_games_so_far(at_move):
    at_move(500, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError) as raised:
        nocross.rate(["lookahead:1"], 100)
    assert raised.value.partial_result.partial
    assert set(raised.value.partial_result.ratings) == {"lookahead:1", "random"}


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
@pytest.mark.parametrize("move", [1, 200])
def test_a_file_that_appears_meanwhile_is_left_alone(cli, at_move, tmp_path, move, overwrite):
    path = tmp_path / "games.jsonl"
    other = tmp_path / "games-2.jsonl"
    at_move(move, lambda: path.write_text("mine"))
    outcome = cli("match", "random", "random", "--games", 20, "--save", path, *overwrite)
    assert (outcome.code, path.read_text(), len(saved(other))) == (0, "mine", 20)
    assert str(other) in outcome.err


def test_a_file_is_not_replaced_before_there_is_a_game(cli, tmp_path):
    path = tmp_path / "games.jsonl"
    path.write_text("mine")
    assert cli("match", "typo", "random", "--save", path, "--overwrite").code == 2
    assert path.read_text() == "mine"


def test_a_result_saves_what_was_saved_as_it_was_played(tmp_path):
    result = nocross.match("random", "random", 30, rules=Rules(n=6), save=tmp_path / "a.jsonl")
    games = [game.moves for game in result.games]
    assert saved(result.saved_to) == saved(result.save(tmp_path / "b.jsonl")) == games


def test_a_full_disk_leaves_the_games_that_were_to_be_replaced(tmp_path):
    resource = pytest.importorskip("resource")
    result = nocross.match("random", "random", 2)
    path = result.save(tmp_path / "games.jsonl")
    before = path.read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises((OSError, nocross.NocrossError)):
            nocross.match("random", "random", 2, seed=1, save=path, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {path.name: before}
