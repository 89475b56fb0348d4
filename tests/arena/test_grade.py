import json

import numpy as np
import pytest

import nocross
from nocross import Rules, make_agent
from nocross.agents.perfect import PerfectAgent
from nocross.arena.critical import generate_positions
from nocross.arena.games import MatchResult
from nocross.arena.marking import grade_agent, won_games
from nocross.game.game import game_at

from common import VECTORS, StubNetwork


@pytest.fixture(scope="module")
def positions():
    return generate_positions(Rules(), 40, seed=1)


def test_positions_are_critical_distinct_and_of_many_depths(positions):
    assert len({tuple(position.game.moves) for position in positions}) == 40
    for position in positions:
        assert set() < position.winning_moves < set(position.game.legal_moves())
    assert {1, 3, 5, 7} <= {position.depth for position in positions}


@pytest.mark.parametrize("plies", [1, 3, 5])
def test_lookahead_is_right_as_deep_as_it_looks(positions, plies):
    grade = grade_agent(make_agent(f"lookahead:{plies}", 0), positions)
    assert all(score.share == 1 for depth, score in grade.by_depth.items() if depth <= plies)
    assert grade.overall.share < 1


def test_random_play_scores_what_chance_predicts(positions):
    score = grade_agent(make_agent("random", 0), positions * 50).overall
    assert score.share == pytest.approx(score.chance, abs=0.04)


def test_a_tiny_board_gives_the_few_positions_that_it_has():
    found = generate_positions(Rules(n=2), 100)
    assert sorted(position.game.moves for position in found if position.depth == 3) == [
        [start] for start in range(4)
    ]
    assert len(found) < 100


def play_won_games(*args):
    return MatchResult(tuple(game for batch in won_games(*args) for game in batch))


def test_perfect_loses_no_won_game_and_random_does():
    assert play_won_games(PerfectAgent(0), 20, Rules(n=4)).wins == 20
    assert play_won_games(make_agent("random", 0), 20, Rules(n=4)).wins < 10


def test_the_agent_is_player_1_where_the_start_loses():
    result = play_won_games(PerfectAgent(0), 20, Rules(n=3, m=1, alpha=0))
    assert result.wins == 20
    assert {game.seat for game in result.games} == {0, 1}


def test_saved_positions_give_the_same_grade(cli, tmp_path):
    path = tmp_path / "positions.jsonl"
    common = ("grade", "lookahead:2", "--games", 10, "--json")
    generated = json.loads(cli(*common, "--n", 4, "--positions", 30, "--save", path).out)
    read = json.loads(cli(*common, "--file", path).out)
    assert (generated["positions"], generated["won_games"]["games"]) == (30, 10)
    assert read == generated
    assert "exists" in cli(*common, "--save", path).error
    assert "not n=5" in cli(*common, "--file", path, "--n", 5).error


def test_a_file_is_labelled_and_what_is_left_out_is_counted(cli, tmp_path):
    paths = [[[0, 0]], [[0, 0]], [[0, 0], [2, 0]], [[1, 0]]]
    file = tmp_path / "positions.jsonl"
    text = "\r\n".join(json.dumps({"path": path}) for path in paths)
    file.write_text(text, encoding="utf-16")
    out = cli("grade", "lookahead:8", "--file", file, "--n", 3, "--games", 0).out.splitlines()
    assert out[-2].split()[:3] == ["all", "2", "100.0%"]
    assert out[-1] == "Left out: 1 repeated, 1 not critical"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"path": [[0, 0]]}\n{"path": [[0, 0], [0, 0]]}', "position 2: move 1"),
        ('{"path": [[0, 0]]}\n{"path": [], "rules": {"n": 4}}', "position 2 has n=4"),
        ('{"path": []}', "no position to grade: 1 not critical"),
        ("", "empty"),
    ],
)
def test_a_bad_file_gets_one_line(cli, tmp_path, text, cause):
    file = tmp_path / "positions.jsonl"
    file.write_text(text)
    assert cause in cli("grade", "random", "--n", 3, "--file", file).error


def test_positions_beyond_the_budget_are_left_out(cli, monkeypatch):
    monkeypatch.setattr("nocross.arena.critical.FILE_NODES", 300)
    report = json.loads(cli("grade", "random", "--file", VECTORS / "puzzles.jsonl", "--json").out)
    assert report["left_out"]["unsolved"] > 0
    assert report["positions"] + sum(report["left_out"].values()) == 24


def test_an_error_in_the_won_games_keeps_the_grade():
    asked = []

    def tiring(game):
        asked.append(game)
        if len(asked) > 30:
            raise RuntimeError("tired")
        return game.legal_moves()[0]

    with pytest.raises(RuntimeError, match="tired") as stop:
        nocross.grade(tiring, 6, rules={"n": 4})
    exam = stop.value.partial_result
    assert (exam.overall.positions, exam.partial) == (6, True)
    assert 0 < len(exam.won_games.games) < 30


class Oracle(StubNetwork):
    """A network whose value is the solver's verdict, times `sureness`."""

    def __init__(self, rules, sureness):
        super().__init__(rules)
        self.sureness = sureness

    def evaluate(self, positions):
        games = [game_at(self.rules, positions[row : row + 1]) for row in range(len(positions))]
        values = [1 if nocross.solve(game).verdict == "win" else -1 for game in games]
        return super().evaluate(positions)[0], self.sureness * np.array(values, np.float32)


@pytest.mark.parametrize(("sureness", "brier"), [(1, 0), (0.5, 1 / 16), (0, 1 / 4), (-1, 1)])
def test_a_value_is_scored_on_as_many_lost_positions_as_won_ones(sureness, brier):
    rules = Rules(n=3, m=1, alpha=0)  # under which some start points lose
    exam = nocross.grade(Oracle(rules, sureness), 8, games=0)
    value = exam.value
    assert {score.brier for score in exam.value_by_depth.values()} == {brier}
    assert (value.brier, value.even_brier) == (brier, 0.25)
    assert sum(part.positions * part.won for part in value.calibration) == value.positions / 2
    if sureness == 0.5:
        bins = [(part.predicted, part.won) for part in value.calibration]
        assert bins == [(0.25, 0), (0.75, 1)]


def test_the_command_prints_and_draws_the_values_score(cli, tmp_path):
    picture = tmp_path / "grade.svg"
    out = cli("grade", "alphazero", "--n", 4, "--positions", 6, "--games", 0, "--plot", picture).out
    assert "against 0.250 for always saying 50%" in out
    assert "a calibrated value" in picture.read_text("utf-8")


def test_a_shaped_value_is_not_taken_for_a_chance():
    model = StubNetwork(Rules(n=3))
    model.value_kind = "shaped"
    exam = nocross.grade(model, 3, games=0)
    assert (exam.value_kind, exam.summary()["value"]) == ("shaped", None)
