import json
from itertools import count

import numpy as np
import pytest

from nocross import Rules, UgiAgent, fairness
from nocross.agents.ugi.agent import Forfeit


def test_random_play_has_the_known_share_and_length():
    result = fairness("random", 1960, rules=Rules())
    low, high = result.match.interval
    assert low < 0.499 < high < low + 0.06
    assert result.lengths.mean() + 1 == pytest.approx(26.2, abs=0.8)
    assert (result.by_start()[1] == 10).all()
    assert result.match.wins == (result.lengths % 2).sum()


def test_the_heat_map_shows_which_starts_win():
    # With unit steps on 3×3, the first to draw wins from the points of the smaller chess colour.
    result = fairness("lookahead:9", 36, rules=Rules(n=3, m=1, alpha=0))
    assert result.pooled_shares().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def test_pooling_adds_up_mirror_images():
    result = fairness("random", 320, rules=Rules(n=4))
    wins, _ = result.by_start()
    pooled, games = result.by_start(pooled=True)
    assert pooled[0, 0] == wins[::3, ::3].sum()
    assert games[:2, :2].tolist() == [[80, 160], [160, 80]]


def test_repeated_games_do_not_narrow_the_interval():
    low, high = fairness("random", 2000, rules=Rules(n=2, m=1, alpha=0)).match.interval
    assert low < 0.9 < high


def test_json_adds_up(cli):
    args = ("--agent", "lookahead:2", "--n", 6, "--m", 2, "--games", 101, "--workers", 1)
    report = json.loads(cli("fairness", *args, "--json").out)
    assert report["rules"] == {"n": 6, "m": 2, "alpha": 0.8, "Emax": 12}
    assert sum(report["games_by_start"]) == sum(report["games_by_length"]) == 101
    assert sum(report["wins_by_start"]) == sum(report["games_by_length"][1::2]) == report["wins"]


def test_starts_without_a_game_are_left_blank(cli, tmp_path):
    out = cli("fairness", "--agent", "random", "--games", 2, "--plot", tmp_path / "fair.png").out
    cells = np.array([line.split()[1:] for line in out.splitlines()[-14:]])
    assert (cells != "-").sum() in (4, 8)
    assert (tmp_path / "fair.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_usual_player_is_a_strong_one(cli):
    report = json.loads(cli("fairness", "--games", 2, "--json").out)
    assert report["agent"] == fairness(games=1, rules=Rules(n=3)).player == "alphazero:64:t0.3"
    assert len(report["games_by_length"]) > 40  # random games last 25 segments


def test_a_player_without_randomness_plays_distinct_games_with_no_handicap():
    result = fairness(lambda game: game.legal_moves()[0], 392)
    assert len({game.moves for game in result.match.games}) == 392
    assert result.opening_plies == 2
    assert (result.by_start()[1] == 2).all()


def test_an_engines_crash_costs_one_game(monkeypatch):
    moves = count()

    def crashing(engine, game):
        if next(moves) == 30:
            raise Forfeit(engine.command, "died of signal 9")
        return game.legal_moves()[0]

    monkeypatch.setattr(UgiAgent, "select_move", crashing)
    result = fairness("ugi:python", 20, rules=Rules(n=5))
    assert (len(result.match.games), result.forfeits) == (19, ["died of signal 9"])
