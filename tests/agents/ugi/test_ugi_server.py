"""`nocross engine`."""

import io
import re
import threading

import pytest

from nocross import Game, Rules, make_agent, serve_ugi
from nocross.agents.ugi.search import parse_go
from nocross.game.notation import point_name

from common import named
from toy_engines import wait_until

FIVE = {"n": 5}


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
        ("nodes 500 movetime 0", 0, 500, 0.001),
        ("depth 3", 0, 256, None),
        ("depth 999999999999", 0, 10**9, None),
        ("p1time 30000 p2time 60000 p1inc 100 p2inc 0", 0, None, 1.07),
        ("p1time 30000 p2time 60000 p1inc 100 p2inc 0", 1, None, 1.97),
        ("p1time 200 p1inc 5000", 0, None, 0.07),
        ("p1time -20", 0, None, 0.001),
        ("p2time 9000 movestogo 3", 1, None, 2.97),
        ("infinite", 0, None, None),
    ],
)
def test_limits(words, player, simulations, seconds):
    limit = parse_go(words.split(), player, pytest.fail).limit
    assert (limit.simulations, limit.seconds) == (simulations, seconds)


def test_go_is_always_answered():
    remark, move = answers("go nodes many ponder")
    assert "leaves out 'nodes many ponder'" in remark
    assert re.fullmatch(r"bestmove [a-n]\d+", move)
    over = answers("position fen a1,b2,b1", "go", rules={"n": 2})
    assert over == ["info string the game is over: there is no move to select", "bestmove none"]
    assert answers("setoption name n value 5", "go", player="ppo") == [
        "info string ppo plays on 14×14, not on 5×5",
        "bestmove none",
    ]
    assert answers("go", player=lambda game: 1 / 0) == [
        "info string ZeroDivisionError: division by zero",
        "bestmove none",
    ]


def test_the_default_player_searches_on_any_board():
    lines = answers(
        *("position startpos moves g7 h9", "go nodes 40"),
        *("setoption name n value 5", "position startpos moves b2 d4 d1", "go nodes 20000"),
        *(
            "setoption name n value 26",
            "setoption name m value 1",
            "position fen z26",
            "go depth 0",
        ),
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
    output, threads = io.StringIO(), threading.active_count()

    def commands():
        yield from ("position startpos moves g7 h9", "go infinite", "isready")
        assert player or wait_until(lambda: " pv " in output.getvalue())
        assert "readyok" in output.getvalue()
        assert "bestmove" not in output.getvalue()
        yield "stop"
        assert output.getvalue().splitlines()[-1].startswith("bestmove")
        yield "go infinite"

    serve_ugi(player, commands=commands(), output=output)
    assert output.getvalue().count("bestmove") == 2
    assert threading.active_count() <= threads
