"""`ugi:COMMAND`: good and bad engines in matches, and where the spec is not accepted."""

import json
import os
import pickle
import re
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import onnx
import psutil
import pytest

import nocross
from nocross import Game, NocrossError, Rules, UgiAgent, make_agent
from nocross.agents.shipped import shipped_model
from nocross.agents.ugi import agent as ugi_agent
from nocross.agents.ugi import process as ugi_process
from nocross.game.record import Record
from nocross.game.records import read_records

from systems import needs_posix
from toy_engines import all_ended, noted, toy

TINY = Rules(2)


def test_the_dialogue(tmp_path):
    options = {"Hash Size": 64, "Ponder": False}
    with UgiAgent(toy("none", tmp_path), nodes=7, options=options, seed=5) as agent:
        rules = Rules(2, alpha=0.5)
        moves = [agent.select_move(Game.from_moves(line, rules)) for line in ([], [0], [3])]
    assert moves == [0, 1, 0]
    assert noted(tmp_path, "heard") == [
        "ugi",
        "setoption name N value 2",
        "setoption name alpha value 0.5",
        "setoption name seed value 5",
        "setoption name Hash Size value 64",
        "setoption name Ponder value false",
        "isready",
        *("uginewgame", "position startpos", "isready", "go nodes 7"),
        *("position startpos moves a1", "isready", "go nodes 7"),
        *("uginewgame", "position startpos moves b2", "isready", "go nodes 7"),
        "quit",
    ]
    assert all_ended(tmp_path)


@pytest.mark.parametrize(
    ("budget", "go"), [("", "movetime 100"), ("0.25s:", "movetime 250"), ("300:", "nodes 300")]
)
def test_a_spec_gives_the_budget_and_a_dropped_agent_ends_its_engine(budget, go, tmp_path):
    assert make_agent(f"ugi:{budget}{toy('none', tmp_path)}").select_move(Game(TINY)) == 0
    assert f"go {go}" in noted(tmp_path, "heard")
    assert all_ended(tmp_path)


@pytest.mark.parametrize("fault", ["none", "twice", "stubborn"])
def test_one_process_plays_a_whole_match(fault, tmp_path, monkeypatch):
    monkeypatch.setattr(ugi_agent, "_QUIT_SECONDS", 0.05)
    result = nocross.match(f"ugi:{toy(fault, tmp_path)}", "random", 5, rules=TINY)
    assert (len(result.games), result.forfeits) == (5, [])
    assert all(Game.from_moves(game.moves, TINY).winner == game.winner for game in result.games)
    assert len(noted(tmp_path, "pids")) == 1
    assert all_ended(tmp_path)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", r"exited with status 1, saying 'out of \x1b[31mcheese'"),
        pytest.param("signal", "died of signal 9", marks=needs_posix("death by a signal")),
        pytest.param("orphan", "exited with status 3", marks=needs_posix("process groups")),
        ("hang", "hung: no bestmove within"),
        ("chatter", "hung: no bestmove within"),
        ("flood", "flooded its output"),
        ("endless-line", "flooded its output"),
        ("flood-errors", "flooded its output"),
        ("illegal", "is illegal: the pen is already there"),
        ("off-board", "played 'z9', which is no point on 2×2, saying 'no idea'"),
        ("garbage", r"played '�\x00', which is no point"),
    ],
)
def test_a_bad_engine_forfeits_that_game_and_plays_the_next(fault, reason, tmp_path, monkeypatch):
    if reason.startswith("hung"):
        monkeypatch.setattr(ugi_agent, "_LATE_SECONDS", 1)
    children = psutil.Process().children()
    result = nocross.match(f"ugi:{toy(fault, tmp_path)}", "random", 2, rules=TINY)
    lost, played = result.games
    assert reason in lost.forfeit
    assert (lost.won, len(lost.moves)) == (False, 1)
    assert played.forfeit is None
    assert Game.from_moves(played.moves, TINY).is_over
    assert all_ended(tmp_path)
    assert set(psutil.Process().children()) <= set(children)


def test_an_env_keeps_one_process_for_all_its_episodes(tmp_path):
    env = nocross.NoCrossLinesEnv(n=2, opponent=f"ugi:{toy('none', tmp_path)}", seat=1)
    for seed in range(3):
        env.reset(seed=seed)
    assert env.game.moves == [0, 1]
    assert len(noted(tmp_path, "pids")) == 1


def test_outside_a_match_a_forfeit_is_an_error(tmp_path):
    with pytest.raises(NocrossError, match=r"the engine .* exited with status 1") as error:
        UgiAgent(toy("crash", tmp_path)).select_move(Game.from_moves([0], TINY))
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


@pytest.mark.parametrize(
    "command", ["match {} random", "rate {} uct:10", "fairness --agent {} --workers 1", "grade {}"]
)
def test_an_engine_that_dies_as_it_starts_gets_no_result(cli, command):
    spec = f"ugi:{shlex.quote(sys.executable)} -IS typo.py"
    outcome = cli(*(word.format(spec) for word in command.split()))
    assert re.search("cannot start the engine .* exited with status 2, .*typo.py", outcome.error)
    assert outcome.out == ""


def test_an_engine_that_never_greets_is_waited_for_once(tmp_path):
    with pytest.raises(NocrossError, match=r"cannot start .* no ugiok within 1 s"):
        nocross.match(UgiAgent(toy("mute", tmp_path), timeout=1), "random", 10, rules=TINY)
    assert len(noted(tmp_path, "pids")) == 1
    assert all_ended(tmp_path)


def test_ratings_play_no_game_before_every_engine_has_started():
    players = {
        "a": pytest.fail,
        "b": pytest.fail,
        "z": f"ugi:{shlex.quote(sys.executable)} -ISc 1/0",
    }
    with pytest.raises(NocrossError, match=r"cannot start the engine .*: it exited"):
        nocross.rate(players, 2, rules=TINY)


@needs_posix("death by a signal")
def test_forfeits_are_printed_and_saved(cli, tmp_path):
    spec = f"ugi:{toy('signal', tmp_path)}"
    path = tmp_path / "games.jsonl"
    arguments = ["random", spec, "--n", 2, "--games", 4]
    line = f"{spec} forfeited 2 games: it died of signal 9"
    assert line in cli("match", *arguments, "--save", path).out
    assert line in cli("rate", *arguments, "--workers", 1).out
    assert [record.forfeit for record in read_records(path)] == [None, "died of signal 9"] * 2
    assert cli("check", path).code == 0
    forfeits = [{"game": game, "by": "b", "reason": "died of signal 9"} for game in (2, 4)]
    assert json.loads(cli("match", *arguments, "--json").out)["forfeits"] == forfeits
    ratings = json.loads(cli("rate", *arguments, "--workers", 1, "--json").out)
    assert ratings["matches"][0]["forfeits"] == forfeits
    assert all_ended(tmp_path)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ugi:", "needs a command"),
        ("ugi:no-such-program --fast", "there is no program 'no-such-program'"),
        ("ugi:'unclosed", "No closing quotation"),
        ("ugi:notes.txt", "name the file's interpreter"),
        ("ugi:./no-header", "cannot start the engine"),
        ("ugi:0s:true", "positive number of seconds"),
    ],
)
def test_a_command_that_cannot_start_is_refused(cli, spec, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").touch()
    Path("no-header").touch(0o755)
    assert message in cli("match", spec, "random", "--n", 2).error


def test_on_windows_an_engine_starts_where_ctrl_c_does_not_reach_it(monkeypatch):
    new_process_group = 0x200
    starts = []

    def refuse_to_start(words, **options):
        starts.append(options)
        raise OSError("only the options matter")

    monkeypatch.setattr(ugi_process, "os", SimpleNamespace(name="nt", getpid=os.getpid))
    monkeypatch.setattr(ugi_process, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("subprocess.CREATE_NEW_PROCESS_GROUP", new_process_group, raising=False)
    monkeypatch.setattr(ugi_process, "Popen", refuse_to_start)
    with pytest.raises(NocrossError, match="only the options matter"):
        ugi_process.EngineProcess(["engine.exe"])
    (options,) = starts
    assert options["creationflags"] == new_process_group
    assert "process_group" not in options  # which Popen refuses there


def test_an_option_cannot_smuggle_in_a_command():
    with pytest.raises(NocrossError, match="one line"):
        UgiAgent(shlex.quote(sys.executable), options={"Book": "x\nquit"})


@needs_posix("colon in the name of a file")
def test_no_file_and_no_option_starts_a_program(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = []
    monkeypatch.setattr(UgiAgent, "__init__", lambda *args, **_: started.append(args))
    spec = "ugi:true"
    with pytest.raises(NocrossError, match="none of the valid forms"):
        make_agent(Path(spec))

    Path("game.json").write_text(Record.of(Game.from_moves([90, 92]), (spec, spec)).to_json())
    assert cli("check", "game.json").code == 0
    monkeypatch.setattr("builtins.input", lambda *_: "quit")
    assert cli("play", "game.json", "--terminal", "--vs", "random").code == 0

    model = onnx.load(shipped_model("ppo"))
    model.producer_name = model.doc_string = model.graph.name = spec
    for key in ("name", "agent", "opponent"):
        model.metadata_props.add(key=key, value=spec)
    onnx.save(model, f"{spec}.onnx")
    assert len(nocross.match(Path(f"{spec}.onnx"), "random", 2).games) == 2

    for setting in ("opponent", "init_from", "network"):
        Path("run.toml").write_text(f'{setting} = "{spec}"')
        assert setting in cli("train", "--config", "run.toml").error

    options = [f"setoption name {name} value {spec}" for name in ("Agent", "Player", "Seed", "n")]
    nocross.serve_ugi("random", commands=[*options, "isready", "go"])
    assert started == []
    make_agent(spec)
    assert len(started) == 1
