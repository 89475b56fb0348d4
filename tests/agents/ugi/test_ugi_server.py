"""`nocross engine`."""

import io
import re
import threading
from math import inf

import pytest

from nocross import Game, Rules, make_agent, serve_ugi
from nocross.agents.ugi_engine import thinker
from nocross.agents.ugi_engine.go import parse_go
from nocross.game.notation import named_point, path_text, point_name
from nocross.search.limit import Limit

from common import actions, named, vectors
from toy_engines import noted, toy, wait_until


def answers(*commands, player="random", **settings):
    output = io.StringIO()
    serve_ugi(player, commands=commands, output=output, **settings)
    return output.getvalue().splitlines()


def test_the_command_introduces_itself_and_survives_bytes_that_are_not_text(cli, monkeypatch):
    typed = b"\xef\xbb\xbfugi\r\n\xff\xfe\n\nisready\nquit\nisready\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
    outcome = cli("engine", "uct:10", "--n", 9)
    lines = outcome.out.splitlines()
    assert outcome.code == 0
    assert re.fullmatch(r"id name nocross \S+ uct:10", lines[0])
    assert "option name n type spin default 9 min 2 max 26" in lines
    assert "option name alpha type string default 0.8" in lines
    assert lines[-3:] == ["ugiok", "info string not understood: '��'", "readyok"]


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ("startpos", "true false none"),
        ("startpos moves a1", "true false none"),
        ("startpos moves a1 B1", "false false none"),
        ("fen a1,b1 moves b2 a2", "false true p1win"),
        ("fen a1 b2 b1", "true true p2win"),
    ],
)
def test_queries(position, expected):
    queries = [f"query {question}" for question in ("p1turn", "gameover", "result")]
    lines = answers("setoption name n value 2", f"position {position}", *queries)
    assert lines == [f"response {word}" for word in expected.split()]


def test_it_follows_the_known_games_to_their_end():
    for record in vectors("games"):
        rules = Rules(**record["rules"])
        line = path_text(actions(record["path"], rules.n), rules.n)
        said = answers(f"position fen {line}", "query result", rules=rules)
        assert said == [f"response p{record['winner'] + 1}win"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dance", "not understood: 'dance'"),
        ("x" * 10_000, "not understood: 'xxx"),
        ("query", "not understood"),
        ("query weather", "not one of p1turn"),
        ("position", "write it as in"),
        ("position startpos g7", "write it as in"),
        ("position startpos moves g7 g7", "move 1: g7 is illegal"),
        ("position startpos moves g7 a1", "too far"),
        ("position startpos moves o1", "'o1' is no point on 14×14"),
        ("position startpos moves a0", "'a0' is no point"),
        ("setoption name n value 27", "n must be a whole number from 2 to 26"),
        ("setoption name alpha value nan", "alpha must be a finite number"),
        ("setoption name emax value lots", "Emax must be a finite number"),
        ("setoption name Seed value -5", "Seed must be"),
        ("setoption name Hash value 64", "'hash' is not one of n, m, alpha, Emax, Seed"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_line_gets_an_info_string_and_changes_nothing(line, cause):
    remark, response = answers("position startpos moves g7 h9", line, "query p1turn")
    assert remark.startswith("info string ")
    assert cause in remark
    assert len(remark) < 300
    assert response == "response false"


@pytest.mark.parametrize(
    ("words", "player", "simulations", "seconds"),
    [
        ("movetime 250", 0, None, 0.25),
        ("nodes 500 movetime 0", 0, 500, 0),
        ("depth 3", 0, 256, inf),
        ("depth 999999999999", 0, 10**9, inf),
        ("p1time 30000 p2time 60000 p1inc 100 p2inc 0", 0, None, 1.096),
        ("p1time 30000 p2time 60000 p1inc 100 p2inc 0", 1, None, 1.996),
        ("p1time 200 p1inc 5000", 0, None, 0.1),
        ("p1time 90", 0, None, 0),
        ("p1time -20", 0, None, 0),
        ("p2time 9000 movestogo 3", 1, None, 2.966),
        ("infinite", 0, None, inf),
    ],
)
def test_limits(words, player, simulations, seconds):
    go = parse_go(words.split(), player, pytest.fail)
    assert (go.nodes, go.seconds) == (simulations, seconds)


def test_a_search_ends_early_enough_for_its_move_to_arrive():
    go = parse_go(["movetime", "100"], 0, pytest.fail)
    assert (go.seconds_to_search, go.seconds_to_answer) == pytest.approx((0.07, 0.085))


def test_go_is_always_answered():
    remark, move = answers("go nodes many ponder")
    assert "leaves out 'nodes many ponder'" in remark
    assert re.fullmatch(r"bestmove [a-n]\d+", move)
    over = answers("position fen a1,b2,b1", "go", rules={"n": 2})
    assert over == ["info string the game is over: there is no move to select", "bestmove none"]
    assert answers("setoption name n value 5", "go", player="ppo-flat") == [
        "info string ppo-flat plays on 14×14, not on 5×5",
        "bestmove none",
    ]
    assert answers("go", player=lambda game: 1 / 0) == [
        "info string ZeroDivisionError: division by zero",
        "bestmove none",
    ]


@pytest.mark.slow
def test_the_default_player_searches_on_any_board():
    lines = answers(
        "position startpos moves g7 h9",
        "go nodes 40",
        "setoption name n value 5",
        "position startpos moves b2 d4 d1",
        "go nodes 20000",
        "setoption name n value 26",
        "setoption name m value 1",
        "position fen z26",
        "go depth 0",
        player=None,
        seed=0,
    )
    ends = [lines[k - 1 : k + 1] for k, line in enumerate(lines) if line.startswith("bestmove")]
    (info, move), (proof, win), (_, step) = ends
    pattern = r"info depth \d+ score cp -?\d+ time \d+ nodes 40 nps \d+ pv (.+)"
    line = re.fullmatch(pattern, info)[1]
    assert Game.from_moves(named(f"g7 h9 {line}"))
    assert move == f"bestmove {line.split()[0]}"
    assert re.search(r"score mate \d", proof)
    assert win in ("bestmove c1", "bestmove c2")
    assert step in ("bestmove y26", "bestmove z25")


def test_a_named_agent_plays_as_it_does_elsewhere():
    game = Game.from_moves([90, 119], Rules())
    expected = point_name(make_agent("uct:200", 7).select_move(game), 14)
    commands = "setoption name Seed value 7", "position fen g7,h9", "go nodes 100000"
    assert answers(*commands, player="uct:200") == [f"bestmove {expected}"]


@pytest.mark.parametrize("player", [None, "uct:16000000", "random"])
def test_an_infinite_search_answers_isready_and_moves_only_at_stop(player):
    output = io.StringIO()
    threads = threading.active_count()

    def commands():
        yield from ("isready", "position startpos moves g7 h9", "go infinite", "isready")
        assert player or wait_until(lambda: " pv " in output.getvalue())
        assert output.getvalue().count("readyok") == 2
        assert "bestmove" not in output.getvalue()
        yield "stop"
        assert output.getvalue().splitlines()[-1].startswith("bestmove")
        yield "go infinite"

    serve_ugi(player, commands=commands(), output=output)
    assert output.getvalue().count("bestmove") == 2
    assert wait_until(lambda: threading.active_count() <= threads)


def moves_in(output):
    return re.findall(r"^bestmove (.+)", output.getvalue(), re.MULTILINE)


def is_legal(name, line="g7 h9", n=14):
    game = Game.from_moves([named_point(point, n) for point in line.split()], Rules(n))
    return named_point(name, n) in game.legal_moves()


@pytest.fixture
def gate():
    """Holds up whatever waits for it, until the test is over."""
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("go", [["go movetime 20"], ["go p2time 700"], ["go", "stop"]], ids=str)
def test_a_player_that_never_answers_is_stood_in_for(go, gate):
    output = io.StringIO()
    calls = []

    def commands():
        yield from ("isready", "position fen g7,h9")
        for count in (1, 2):
            yield from go
            assert wait_until(lambda: len(moves_in(output)) == count)  # noqa: B023
            yield "isready"

    def stuck(game):
        calls.append(game)
        gate.wait(30)

    serve_ugi(stuck, commands=commands(), output=output)
    assert all(map(is_legal, moves_in(output)))
    assert output.getvalue().count("the player is out of time") == 2
    assert output.getvalue().count("readyok") == 3
    assert len(calls) <= 1  # it is never asked again while it is busy


def test_a_move_does_not_wait_for_a_new_board_to_load(gate, monkeypatch):
    monkeypatch.setattr(thinker.Thinker, "_load", lambda *_: gate.wait(30))
    monkeypatch.setattr("nocross.game.game.geometry", pytest.fail)
    commands = "setoption name n value 20", "position fen s19,t20", "go movetime 30"
    *_, move = answers(*commands, "query gameover")
    monkeypatch.undo()
    assert is_legal(move.removeprefix("bestmove "), "s19 t20", 20)


def test_a_second_go_waits_its_turn_while_the_engine_listens():
    output = io.StringIO()

    def commands():
        yield from ("position fen g7,h9", "go movetime 20000", "go movetime 20000", "isready")
        assert output.getvalue() == "readyok\n"
        yield "stop"
        assert list(map(is_legal, moves_in(output))) == [True, True]

    serve_ugi("uct:16000000", commands=commands(), output=output)


@pytest.mark.parametrize("player", ["lookahead:12", "uct:16000000", "perfect", "alphazero-v2:99s"])
def test_stop_gets_a_searching_players_own_move(player, monkeypatch):
    monkeypatch.setattr(thinker, "_GRACE_SECONDS", 30)
    commands = "isready", "position fen a1,b2", "go infinite", "stop"
    *remarks, move = answers(*commands, player=player, rules={"n": 9})
    assert is_legal(move.removeprefix("bestmove "), "a1 b2", 9)
    assert not any(line.startswith("info string") for line in remarks)


@pytest.mark.parametrize("player", ["lookahead:12", "uct:16000000", "perfect"])
def test_a_search_that_is_out_of_time_still_takes_a_kill(player):
    game = Game.from_moves([0, 3], Rules(2))
    game.push(make_agent(player, 0).select_move(game, Limit(seconds=1e-9)))
    assert game.is_over


def test_an_engine_as_the_player_is_given_the_shorter_time(tmp_path):
    commands = "isready", "go movetime 5000"
    said = answers(*commands, player=f"ugi:60s:{toy('none', tmp_path)}", rules={"n": 2})
    assert said == ["readyok", "bestmove a1"]
    (asked,) = (line for line in noted(tmp_path, "heard") if line.startswith("go"))
    assert int(asked.removeprefix("go movetime ")) <= 4970


def test_a_specs_temperature_varies_its_moves():
    def moves(player):
        said = answers("position fen g7,h9", *["go"] * 12, player=player, seed=0)
        return {line for line in said if line.startswith("bestmove")}

    assert len(moves("alphazero-v2:64")) == 1
    assert len(moves("alphazero-v2:64:t5")) > 2
