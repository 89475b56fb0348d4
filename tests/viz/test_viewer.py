import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nocross import Game, Rules, analyse, make_agent
from nocross.agents.policy import PolicyAgent
from nocross.game.notation import point_name
from nocross.game.record import Record
from nocross.game.records import load_game, parse_moves
from nocross.study.adviser import Adviser, Advisers
from nocross.study.record_check import check_record
from nocross.viz.ending import draw_ending
from nocross.viz.lettering import plain
from nocross.viz.viewer import Viewer

from common import StubNetwork, actions, named, vectors
from window_events import click, click_at, click_button, curve, fire, lazy_figure, marks, press

GAME = "a1 c1 b2 c2 c3 b3 a2 a3"


def verdict_of(text=GAME, n=3):
    return check_record(Record.of(parse_moves(text, Rules(n=n))))


def texts(axes):
    return [text.get_text() for text in axes.texts]


def facts(axes):
    return dict(zip(texts(axes), texts(axes)[1:], strict=False))


@pytest.fixture
def viewer():
    return Viewer(lazy_figure(), verdict_of())


def test_keys_buttons_and_the_slider_step_both_ways(viewer):
    press(viewer, "left", "right", "right", "right", "left")
    assert (marks(viewer, "pen"), texts(viewer.board)) == ({"c1"}, ["0", "1"])
    click_button(viewer, "Next (→)")
    assert (marks(viewer, "pen"), viewer.slider.val) == ({"b2"}, 2)
    click_at(viewer, viewer.slider.ax.transData.transform((5.2, 0.5)))
    click_button(viewer, "Back (←)")
    assert marks(viewer, "pen") == {"c3"}
    press(viewer, "end", "right")
    assert viewer.board.get_title() == "Player 0 wins"
    press(viewer, "home")
    assert len(marks(viewer, "legal")) == 9


def test_it_plays_by_itself_and_stops_at_the_end(viewer):
    press(viewer, "end", "left", "left", " ")
    fire(viewer.timer)
    assert (viewer.playing, marks(viewer, "pen")) == (True, {"a2"})
    fire(viewer.timer)
    assert (viewer.playing, marks(viewer, "pen")) == (False, {"a3"})


def test_a_click_branches_and_the_record_is_kept(viewer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    click(viewer, "a1", "c1")
    assert len(viewer.steps) == 9
    click(viewer, "c3", "a3")
    assert "On a branch from move 2" in viewer.message.get_text()
    press(viewer, "s", "r", "s")
    assert marks(viewer, "pen") == {"c1"}
    assert load_game(Path("game.json")).moves == named("a1 c1 c3 a3", 3)
    assert load_game(Path("game-2.json")).moves == named(GAME, 3)


def test_space_plays_a_branch_again_from_where_it_leaves_the_record(viewer):
    click(viewer, "a1", "c1", "c3", "a3")
    press(viewer, " ")
    assert (viewer.playing, marks(viewer, "pen")) == (True, {"c1"})
    fire(viewer.timer)
    assert marks(viewer, "pen") == {"c3"}


def test_a_click_on_an_illegal_point_says_why(viewer):
    click(viewer, "a1", "c1", "b2", "b1")
    assert viewer.message.get_text() == "b1 is illegal: touches a1–c1"
    assert marks(viewer, "pen") == {"b2"}


def test_the_marks_and_numbers_are_the_positions(viewer):
    press(viewer, "end", "left", "left")
    assert (marks(viewer, "blunder"), marks(viewer, "wins at once")) == ({"a2", "a3"}, set())
    assert viewer.dashboard.maps["reachable"].get_title() == "Reachable points: 2"
    press(viewer, "right")
    assert marks(viewer, "wins at once") == {"a3"}
    shown = facts(viewer.dashboard.facts)
    assert (shown["pressure"], shown["blunder"]) == (f"+{0.1 * 7 / 8:.2f}", "-3.00")
    assert (shown["Reward to player 1"], shown["Moves for player 0"]) == ("-2.91", "1")
    plane = viewer.dashboard.maps["segment plane"].images[0].get_array()
    assert plane[0].tolist() == pytest.approx([0.8, 0.4, 0.8])


def test_no_fact_is_written_over_another(viewer):
    boxes = [text.get_window_extent() for text in viewer.dashboard.facts.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def dashboard_with(value, value_kind):
    logits = np.log([1, 1, 1, 1, 1, 1, 1, 3, 1])
    model = StubNetwork(Rules(n=3), logits, lambda flat: np.full(len(flat), value))
    model.value_kind = value_kind
    advisers = Advisers(Adviser(PolicyAgent(model), "stub"))
    return Viewer(lazy_figure(), verdict_of(), 0, advisers).dashboard


def shares_on(board):
    """The labels of the model's discs, by the points' names."""
    discs = [tuple(line.get_xydata()[0]) for line in board.lines if line.get_label() == "share"]
    labels = {text.get_position(): text.get_text() for text in board.texts}
    return {f"{chr(ord('a') + int(x))}{int(y) + 1}": labels[x, y] for x, y in discs}


def test_a_models_probabilities_are_on_the_board_and_its_value_in_the_chart():
    dashboard = dashboard_with(0.5, "result")
    shares = shares_on(dashboard.board)
    assert (shares.pop("b3"), list(shares.values())) == ("27%", ["9%"] * 8)
    assert curve(dashboard, "model")[:4] == [0.75, 0.75, 0.25, 0.75]


def test_a_model_with_a_budget_shows_its_searchs_visits():
    checked = verdict_of("g7 h9", 14)
    adviser = Adviser(make_agent("alphazero:40"), "alphazero:40")
    shown = shares_on(Viewer(lazy_figure(), checked, 2, Advisers(adviser)).board)
    moves = [move for move in analyse(checked.game, "alphazero:40").moves if move.visits]
    total = sum(move.visits for move in moves)
    expected = {point_name(move.move, 14): 100 * move.visits / total for move in moves}
    assert {name: int(text[:-1]) for name, text in shown.items()} == pytest.approx(expected, abs=1)


def test_a_result_stays_within_its_bounds_and_a_shaped_value_is_called_one():
    assert dashboard_with(1.08, "result").charts["chance"].get_title().endswith("(purple) 100%")
    chart = dashboard_with(2.5, "shaped").charts["return"]
    assert chart.get_title() == "Mover's shaped return: +2.50"
    assert {value for line in chart.lines[:2] for value in line.get_ydata()} == {2.5}


def test_forced_wins_are_marked_only_where_proven(monkeypatch):
    known = next(line for line in vectors("solved") if line["n"] == 3)
    start = known["start"]
    winning = known["winning_first_moves"]
    game = Game.from_moves(actions([start], 3), Rules(n=3))
    viewer = Viewer(lazy_figure(), check_record(Record.of(game)), 1)
    press(viewer, "w")
    assert marks(viewer, "forces a win") == {point_name(move, 3) for move in actions(winning, 3)}
    press(viewer, "w")
    assert not marks(viewer, "forces a win")
    monkeypatch.setattr("nocross.study.analyse.QUICK_NODES", 100)
    viewer = Viewer(lazy_figure(), verdict_of("g7 h9", 14), 2, forced_wins=True)
    assert not marks(viewer, "forces a win")
    assert texts(viewer.dashboard.facts)[-1].startswith("Solver: unknown after 100 nodes")


def test_the_ending_shows_each_moves_reward():
    figure = lazy_figure()
    draw_ending(figure, verdict_of().steps, 3, None)
    assert [axes.get_title()[:6] for axes in figure.axes] == ["Move 5", "Move 6", "Move 7"]
    assert [facts(axes)["kill"] for axes in figure.axes] == ["+0.00", "+0.00", "+3.00"]


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_as_plain_text(cli, tmp_path):
    record = {"path": [[6, 6]], "players": ["$\\bad{$ <b>", "徐\x1b\n\ud800" * 99]}
    (tmp_path / "game.json").write_text(json.dumps(record))
    assert cli("view", tmp_path / "game.json", "--save", tmp_path / "game.svg").code == 0
    assert "Player 0 ($\\bad{$ &lt;b&gt;) to move" in (tmp_path / "game.svg").read_text("utf-8")
    assert plain("a\u0378")["text"] == "a<U+0378>"


def test_a_gif_has_a_frame_for_each_move(cli, tmp_path):
    path = tmp_path / "game.gif"
    outcome = cli("view", "--n", 2, "--first", "random", "--move", 2, "--save", path)
    assert "wins after" in outcome.out
    with Image.open(path) as image:
        assert image.n_frames == 3


def test_an_illegal_record_is_drawn_as_far_as_it_is_legal(cli, tmp_path):
    (tmp_path / "game.txt").write_text("a1 c1 b1")
    outcome = cli("view", tmp_path / "game.txt", "--last", 4, "--save", tmp_path / "game.PNG")
    assert outcome.code == 1
    assert "Illegal move 2" in outcome.err
    with Image.open(tmp_path / "game.PNG") as image:
        assert image.format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--save a.jpg", "must end in .png or .svg or .gif"),
        ("--last 4 --save a.gif", "must end in .png or .svg"),
        ("--model random", "needs a network"),
        ("--judge random", "needs a network"),
        ("--lost-by mine", "no player is named 'mine': --lost-by takes lookahead:4, or seat"),
        ("game.txt --first random", "play a new game"),
        ("--n 2 --move 9 --save a.png", "there is no move 9"),
    ],
)
def test_refusals(cli, arguments, message):
    assert message in cli("view", *arguments.split()).error


@pytest.mark.slow
def test_the_script_says_when_there_is_no_display():
    script = Path(__file__).parents[2] / "viz" / "validate.py"
    environment = os.environ | {"DISPLAY": "", "WAYLAND_DISPLAY": "", "MPLBACKEND": "Agg"}
    done = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert "there is no display" in done.stderr
