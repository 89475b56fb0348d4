"""Analysing a position and reviewing a game."""

import json
import math

import pytest

import nocross
from nocross import Game, Interrupted, Rules
from nocross.game.record import Record
from nocross.game.records import parse_moves
from nocross.render.text import drawn_board_text
from nocross.study.game_review import Mistake, Review, unfolding_review
from nocross.study.record_check import check_record
from nocross.viz import view
from nocross.viz.pictures import offscreen_figure
from nocross.viz.viewer import Viewer

from common import StubNetwork, named
from window_events import click, curve, lazy_figure, marks, press

EXAMPLE = (
    "j4 k4 i6 h6 i7 i8 i12 i13 f13 e13 g12 g11 e10 d10 a7 a8 a10 a11 b14 f12 "
    "e11 f11 c10 d12 c12 c11 b9 c13 e12 d11"
)
SMALL = Rules(n=4)


def thrown_wins(game):
    """For each move that the solver says threw a win away, the moves that would have kept it."""
    solutions = [
        nocross.solve(Game.from_moves(game.moves[:k], game.rules)) for k in range(len(game.moves))
    ]
    return {
        number: solution.winning_moves
        for number, (move, solution) in enumerate(zip(game.moves, solutions, strict=True))
        if solution.winning_moves and move not in solution.winning_moves
    }


@pytest.mark.parametrize("rules", [SMALL, Rules(n=3, m=1, alpha=0)])
def test_a_review_names_exactly_the_wins_that_were_thrown_away(rules):
    count = 0
    for played in nocross.match("random", "lookahead:2", 8, rules=rules).games:
        game = Game.from_moves(played.moves, rules)
        mistakes = nocross.review(game).mistakes
        expected = thrown_wins(game)
        assert [mistake.number for mistake in mistakes] == list(expected)
        for mistake in mistakes:
            assert (mistake.proven, mistake.played) == (True, game.moves[mistake.number])
            assert mistake.better in expected[mistake.number]
        count += len(mistakes)
    assert count


def test_a_lost_position_is_not_blamed_and_a_budget_gives_the_same_review():
    game = parse_moves(EXAMPLE)
    review = nocross.review(game, simulations=10, nodes=20_000)
    assert review.winners[game.moves.index(*named("e11")) :] == [0] * 11
    assert all(mistake.number < review.decided_from <= 20 for mistake in review.mistakes)
    assert [mistake.proven for mistake in review.mistakes if mistake.before < 1].count(True) == 0
    assert all(0 < chance < 1 for chance in review.chances[:10])
    assert nocross.review(game, simulations=10, nodes=20_000).summary() == review.summary()


def test_a_search_that_cannot_tell_moves_apart_blames_none_of_them():
    review = nocross.review(parse_moves(EXAMPLE), StubNetwork(), simulations=30, nodes=20_000)
    assert review.chances[review.decided_from - 1] == pytest.approx(0.5, abs=0.1)
    assert review.mistakes == []


def test_what_is_not_proven_is_called_an_estimate():
    game = parse_moves("g7 h7 h6 f6 f8 g8")  # nothing near an end
    review = nocross.review(game, simulations=10, nodes=10)
    assert (review.winners, review.decided_from) == ([None] * 7, None)
    estimate = Mistake(3, 0, 0, 1, False, 0.6, 0.25)
    assert estimate.text(14).endswith("leaves an estimated 25%, and b1 leaves an estimated 60%.")


@pytest.mark.parametrize(
    ("losers_chances", "blamed", "deciding"),
    [
        ([0.5, 0.5, 0.5, 0.5, 0.5, 0.5], [1, 5], 5),
        ([0.5, 0.5, 0.2, 0.2, 0.1, 0.1], [1], 1),  # it never recovered
        ([0.5, 0.5, 0.2, 0.5, 0.3, 0.1], [1], 5),  # it did, and lost later with no move blamed
        ([math.nan] * 5 + [0.1], [], None),  # the review has not got that far
    ],
)
def test_the_deciding_move_is_the_mistake_that_was_never_made_good(
    losers_chances, blamed, deciding
):
    movers = [0, 0, 1, 0, 1, 0]
    chances = [abs(mover - chance) for mover, chance in zip(movers, losers_chances, strict=True)]
    mistakes = [Mistake(number, 0, 0, 1, False, 0.5, 0.2) for number in blamed]
    review = Review(Game(), [*chances, 1.0], [None] * 6 + [1], mistakes)
    assert review.deciding_move == deciding


def test_a_review_that_unfolds_ends_as_the_whole_one_does():
    game = parse_moves("a1 b1 b2 c2 a3", SMALL)
    *early, whole = unfolding_review(game)
    assert whole.summary() == nocross.review(game).summary()
    assert [review.partial for review in early] == [True] * 6


def test_ctrl_c_keeps_a_reviews_end():
    def stop(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        nocross.review(parse_moves("g7 h9 j8 k10"), simulations=5, nodes=10, on_progress=stop)
    review = stopped.value.result
    assert [math.isnan(chance) for chance in review.chances] == [True, True, False, False, False]
    assert (review.summary()["chances"][0], review.partial) == (None, True)


def test_an_analysis_reports_as_it_thinks_and_ctrl_c_keeps_the_latest(monkeypatch):
    monkeypatch.setattr("nocross.search.guided.search._UPDATE_SECONDS", 0)
    seen = []

    def watch(analysis):
        seen.append(analysis)
        if len(seen) == 3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        nocross.analyse(parse_moves("g7 h9", Rules(n=10)), seconds=math.inf, on_update=watch)
    assert seen[0].simulations < seen[1].simulations < seen[2].simulations
    assert stopped.value.result is seen[2]


def test_the_commands_take_moves_or_a_place_in_a_file(cli, tmp_path):
    path = tmp_path / "games.jsonl"
    games = [parse_moves(text, Rules(n=5)) for text in ("a1", "b2 d4 d1 a1")]
    path.write_text("\n".join(Record.of(game).to_json() for game in games))
    place = (path, "--game", 2, "--move", 2, "--json")
    assert json.loads(cli("solve", *place).out)["winning_moves"] == named("c1 c2", 5)
    analysis = json.loads(cli("analyse", *place).out)
    assert (analysis["position"], analysis["chance"]) == (games[1].moves[:3], 1)
    assert analysis["best"] in named("c1 c2", 5)
    assert "Player 0 to move: wins in " in cli("analyse", "b2", "d4", "d1", "--n", 5).out
    assert "Move 3, a1 by player 0, threw away a proven win: c" in cli("review", *place[:3]).out
    assert json.loads(cli("review", *place[:3], "--json").out)["winners"][-2:] == [0, 1]
    assert "pick one with --game" in cli("analyse", path).error
    assert "there is no move 7" in cli("solve", path, "--game", 2, "--move", 7).error


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("analyse a1 b1 b2 a2 --n 2", "the game is over"),
        ("analyse g7 --model uct:5", "needs a network"),
        ("analyse g7 --game 2", "give the file too"),
        ("analyse g7 --seconds nan", "seconds must be"),
        ("review", "give a game"),
        ("review g7 --nodes 0", "nodes must be"),
    ],
)
def test_bad_input_gets_one_line(cli, command, cause):
    assert cause in cli(*command.split()).error


def test_a_key_goes_round_the_mistakes_and_the_board_shows_the_better_move():
    game = parse_moves("a1 b1 b2 c2 a3", SMALL)
    viewer = Viewer(lazy_figure(), check_record(Record.of(game)))
    expected = thrown_wins(game)
    assert len(expected) > 1
    for number in [*expected, min(expected)]:
        press(viewer, "m")
        assert viewer.index == number
        played, *_ = (named(name, 4)[0] for name in marks(viewer, "mistake"))
        (better,) = set(named(" ".join(marks(viewer, "candidate")), 4)) - {played}
        assert (played, better in expected[number]) == (game.moves[number], True)
    chart = viewer.dashboard.charts["chance"]
    marked = [line.get_xdata()[0] for line in chart.lines if line.get_label() == "mistake"]
    assert marked == list(expected)
    winners = nocross.review(game).winners
    assert curve(viewer.dashboard, "review") == [1 - winner for winner in winners]
    click(viewer, "d1")  # the review says nothing about a branch
    assert len(curve(viewer.dashboard, "review")) == viewer.index
    assert marks(viewer, "mistake") == set()


def test_a_review_is_saved_as_a_picture(tmp_path):
    view(parse_moves("a1 b1 b2", SMALL), move=0, review=True, save=tmp_path / "review.svg")
    picture = (tmp_path / "review.svg").read_text("utf-8")
    assert "A proven mistake is next: b1 (loss), where " in picture


def test_a_picture_shows_itself_in_a_notebook():
    assert offscreen_figure()._repr_png_().startswith(b"\x89PNG")


def test_the_terminal_board_draws_the_segments():
    game = parse_moves("a1 c1 c2", Rules(n=3))
    assert drawn_board_text(game, braille=False).splitlines()[:6] == [
        " 3   +   +   +",
        "",
        " 2   +   +  [2]",
        "             *",
        " 1   0*******1",
        "     a   b   c",
    ]
    assert drawn_board_text(game).splitlines()[3:5] == [f"{'⡇':>14}", " 1   0⠒⠒⠒⠒⠒⠒⠒1"]


@pytest.mark.slow
def test_a_better_move_that_a_longer_search_refutes_is_not_named():
    line = (
        "c3 a1 b1 c2 c1 d1 d2 d3 d4 d5 d6 d7 e7 f7 g7 g8 h8 h9 i9 i10 j10 j11 k11 k12 l12 l13 "
        "m13 m12 m11 m10 m9 m8 m7 m6 m5 m4 m3 m2 l2 l1 k1 j1 i1 h1 g1 g2 h2 i2 j2 k2 k3 l3 l4 "
        "l5 l6 l7 l8 l9 l10 l11 k10 k9 j9 j8 i8 i7 h7 i6 i5 j5 j3 i4 i3 h4 h3 f2 f4 e2 e4 e6 g5 "
        "f5 g3 g4 h5 f6 h6 "
    )
    moves = named(line)
    (tempting,) = named("g6")
    assert nocross.solve(Game.from_moves([*moves[:67], tempting]), nodes=10**6).verdict == "win"
    mistakes = nocross.review(Game.from_moves(moves), "alphazero-v3").mistakes
    assert mistakes
    assert 67 not in [mistake.number for mistake in mistakes]


@pytest.mark.slow
def test_a_move_that_the_search_doubts_is_not_recommended():
    # Move 21 loses. So does g3, which the search gives 41% and the solver cannot refute in time.
    moves = [58, 66, 65, 56, 57, 48, 39, 38, 47, 46, 37, 36, 27, 28, 29, 30, 31, 32]
    moves += [41, 42, 33, 34, 25, 24, 15, 16, 6, 5, 4, 0, 10, 9, 18, 23, 11, 14]
    review = nocross.review(Game.from_moves(moves, Rules(n=9)))
    assert [mistake.number for mistake in review.mistakes] == [22]
