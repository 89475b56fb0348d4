"""The agents that a model's spec names: its budget, its temperature and its boards."""

import pickle
import shutil
from pathlib import Path

import gymnasium
import pytest

from nocross import Game, Rules, make_agent, match, selfplay
from nocross.agents.shipped import shipped_model
from nocross.networks.model_file import model_path
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError
from nocross.web.site import prepare_model

from common import named, random_positions, vectors


@pytest.mark.parametrize(
    "rules",
    [Rules(5), Rules(9, m=1.5), pytest.param(Rules(19, m=4), marks=pytest.mark.slow)],
    ids=str,
)
def test_ppo_and_alphazero_play_under_any_rules(rules):
    assert match("alphazero:30", "lookahead:2", 20, rules=rules).win_rate >= 0.75
    for name in ("alphazero", "ppo"):
        assert match(name, "random", 100, rules=rules).win_rate >= 0.75


@pytest.mark.parametrize("spec", ["ppo", "alphazero-v2:30"])
def test_a_temperature_varies_the_moves_by_the_seed(spec):
    def moves(spec, seed):
        agent = make_agent(spec, seed)
        game = Game.from_moves(named("g7 h7"))
        return [agent.select_move(game) for _ in range(12)]

    assert moves(f"{spec}:t2", 0) == moves(f"{spec}:T2.0", 0) != moves(f"{spec}:t2", 1)
    assert moves(f"{spec}:t0", 0) == moves(spec, 1)


def test_a_temperature_never_throws_a_proven_win():
    puzzle = next(puzzle for puzzle in vectors("puzzles") if puzzle["win_in"] == 3)
    game = Game.from_moves([y * 14 + x for x, y in puzzle["path"]])
    for seed in range(10):
        move = make_agent("alphazero-v2:500:t100", seed).select_move(game)
        assert [move % 14, move // 14] in puzzle["fastest_moves"]


def test_specs_name_a_model_and_a_budget():
    assert make_agent(" PPO:12 ").limit == Limit(simulations=12)
    assert make_agent(f"{shipped_model('ppo')}:.25S").limit == Limit(seconds=0.25)
    best = pickle.loads(pickle.dumps(make_agent("Best")))
    assert best.evaluator.name == "alphazero"
    assert best.limit.seconds <= 0.5


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("ppo:0", "whole number from 1 to 1000000000"),
        ("ppo:", "whole number"),
        ("alphazero:1e3", "whole number"),
        ("alphazero:0s", "positive number of seconds"),
        ("missing.onnx:10", "no such file"),
        ("ppo:t", "whole number"),
        ("ppo:t-1", "whole number"),
        ("uct:10:t1", "none of the valid forms"),
        ("best:10", "none of the valid forms"),
        ("ppo:1:2", "none of the valid forms"),
    ],
)
def test_bad_specs_name_their_cause(spec, cause):
    with pytest.raises(NocrossError, match=cause):
        make_agent(spec)


def test_another_board_or_a_finished_game_is_refused():
    with pytest.raises(NocrossError, match="plays on 14×14, not on 5×5"):
        make_agent("ppo-flat:8").select_move(Game(Rules(n=5)))
    with pytest.raises(NocrossError, match="the game is over"):
        make_agent("ppo:8").select_move(list(random_positions())[-1])


def test_as_an_opponent_it_replays_from_a_state_and_shares_its_runtime():
    env = gymnasium.make("nocross:NoCrossLinesVs-v0", opponent="alphazero:32", seat=1).unwrapped
    env.reset(seed=0)
    state = env.get_state()
    lines = []
    for _ in range(2):
        env.set_state(state)
        for _ in range(3):
            env.step(make_agent("lookahead:2", 0).select_move(env.game))
        lines.append(env.game.moves)
    assert lines[0] == lines[1]
    one, other = (make_agent(spec).evaluator for spec in ("alphazero-v3:8", "best"))
    assert one._file is other._file is pickle.loads(pickle.dumps(one))._file


def test_a_run_and_its_zips_are_models(tiny_run, tmp_path, monkeypatch):
    def games(spec):
        return match(spec, "random", 20).games

    monkeypatch.chdir(tmp_path)
    run = shutil.copytree(tiny_run, Path("best"))
    exported = games(run / "policy.onnx")
    assert games(run) == games("./best") == exported
    assert make_agent("best").evaluator.name == "alphazero"
    (run / "policy.onnx").unlink()
    assert games(run) == games(model_path(run)) == exported
    searching = pickle.loads(pickle.dumps(make_agent("./best:8:t0.5")))
    assert (searching.limit, searching.evaluator.rules) == (Limit(8), Rules(n=4))
    assert selfplay("./best:4", "games", 2, workers=1).games == 2
    assert prepare_model("./best", "mine")[1] == prepare_model(str(tiny_run), "mine")[1]


def test_what_is_no_model_is_refused_with_the_cause(cli, tiny_run, tmp_path, monkeypatch):
    def error(spec):
        return cli("match", spec, "random").error

    (tmp_path / "cut.zip").write_bytes(model_path(tiny_run).read_bytes()[:999])
    assert "cut.zip" in error(tmp_path / "cut.zip")
    assert "no such file" in error(tmp_path / "typo.zip")
    assert "that folder has no policy.onnx" in error(tmp_path)
    shutil.copy(tiny_run / "config.json", tmp_path)
    assert "holds no model" in error(tmp_path)
    monkeypatch.setattr("nocross.support.errors.find_spec", lambda name: None)
    assert "'train' extra" in error(model_path(tiny_run))
    monkeypatch.chdir(tiny_run.parent)
    assert cli("match", "run:t1", "random", "--games", 2).code == 0
