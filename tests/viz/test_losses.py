"""Going through a player's losses, with its beliefs beside the review's findings."""

import numpy as np
import pytest
from matplotlib.text import Text

import nocross
from nocross import Game, NocrossError, Rules
from nocross.agents.policy import PolicyAgent
from nocross.game.notation import point_name
from nocross.game.record import Record
from nocross.study.adviser import Adviser, Advisers
from nocross.study.record_check import check_record
from nocross.viz import view
from nocross.viz.viewer import Viewer

from common import StubNetwork
from window_events import curve, fire, lazy_figure, marks, notes, press

SMALL = Rules(n=4)


@pytest.fixture(scope="module")
def played():
    return nocross.match("random", "lookahead:1", 8, rules=SMALL)


@pytest.fixture
def opened(monkeypatch):
    """Call `view`, and get the window that it would have waited for."""
    windows = []
    monkeypatch.setattr("nocross.viz.window.open_window", lambda title: lazy_figure())
    monkeypatch.setattr(Viewer, "run", lambda viewer: windows.append(viewer))

    def open_view(*args, **keywords):
        view(*args, **keywords)
        return windows[-1]

    return open_view


def last_thrown_win(game):
    """The number of the last move from a won position to a lost one, and the winning moves."""
    for number in reversed(range(len(game.moves))):
        winning = nocross.solve(Game.from_moves(game.moves[:number], game.rules)).winning_moves
        if winning and game.moves[number] not in winning:
            return number, winning
    return None, []


def test_keys_go_from_one_losss_deciding_mistake_to_the_next(opened, played, tmp_path):
    lost = [number for number, game in enumerate(played.games, 1) if game.won]
    assert 1 < len(lost) < 8
    viewer = opened(played.save(tmp_path / "games.jsonl"), lost_by="lookahead:1")
    for number in lost:
        game = viewer.checked.game
        assert tuple(game.moves) == played.games[number - 1].moves
        assert viewer.index == (last_thrown_win(game)[0] or len(game.moves))
        assert f"Game {number} " in notes(viewer.dashboard)
        press(viewer, "n")
    assert "games.jsonl" in viewer.message.get_text()  # which has no more
    press(viewer, *["p"] * len(lost))
    assert viewer.checked.moves == played.games[lost[0] - 1].moves
    assert viewer.message.get_text() == "lookahead:1 lost no earlier game"


def test_without_a_player_the_keys_go_through_every_game_whatever_its_board(opened):
    games = [Game.from_moves([0, 1], Rules(n=3)), Game.from_moves([5], SMALL)]
    viewer = opened(games)
    press(viewer, "pagedown", "end")
    assert (marks(viewer, "pen"), len(marks(viewer, "point"))) == ({"b2"}, 16)
    press(viewer, "pagedown")
    assert viewer.message.get_text().endswith("has no game 3: its last is game 2")


def test_new_games_go_on_until_the_player_loses_and_never_repeat(opened):
    first = StubNetwork(SMALL)
    second = StubNetwork(SMALL, -np.arange(16.0) % 5)
    second.name = "mine"
    viewer = opened(first=first, second=second, lost_by=second)
    games = []
    for _ in range(2):
        games.append(viewer.checked.game)
        press(viewer, "n")
    assert [game.winner for game in games] == [0, 0]
    assert games[0].moves != games[1].moves
    assert "mine's probabilities" in notes(viewer.dashboard)


def test_a_player_who_never_loses_is_given_up_on(opened, monkeypatch):
    monkeypatch.setattr("nocross.study.game_series.MOST_NEW_GAMES", 3)
    with pytest.raises(NocrossError, match="perfect lost none of 3 new games"):
        opened(first="perfect", second="random", lost_by="perfect", rules={"n": 3})


@pytest.mark.parametrize(("player", "number"), [("runs/mine/", 2), (0, 1), ("1", 2)])
def test_a_loser_is_a_name_as_a_shell_completes_it_or_a_seat(opened, player, number):
    names = ("other", "runs/mine")
    forfeited = Record(Rules(n=2), ((0, 0),), names, forfeit="crashed")
    finished = Record(Rules(n=2), ((0, 0), (1, 0), (1, 1), (0, 1)), names)
    assert opened([forfeited, finished], lost_by=player).dashboard.caption == f"Game {number}"


def test_a_name_that_is_not_in_the_file_gets_those_that_are(cli, played, tmp_path):
    path = played.save(tmp_path / "games.jsonl")
    error = cli("view", path, "--lost-by", "mine", "--save", tmp_path / "a.png").error
    assert "no player is named 'mine': --lost-by takes random, lookahead:1" in error


def test_a_saved_picture_shows_the_deciding_mistake(played, tmp_path):
    view(played, lost_by="random", save=tmp_path / "loss.svg")
    assert "The deciding mistake (proven) is next" in (tmp_path / "loss.svg").read_text("utf-8")


def test_belief_stands_beside_truth_and_a_key_plays_out_both_proofs(opened, played):
    model = StubNetwork(SMALL, np.arange(16) / 4, lambda flat: np.full(len(flat), 0.2))
    viewer = opened(played, lost_by="random", model=model)
    game = viewer.checked.game
    number, winning = last_thrown_win(game)
    assert set(curve(viewer.dashboard, "review")) == {0, 1}
    assert {round(chance, 3) for chance in curve(viewer.dashboard, "model")} == {0.4, 0.6}
    (better,) = (move for move in winning if {point_name(move, 4)} <= marks(viewer, "better move"))
    before = Game.from_moves(game.moves[:number], SMALL)
    total = np.exp(np.array(before.legal_moves()) / 4).sum()
    for word, move in (("played", game.moves[number]), ("better", better)):
        share = np.exp(move / 4) / total
        assert f"the {word} {point_name(move, 4)} {share:.1%}" in notes(viewer.dashboard)
    for move, winner in ((better, before.to_move), (game.moves[number], 1 - before.to_move)):
        press(viewer, "l")
        while viewer.playing:
            fire(viewer.timer)
        end = viewer.steps[viewer.index].game
        assert (end.moves[: number + 1], end.winner) == ([*before.moves, move], winner)
        assert f"player {winner} is proven to win" in viewer.message.get_text()
    press(viewer, "r")
    assert (viewer.index, viewer.steps[-1].game.moves) == (number, game.moves)


def test_the_model_under_study_is_not_its_own_judge(opened, monkeypatch):
    monkeypatch.setattr("nocross.study.game_review.SOLVER_WORK", 1000)
    monkeypatch.setattr("nocross.study.analyse.GLANCE", 2)
    monkeypatch.setattr("nocross.study.analyse.COMPILED_GLANCE", 2)
    game = Game.from_moves([90, 119])
    sure = StubNetwork(value=lambda flat: np.full(len(flat), 0.8))
    usual = nocross.review(game).chances
    assert opened(game, model=sure, review=True).dashboard.review.chances == usual
    assert opened(game, judge=sure, review=True).dashboard.review.chances != usual


@pytest.mark.parametrize(
    ("n", "kind", "inches"),
    [(4, "shaped", (12, 6.5)), pytest.param(26, "result", (12.8, 7.2), marks=pytest.mark.slow)],
)
def test_no_text_is_cut_off_or_written_over_another(n, kind, inches):
    game = Game.from_moves([0, 1, n + 1, n + 2, 2 * n], Rules(n=n))
    model = StubNetwork(game.rules)
    model.value_kind = kind
    checked = check_record(Record.of(game, ("W" * 99, "M" * 99)))
    advisers = Advisers(Adviser(PolicyAgent(model), "W" * 99))
    viewer = Viewer(lazy_figure(), checked, 2, advisers)
    figure = viewer.figure
    if n == 4:
        press(viewer, "m")
    figure.set_size_inches(inches)
    viewer.redraw()
    figure.draw_without_rendering()
    shown = [axes for axes in figure.axes if axes.get_visible()]
    texts = [*(axes.title for axes in shown), *viewer.dashboard.facts.texts, viewer.message]
    texts += [
        *figure.legends[0].findobj(Text),
        *(button.label for button in viewer.buttons.values()),
    ]
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
