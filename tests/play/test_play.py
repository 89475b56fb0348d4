import io
import json
import threading
from pathlib import Path
from string import digits

import pytest

from nocross import Game, Rules
from nocross.game.records import load_game, parse_moves
from nocross.play import play
from nocross.play.duel import Duel
from nocross.play.hints import hint
from nocross.play.terminal import play_in_terminal
from nocross.play.window import PlayWindow
from nocross.search.solve import solve
from nocross.support.errors import NocrossError

from common import actions, named, random_positions, vectors
from window_events import click, click_button, fire, lazy_figure, marks, press


class LowestPoint:
    def select_move(self, game):
        return game.legal_moves()[0]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def type_in(cli, monkeypatch):
    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines.replace("|", "\n")))
        return cli("play", "--vs", "random", "--seed", 0, *arguments)

    return run


def test_a_game_by_clicking():
    duel = Duel(Game(Rules(n=3)), LowestPoint(), "lowest", seat=0)
    window = PlayWindow(lazy_figure(), duel)
    click(window, "a1", "c1", "b1")
    assert duel.game.moves == named("a1 c1 a2", 3)
    assert window.message.get_text() == "b1 is illegal: touches a1–c1"
    click_button(window, "Undo (U)")
    assert marks(window, "pen") == {"a1"}
    press(window, "s")
    while not duel.game.is_over:
        press(window, "h")
        click(window, min(marks(window, "candidate")))
    assert "You win" in window.message.get_text()
    press(window, "s")
    assert [path.name for path in Path().iterdir()] == ["game.json"]
    assert load_game(Path("game.json")).moves == duel.game.moves


def test_the_window_stays_alive_while_the_agent_thinks():
    started = threading.Event()
    may_answer = threading.Event()

    class Slow(LowestPoint):
        def select_move(self, game):
            started.set()
            may_answer.wait()
            return super().select_move(game)

    figure = lazy_figure()
    figure.canvas.required_interactive_framework = "tk"
    duel = Duel(Game(Rules(n=3)), Slow(), "slow", seat=0)
    window = PlayWindow(figure, duel)
    others = set(threading.enumerate())
    click(window, "a1", "c1", "c3")
    started.wait()
    assert window.message.get_text() == "slow is thinking…"
    press(window, "u")
    click(window, "a3")
    may_answer.set()
    for thread in set(threading.enumerate()) - others:
        thread.join()
    fire(window._worker._timer)
    assert duel.game.moves == named("a1 a3 b1", 3)  # not the reply to the move taken back


def test_an_agents_error_does_not_end_the_game(monkeypatch, capsys):
    class OutOfBudget:
        def select_move(self, game):
            raise NocrossError("out of budget")

    window = PlayWindow(lazy_figure(), Duel(Game(), OutOfBudget(), "weak", seat=1))
    assert window.message.get_text() == "out of budget"
    monkeypatch.setattr("sys.stdin", io.StringIO("a1\nb2\nsave"))
    play_in_terminal(Duel(Game(), OutOfBudget(), "weak", seat=0))
    assert "out of budget" in capsys.readouterr().out
    assert load_game(Path("game.json")).moves == named("a1 b2")


def test_a_hint_that_claims_a_win_keeps_it():
    claims = 0
    for game in random_positions(Rules(n=3), games=3):
        if game.phase and not game.is_over:
            action, text, labels = hint(game)
            game.push(action)
            claims += "forces a win" in text
            assert ("forces a win" in text) == (solve(game).verdict == "loss")
            assert ("forces a win" in text) == (labels[action] == "win")
    assert claims


def test_only_a_proven_hint_is_marked_as_a_win(monkeypatch):
    def labels(text, n):
        game = parse_moves(text, Rules(n=n))
        window = PlayWindow(lazy_figure(), Duel(game, LowestPoint(), "lowest", game.to_move))
        press(window, "h")
        return {text.get_text().lstrip(digits) for text in window.board.texts[len(game.moves) :]}

    assert (labels("a1", 3), labels("a1 c1", 3)) == ({"win"}, {"loss"})
    monkeypatch.setattr("nocross.study.analyse.QUICK_NODES", 100)
    assert labels("g7 h9", 10) == {"%"}


def test_a_hint_on_the_full_board_gives_its_proof_or_its_chance():
    puzzle = next(puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] == 3)
    game = Game.from_moves(actions(puzzle["path"]))
    won = hint(game)
    assert "wins in 3" in won.text
    assert won.action in actions(puzzle["fastest_moves"])
    game.push(won.action)
    assert "loses in 2" in hint(game).text
    opening = hint(parse_moves("g7 h9", Rules()))
    assert opening.text.endswith(f"about {opening.candidates[opening.action]}.")


def test_a_program_plays_its_own_function_from_its_own_position(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("c1"))
    start = parse_moves("a1", Rules(n=3))
    left = play(lambda game: game.legal_moves()[0], start, terminal=True)
    assert (start.moves, left.moves) == ([0], named("a1 c1 a2", 3))


def test_a_game_by_typing(type_in):
    outcome = type_in(
        "undo|A1|z9|a1|b1 c1|what|(2, 0)|undo|hint|1,1|review|save my game.json", "--n", 3
    )
    assert outcome.code == 0
    for reply in ("no move to take back", "z9 is off", "already there", "one move at", "Hint: "):
        assert reply in outcome.out
    assert "Move 1, b2 by player 0, threw away a proven win" in outcome.out
    moves = load_game(Path("my game.json")).moves
    assert (moves[:2], len(moves)) == (named("a1 b2", 3), 3)


def test_the_second_seat_waits_for_the_opening(type_in):
    type_in("quit", "--seat", 1, "--save", "game.json")
    record = json.loads(Path("game.json").read_text())
    assert (len(record["path"]), record["players"]) == (2, ["random", "human"])


def test_a_saved_game_goes_on_from_the_movers_seat(type_in):
    Path("game.txt").write_text("a1 b1 b2")
    outcome = type_in("a2", "game.txt", "--n", 2, "--save", "game.json")
    assert "You win" in outcome.out
    assert load_game(Path("game.json")).moves == parse_moves("a1 b1 b2 a2", Rules(n=2)).moves


def test_the_chosen_file_is_kept_up_to_date(type_in):
    Duel(Game(), LowestPoint(), "lowest", seat=0, path=Path("live.json")).play(90)
    assert load_game(Path("live.json")).moves == [90]
    type_in("a1|save copy.json|undo|b1", "--save", "game.json")
    assert [load_game(Path(name)).moves for name in ("copy.json", "game.json")] == [[0], [1]]


def test_nobodys_file_is_replaced(type_in):
    Path("game.json").write_text("mine")
    assert "exists" in type_in("a1", "--save", "game.json").error
    outcome = type_in("a1|save game.json|save")
    assert "game.json exists" in outcome.out
    assert "Saved game-2.json" in outcome.out
    assert Path("game.json").read_text() == "mine"
