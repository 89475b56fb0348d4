"""Ctrl-C keeps what is finished."""

import json
import signal
from itertools import count

import pytest

import nocross
from nocross import Game, Interrupted, Rules, make_agent
from nocross.agents.baselines import LookaheadAgent
from nocross.game.records import read_records
from nocross.search import lookahead
from nocross.study import check as check_module


@pytest.fixture
def stop_at(monkeypatch):
    """Send this process a signal at the start of a function's call of that number."""

    def arrange(call, owner=LookaheadAgent, name="select_move", number=signal.SIGINT):
        function = getattr(owner, name)
        calls = count(1)

        def counted(*args):
            if next(calls) == call:
                signal.raise_signal(number)
            return function(*args)

        monkeypatch.setattr(owner, name, counted)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_match_prints_and_saves_the_games_so_far(cli, stop_at, tmp_path, number):
    stop_at(500, number=number)
    path = tmp_path / "games.jsonl"
    outcome = cli("match", "lookahead:2", "random", "--games", 5000, "--save", path, "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["partial"]) == (130, True)
    assert report == nocross.match("lookahead:2", "random", report["games"]).summary() | {
        "partial": True
    }
    assert len(list(read_records(path, Rules()))) // 2 == report["games"] // 2 > 5


def test_a_search_finishes_its_games_pair_by_pair_even_against_a_batched_policy():
    done = []
    nocross.match("ppo:2", "ppo", 4, on_progress=lambda stage, games, total: done.append(games))
    assert done == [0, 2, 4]


def test_a_stop_before_any_result_writes_nothing(cli, stop_at, tmp_path):
    stop_at(1)
    outcome = cli("match", "random", "random", "--save", tmp_path / "games.jsonl")
    assert (outcome.code, outcome.out, list(tmp_path.iterdir())) == (130, "", [])
    assert "before there was any result" in outcome.error


@pytest.mark.parametrize(("call", "unmet"), [(150, True), (1000, False)])
def test_a_round_robin_rates_and_draws_what_was_played(cli, stop_at, tmp_path, call, unmet):
    stop_at(call)
    path = tmp_path / "ladder.svg"
    outcome = cli("rate", "lookahead:1", "lookahead:2", "--workers", 1, "--plot", path)
    lines = outcome.out.splitlines()
    assert (outcome.code, lines[-1][:14]) == (130, "Partial result")
    assert sum(line.split().count("-") for line in lines[2:5]) == 3 + 2 * unmet
    assert "Up to 100 games" in path.read_text()


def test_fairness_reports_the_games_so_far(cli, stop_at):
    stop_at(2000)
    outcome = cli("fairness", "--agent", "random", "--workers", 1, "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["partial"]) == (130, True)
    assert 0 < sum(report["games_by_start"]) == report["games"] < 1000


def test_a_grade_keeps_its_positions_and_answers(cli, stop_at, tmp_path):
    stop_at(200)
    path = tmp_path / "positions.jsonl"
    outcome = cli("grade", "random", "--n", 4, "--save", path, "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["partial"], report["won_games"]) == (130, True, None)
    assert 0 < len(list(read_records(path, Rules()))) == report["positions"] < 300


def test_a_grade_keeps_its_won_games():
    asked = []

    def tiring(game):
        asked.append(len(game.moves))
        if len(asked) > 40:
            raise KeyboardInterrupt
        return game.legal_moves()[0]

    with pytest.raises(Interrupted) as stop:
        nocross.grade(tiring, 5, games=40, rules={"n": 4})
    exam = stop.value.result
    assert (exam.partial, exam.overall.positions) == (True, 5)
    assert 0 < len(exam.won_games.games) < 40


def test_checks_report_the_games_so_far(cli, stop_at, tmp_path):
    path = tmp_path / "games.jsonl"
    nocross.match("random", "random", 40, rules={"n": 3}).save(path)
    stop_at(20, check_module, "check_record")
    outcome = cli("check", path)
    assert (outcome.code, outcome.out.count(": Legal: ")) == (130, 16)
    assert "Partial result" in outcome.out
    stop_at(20, check_module, "check_record")
    outcome = cli("check", "--random", 40, "--n", 3, "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["games"], report["partial"]) == (130, 16, True)


def test_the_deepest_lookahead_hears_a_signal(stop_at):
    # Searching to its end would take hours, so only a search in short steps gets this far.
    game = Game.from_moves([90, 91])
    stop_at(400, lookahead, "_forced_within")
    with pytest.raises(KeyboardInterrupt):
        make_agent("lookahead:12").select_move(game)
    assert game.moves == [90, 91]
