"""The benchmark is frozen, its interval covers, and it says where a rating does not compare."""

import json
from itertools import islice

import numpy as np
import pytest

import nocross
from nocross import Game, Interrupted, NocrossError, Rules
from nocross.arena.benchmark import SHORT
from nocross.arena.games import PlayedGame
from nocross.arena.rungs import RULES, RUNGS, fixed_openings

PINS = {rung.spec: rung.elo for rung in RUNGS}


@pytest.fixture
def simulate(monkeypatch):
    """A player whose games are coin tosses. `quirks` add to its Elo against some rungs."""
    rng = np.random.default_rng(0)
    player = {}

    def tossed(agents, starts, rules, names, **_):
        lead = player["elo"] + player["quirks"].get(names[1], 0) - PINS[names[1]]
        chance = 1 / (1 + 10 ** (-lead / 400))
        games = []
        for opening, seat in starts:
            winner = 1 - seat if rng.random() > chance else seat
            games.append(PlayedGame(opening, winner, seat))
        yield games

    def run(elo, quirks=(), **keywords):
        player.update(elo=elo, quirks=dict(quirks))
        return nocross.benchmark("random", **keywords)

    monkeypatch.setattr("nocross.arena.benchmark.played_games", tossed)
    monkeypatch.setattr("nocross.arena.benchmark.make_agent", lambda *_: None)
    monkeypatch.setattr("nocross.arena.benchmark.fixed_openings", lambda *_: zip(range(10**6)))
    return run


def test_the_interval_covers_the_true_rating(simulate):
    results = {elo: simulate(elo, effort=SHORT).interval for elo in range(0, 1200, 6)}
    assert 0.92 < np.mean([low <= elo <= high for elo, (low, high) in results.items()]) < 0.99


def test_short_runs_agree_with_a_long_one_where_the_rungs_disagree(simulate):
    quirks = {"random": -200, "lookahead:2": -150, "lookahead:4": -50, "ppo-v2": 50}
    long = simulate(900, quirks, effort=20).rating
    results = [simulate(900, quirks, effort=SHORT) for _ in range(100)]
    assert np.mean([result.rating for result in results]) == pytest.approx(long, abs=15)
    assert np.mean([r.interval[0] <= long <= r.interval[1] for r in results]) >= 0.9


@pytest.mark.parametrize("elo", [0, 550, 900, 1100])
def test_the_games_go_to_the_near_rungs_and_give_40_points(simulate, elo):
    result = simulate(elo)
    assert max(abs(end - result.rating) for end in result.interval) <= 40
    assert abs(PINS[max(result.matches, key=lambda r: len(result.matches[r].games))] - elo) < 300
    assert list(result.rates)[:3] == ["random", "lookahead:2", "lookahead:4"]
    assert not result.is_beyond_top


def test_it_says_when_a_player_is_beyond_the_top_rung(simulate, cli):
    result = simulate(9000)
    assert result.is_beyond_top
    assert result.rates["uct:100000"] == 1
    assert json.loads(json.dumps(result.summary(), allow_nan=False))["interval"][1] is None
    assert "beyond the top rung, uct:100000" in cli("benchmark", "random").out


def test_version_1_is_frozen(cli):
    report = json.loads(cli("benchmark", "lookahead:1", "--effort", SHORT, "--json").out)
    assert report == nocross.benchmark("lookahead:1", effort=SHORT).summary()
    assert (report["version"], report["scale"]) == (1, "benchmark 1")
    assert (report["rating"], report["interval"]) == (148, [74, 217])
    assert next(fixed_openings(RULES, 0, "random")) == (35, 9, 39, 54, 53, 93, 124)
    assert list(PINS.values()) == [0, 350, 750, 910, 1080, 1210, 1500]


def test_openings_are_distinct_undecided_and_follow_the_seed():
    openings = [o for seed in (0, 1) for o in islice(fixed_openings(RULES, seed, "random"), 30)]
    assert len(set(openings)) == 60
    for opening in openings[::6]:
        game = Game.from_moves(opening)
        assert len(opening) == 7
        assert not any(Game.from_moves([*opening, move]).is_over for move in game.legal_moves())


@pytest.mark.parametrize("rules", [{"n": 2}, {"n": 4}, {"m": 1}], ids=str)
def test_other_rules_have_a_scale_of_their_own(rules):
    result = nocross.benchmark(lambda game: game.legal_moves()[0], effort=0.03, rules=rules)
    assert result.scale == f"benchmark 1 under {Rules(**rules)}"
    assert "ppo-v2" not in result.rates
    assert result.interval[0] <= result.rating <= result.interval[1]


def test_a_stop_keeps_the_games_so_far():
    def stop(stage, done, total):
        if stage == "Round 4 of 5":
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        nocross.benchmark("lookahead:2", effort=SHORT, on_progress=stop)
    assert stopped.value.result.partial
    assert stopped.value.result.rates


@pytest.mark.parametrize("effort", [0, float("nan"), "1", 1e9])
def test_a_bad_effort_is_refused(effort):
    with pytest.raises(NocrossError, match="effort must be"):
        nocross.benchmark("random", effort=effort)
