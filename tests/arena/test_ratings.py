import json
import math
import shutil
import time

import numpy as np
import pytest

from nocross import Rules, make_agent, rate
from nocross.arena.elo import fit_elo
from nocross.arena.jobs import job_sizes
from nocross.viz import plot


def expected_wins(elos, games):
    elos = np.array(elos, float)
    return games / (1 + 10 ** ((elos - elos[:, None]) / 400)) * (1 - np.eye(len(elos)))


def test_elo_recovers_known_ratings():
    ratings = fit_elo(expected_wins([-150, 0, 400, 900], 10**5), anchor=1)
    assert [rating.elo for rating in ratings] == pytest.approx([-150, 0, 400, 900], abs=0.5)


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)
    chances = expected_wins([0, 200, 450], 1)
    covered = []
    for _ in range(60):
        upper = np.triu(rng.binomial(80, chances), 1)
        rating = fit_elo(upper + np.tril(80 - upper.T, -1), anchor=0)[2]
        covered.append(rating.low < 450 < rating.high)
        assert rating.high - rating.low < 300
    assert sum(covered) >= 53


def test_a_clean_sweep_has_a_finite_rating_and_an_open_end():
    _, winner = fit_elo(np.array([[0.0, 0], [50, 0]]), anchor=0)
    # The likelihood p**50 has fallen by the chi-squared threshold there.
    lowest_rate = math.exp(-1.92073 / 50)
    assert winner.low == pytest.approx(400 * math.log10(lowest_rate / (1 - lowest_rate)), abs=0.1)
    assert winner.low < winner.elo < winner.high == math.inf
    loser, _ = fit_elo(np.array([[0.0, 0], [50, 0]]), anchor=1)
    assert (loser.low, loser.elo) == (-math.inf, pytest.approx(-winner.elo))


def test_a_sweep_is_bounded_through_an_agent_in_between():
    top = fit_elo(np.array([[0.0, 5, 0], [45, 0, 5], [50, 45, 0]]), anchor=0)[2]
    assert 0 < top.low < top.elo < top.high < math.inf


@pytest.mark.parametrize("games", [1, 2, 7, 100, 1001, 10**6])
def test_jobs_hold_whole_opening_pairs(games):
    sizes = job_sizes(games)
    assert sum(sizes) == games
    assert all(size % 2 == 0 for size in sizes[:-1])


@pytest.mark.slow
def test_a_seed_gives_the_same_result_with_any_number_of_workers(cli):
    def rated(*args):
        out = cli("rate", "lookahead:2", "lookahead:1", "--games", 20, "--json", *args).out
        report = json.loads(out)
        assert all(agent.pop("seconds_per_move") > 0 for agent in report["agents"])
        return report["agents"], report["matches"]

    assert rated("--workers", 1) == rated("--workers", 2) != rated("--workers", 1, "--seed", 1)


def test_a_quick_move_is_timed_where_the_coarse_clocks_have_not_ticked(monkeypatch):
    for clock in ("process_time", "thread_time", "monotonic"):
        monkeypatch.setattr(time, clock, lambda: 0.0)
    result = rate(["lookahead:1"], 2, rules=Rules(n=3))
    assert min(result.seconds_per_move.values()) > 0


def test_another_entrant_leaves_a_pairing_as_it_was():
    def games(*specs):
        return rate(specs, 10, rules=Rules(n=6)).matches["lookahead:2", "random"]

    assert games("lookahead:2") == games("Random", "lookahead:1", "lookahead:2")


def test_the_table_ranks_the_baselines_with_random_at_0(cli, tmp_path):
    picture = tmp_path / "ladder.png"
    out = cli("rate", "lookahead:2", "lookahead:4", "--workers", 1, "--plot", picture).out
    rows = [line.split() for line in out.splitlines()[2:5]]
    assert [row[1] for row in rows] == ["lookahead:4", "lookahead:2", "random"]
    assert int(rows[0][2]) > int(rows[1][2]) > int(rows[2][2]) == 0
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_an_open_end_is_null_in_json(cli):
    report = json.loads(cli("rate", "lookahead:4", "--games", 4, "--workers", 1, "--json").out)
    assert report["matches"][0]["wins"] == 4
    assert report["agents"][0]["interval"][1] is None


def test_names_in_a_plot_are_not_read_as_markup(tmp_path):
    ladder = rate({r"$\frac{$ <b>.onnx": "lookahead:4"}, games=4)
    plot(ladder, save=tmp_path / "ladder.svg")
    assert r"$\frac{$ &lt;b&gt;.onnx" in (tmp_path / "ladder.svg").read_text()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["random"], "agents besides random"),
        (["lookahead:2", "lookahead:2"], "name each agent once"),
        (["utc:5"], "Valid forms"),
        (["lookahead:2", "--plot", "ladder.bmp"], "must end in .png or .svg"),
        (["lookahead:2", "--games", 10**8], "limit of 10,000,000 games"),
    ],
)
def test_bad_input_gets_one_line(cli, args, cause):
    assert cause in cli("rate", *args).error


@pytest.mark.parametrize("command", [["rate", "lookahead:1"], ["fairness", "--agent", "random"]])
def test_the_picture_is_saved_though_the_output_is_closed(cli, tmp_path, monkeypatch, command):
    def refuse(*args):
        raise BrokenPipeError

    monkeypatch.setattr("rich.console.Console.print", refuse)
    outcome = cli(*command, "--games", 2, "--workers", 1, "--plot", tmp_path / "plot.svg")
    assert (outcome.code, outcome.err) == (1, "")
    assert "<svg" in (tmp_path / "plot.svg").read_text()


def test_a_run_brings_its_snapshots_in_order(cli, tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("nocross.arena.entrants._MOST_SNAPSHOTS", 3)
    run = shutil.copytree(tiny_run, tmp_path / "run")
    model = min(tiny_run.glob("*.zip"))
    (run / "snapshots").mkdir(exist_ok=True)
    for step in (900, 2000, 3000, 4000, 12288):
        shutil.copy(model, run / "snapshots" / f"step_{step:012}.zip")
    report = json.loads(cli("rate", run, "--games", 2, "--workers", 1, "--json").out)
    names = [agent["agent"] for agent in report["agents"]]
    assert names[2:] == ["step 900", "step 3,000", "step 12,288"]
    assert set(rate([run, tiny_run], 2).ratings) == {str(run), str(tiny_run), "random"}


def test_a_zip_is_read_once_until_it_changes(tiny_run, tmp_path):
    path = shutil.copy(tiny_run / "final_model.zip", tmp_path / "model.zip")
    first = make_agent(path).evaluator
    assert make_agent(path).evaluator is first
    shutil.copy(tiny_run / "final_model.zip", tmp_path / "new.zip").replace(path)
    assert make_agent(path).evaluator is not first
