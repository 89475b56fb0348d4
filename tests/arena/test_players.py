"""The public calls, with each kind of player."""

import json
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import nocross
from nocross import Game, NocrossError, Rules, make_agent
from nocross.viz import view

from common import StubNetwork, named

BOT = """
def lowest(game):
    return game.legal_moves()[0]

def stuck(game):
    return game.moves[-1]

class Lowest:
    select_move = staticmethod(lowest)

number = 3
"""


def lowest(game):
    return game.legal_moves()[0]


class Lowest:
    evaluator = "something of the user's own"

    def select_move(self, game):
        return np.int64(lowest(game))


@pytest.fixture
def bot(tmp_path, monkeypatch):
    """A user's module in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("my_bot.py").write_text(BOT)
    yield
    sys.modules.pop("my_bot", None)


def test_a_match_is_the_commands_match(cli):
    result = nocross.match("lookahead:2", "random", games=20, seed=3, rules={"n": 6})
    printed = cli("match", "lookahead:2", "random", "--games", 20, "--seed", 3, "--n", 6, "--json")
    assert result.summary() == json.loads(printed.out)
    assert result.interval[0] < result.win_rate == result.wins / 20
    assert repr(result).startswith("<Match: lookahead:2 wins ")


def test_a_function_an_agent_and_a_class_play_alike():
    results = [nocross.match(player, "random", 6) for player in (lowest, Lowest(), Lowest)]
    assert results[0].games == results[1].games == results[2].games
    assert [result.players[0] for result in results] == ["lowest", "Lowest", "Lowest"]


def test_a_player_cannot_spoil_the_game_that_it_is_shown():
    def untidy(game):
        game.push(lowest(game))
        return game.moves[-1]

    assert nocross.match(untidy, "random", 4).games == nocross.match(lowest, "random", 4).games


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (0, "a1 is illegal: the line has already been there"),
        (196, "off the board"),
        (None, "must be an integer, not None"),
        (1.0, "must be an integer, not 1.0"),
        ("b2", "must be an integer, not 'b2'"),
    ],
)
def test_a_wrong_answer_is_named_with_its_position(answer, cause):
    def wrong(game):
        return answer

    with pytest.raises(NocrossError, match=cause) as refusal:
        view(first=lowest, second=wrong, save="never-written.png")
    assert str(refusal.value).startswith("wrong chose a bad move after a1 b1 (n=14, ")


@pytest.mark.parametrize(
    "call",
    [
        lambda player: nocross.match("random", player),
        lambda player: nocross.rate([player]),
        lambda player: nocross.grade(player, 1),
        nocross.fairness,
    ],
)
def test_every_call_checks_answers_and_passes_errors_on(call):
    with pytest.raises(NocrossError, match="<lambda> chose a bad move after "):
        call(lambda game: game.moves[-1])
    with pytest.raises(ZeroDivisionError) as raised:
        call(lambda game: 1 // 0)
    assert raised.value.__notes__[0].startswith("<lambda> was to move after ")


def test_a_batch_of_the_wrong_length_is_refused():
    class Short(Lowest):
        def select_moves(self, games):
            return [lowest(games[0])]

    with pytest.raises(NocrossError, match="Short gave 1 moves for 2 games"):
        nocross.match(Short(), "random", 4)


def test_rules_that_are_left_out_are_the_models():
    model = StubNetwork(Rules(n=4, m=2))
    assert nocross.match("random", model, 2, rules={"alpha": 0}).rules == Rules(4, 2, 0)
    with pytest.raises(NocrossError, match="plays on 4×4, not on 5×5"):
        nocross.rate([model], rules=Rules(n=5))


def test_ratings_name_every_player():
    players = [lambda game: lowest(game), lambda game: lowest(game), make_agent("lookahead:4", 0)]
    ratings = nocross.rate(players, games=10).ratings
    assert set(ratings) == {"<lambda>", "<lambda> #2", "LookaheadAgent", "random"}
    assert next(iter(ratings)) == "LookaheadAgent"
    assert set(nocross.rate({"mine": lowest}, games=2).ratings) == {"mine", "random"}


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: nocross.match(3, "random"), TypeError, "a player must be a spec"),
        (lambda: nocross.match("random", "random", 0), NocrossError, "games must be"),
        (lambda: nocross.match("random", "random", seed=-1), NocrossError, "seed must be"),
        (lambda: nocross.match("random", "random", rules={"N": 5}), NocrossError, "no rule 'N'"),
        (lambda: nocross.match("random", "random", rules=5), TypeError, "rules must be"),
        (lambda: nocross.rate("ppo"), TypeError, "a list or a dict"),
        (lambda: nocross.rate({"random": lowest}), NocrossError, "is kept for"),
        (lambda: nocross.rate(["uct:1"], workers=-1), NocrossError, "workers must be"),
        (lambda: nocross.solve("g7 h9"), TypeError, "needs a nocross.Game"),
        (lambda: nocross.analyse(Game(), "uct:9"), NocrossError, "uct:9 has none"),
        (lambda: nocross.analyse(Game(Rules(n=5)), "ppo-flat"), NocrossError, "not on 5×5"),
        (lambda: nocross.analyse(Game(), seconds=0), NocrossError, "seconds must be"),
        (lambda: nocross.encode(Game(), "plane"), NocrossError, "encoding must be"),
    ],
)
def test_bad_arguments_are_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


@pytest.mark.parametrize("encoding", ["flat", "planes"])
def test_encode_gives_what_the_env_shows(encoding):
    env = gymnasium.make("NoCrossLines-v0", encoding=encoding)
    observation, _ = env.reset(options={"moves": "g7 h9 j8"})
    assert np.array_equal(nocross.encode(Game.from_moves(named("g7 h9 j8")), encoding), observation)


def test_an_analysis_takes_the_given_limit_or_else_the_models():
    game = Game.from_moves(named("g7 h9"))
    stop = threading.Event()
    assert nocross.analyse(game, "alphazero:20").simulations == 20
    assert nocross.analyse(game, "alphazero:20", simulations=30).simulations == 30
    analysis = nocross.analyse(game, StubNetwork(), simulations=10)
    assert sorted(move.move for move in analysis.moves) == game.legal_moves()
    stop.set()
    assert nocross.analyse(game, stop=stop).simulations == 0


@pytest.mark.parametrize(
    "command",
    ["match ppo:2 random", "grade ppo:2", "play --vs ppo:2", "view --model ppo:2 --save a.png"],
)
def test_threads_reach_the_search(cli, command):
    assert "threads must be" in cli(*command.split(), "--threads", 999).error


def test_a_saved_match_is_loaded_checked_and_solved(tmp_path):
    result = nocross.match("random", lowest, 1, rules={"n": 3})
    path = str(tmp_path / "one.jsonl")
    result.save(path)
    game = nocross.load_game(path)
    assert tuple(game.moves) == result.games[0].moves
    assert nocross.check(path).ok
    last = game.pop()
    assert last in nocross.solve(game).winning_moves
    with pytest.raises(NocrossError, match="exists"):
        result.save(path)


@pytest.mark.parametrize("name", ["my_bot:lowest", "my_bot:Lowest", "my_bot.py:lowest"])
def test_a_command_takes_the_users_own_player(cli, bot, name):
    report = json.loads(cli("match", name, "random", "--games", 10, "--json").out)
    assert report == nocross.match(lowest, "random", 10).summary() | {"a": name}


def test_workers_import_the_users_player_too(cli, bot):
    command = ("fairness", "--agent", "my_bot:lowest", "--games", 4, "--json", "--workers")
    assert cli(*command, 2).out == cli(*command, 1).out != ""


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("my_bot:stuck", "my_bot:stuck chose a bad move after "),
        ("my_bot:missing", "has no attribute 'missing'"),
        ("my_bot:number", "my_bot:number cannot play"),
        ("no_bot:move", "No module named 'no_bot'"),
    ],
)
def test_a_bad_player_gets_one_line(cli, bot, name, cause):
    assert cause in cli("match", name, "random").error


def test_a_spec_never_imports_code(bot):
    sys.path.insert(0, str(Path.cwd()))
    with pytest.raises(NocrossError, match="none of the valid forms"):
        nocross.match("my_bot:lowest", "random")
    assert "my_bot" not in sys.modules
