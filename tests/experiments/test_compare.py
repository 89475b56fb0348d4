"""`nocross compare`, mostly on simulated runs."""

import csv
import json
import math
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

import nocross
from nocross import NocrossError
from nocross.agents.shipped import NEWEST
from nocross.experiments.catalogue import MODEL_RATINGS
from nocross.train.presets import PRESETS

from simulated import make_group

BASE = [790, 830, 760, 810, 800]
BETTER = [900, 930, 880, 950, 910]
ALIKE = [850, 790, 840, 780, 860]


@pytest.fixture
def played(monkeypatch, tmp_path):
    """The benchmarks that were played, in a working folder that has the group `base`."""
    calls = []

    def benchmark(policy, effort, seed, rules=None):
        calls.append((policy.parent.name, effort, seed))
        rating = float(policy.read_text())
        return SimpleNamespace(rating=rating, interval=(rating - 35, rating + 35))

    monkeypatch.setattr("nocross.experiments.rated_runs.benchmark", benchmark)
    monkeypatch.setattr("nocross.support.workers.launch.available_cores", lambda: 1)
    monkeypatch.chdir(tmp_path)
    make_group(Path("base"), BASE)
    return calls


def test_it_shows_what_differs_and_a_real_difference(played, cli):
    make_group(Path("trial"), BETTER, width=96)
    result = nocross.compare("base", "trial")
    assert [(g.name, g.rating, g.settings["width"]) for g in result.groups] == [
        ("base", 798, nocross.train.PpoConfig().width),
        ("trial", 914, 96),
    ]
    assert (result.difference, result.is_real) == (116, True)
    assert 0 < result.interval[0] < 116 < result.interval[1]
    printed = cli("compare", "base", "trial").out
    assert [line.split()[0] for line in printed.splitlines()[1:3]] == ["width", "seeds"]
    assert "trial against base: +116 (95%: +77 to +155)\nThe difference is real" in printed
    assert "base is weaker" in cli("compare", "trial", "base").out


def test_it_says_how_many_more_seeds_a_difference_needs(played, cli):
    make_group(Path("trial"), ALIKE)
    (difference,) = nocross.compare("base", "trial").differences
    assert not difference.is_real
    printed = cli("compare", "base", "trial").out
    assert (
        f"about {difference.seeds_needed} a side, which is {difference.seeds_needed - 5}" in printed
    )
    assert "No setting differs" in printed


def test_one_seed_a_side_cannot_tell_however_far_apart(played, cli):
    make_group(Path("trial"), [1500])
    result = nocross.compare("base/seed-0", "trial")
    assert (result.difference, result.interval, result.is_real) == (
        710,
        (-math.inf, math.inf),
        False,
    )
    assert "One seed cannot tell" in cli("compare", "base/seed-0", "trial").out
    summary = json.loads(cli("compare", "base", "trial", "--json").out)
    assert summary["differences"][0]["interval"] == [None, None]


def test_the_attributes_are_of_the_last_group_against_the_first(played):
    result = nocross.compare("base", make_group(Path("b"), BETTER), make_group(Path("c"), ALIKE))
    assert [each.is_real for each in result.differences] == [True, False]
    assert (result.difference, result.is_real) == (26, False)
    assert result.interval[1] > nocross.compare("base", "c").interval[1]


def test_each_seed_plays_its_own_openings_once(played):
    nocross.compare("base", "base")
    assert played == [(f"seed-{seed}", 1, seed) for seed in range(5)]
    make_group(Path("base"), [500])
    Path("base/seed-1/rating.json").write_text("[")
    assert nocross.compare("base").groups[0].rating == 740
    assert [name for name, _, _ in played[5:]] == ["seed-0", "seed-1"]
    nocross.compare("base/seed-2", effort=2)
    assert played[7:] == [("seed-2", 2, 2)]


@pytest.mark.parametrize("writer", [{}, {"nocross": "0.0.1"}])
def test_a_stored_rating_is_used_whichever_version_wrote_it(played, writer):
    nocross.compare("base/seed-0")
    file = Path("base/seed-0/rating.json")
    stored = json.loads(file.read_text())
    stored.pop("nocross", None)
    file.write_text(json.dumps(stored | writer))
    nocross.compare("base/seed-0")
    assert len(played) == 1


def test_another_benchmark_version_is_named_and_played_again(played, monkeypatch):
    make_group(Path("old"), BETTER, benchmark=0)
    with monkeypatch.context() as patch:
        patch.setattr("nocross.experiments.rated_runs.VERSION", 0)
        nocross.compare("old")
    result = nocross.compare("base", "old")
    assert len(played) == 15
    assert result.notes == ("old has cards of benchmark 0, so it was rated anew on benchmark 1.",)


def test_unfinished_runs_are_named_and_left_out(played, cli):
    make_group(Path("trial"), [900, None, 910, None])
    assert [run.seed for run in nocross.compare("base", "trial").groups[1].runs] == [0, 2]
    assert "left out: seed-1, seed-3. To go on:" in cli("compare", "base", "trial").out
    assert f"{Path('trial/seed-1')} is unfinished" in cli("compare", "base", "trial/seed-1").error


def test_what_does_not_compare_is_refused_before_any_game(played, cli):
    make_group(Path("small"), BETTER, n=8)
    make_group(make_group(Path("mixed"), BASE), [800], width=96)
    shutil.copytree(make_group(Path("twice"), BASE) / "seed-0", "twice/seed-9")
    for other, message in {
        "small": "base is on benchmark 1; small is on benchmark 1 under n=8",
        "mixed": "not one group: they differ in width",
        "twice": "two runs of the same seed",
        "missing": "missing is not a run folder",
        "--effort=0": "effort must be",
        "--plot=a.gif": "must end in .png",
        "--csv=base": "it is a folder",
    }.items():
        assert message in cli("compare", "base", other).error
    with pytest.raises(NocrossError, match="needs groups or runs"):
        nocross.compare()
    assert played == []
    assert "under n=8" in nocross.compare("small", "small").scale


def test_json_csv_and_the_picture(played, cli):
    make_group(Path("trial"), BETTER, reward_weights={"kill": 9})
    outputs = ("--json", "--csv", "runs.csv", "--plot", "study.png")
    summary = json.loads(cli("compare", "base", "trial", *outputs).out)
    assert summary == nocross.compare("base", "trial").summary()
    assert [run["rating"] for run in summary["groups"][1]["runs"]] == BETTER
    assert summary["groups"][1]["settings"]["reward"] == "shaped"
    rows = list(csv.DictReader(Path("runs.csv").read_text().splitlines()))
    assert [float(row["rating"]) for row in rows] == BASE + BETTER
    assert (rows[6]["group"], rows[6]["seed"], rows[6]["group_rating"]) == ("trial", "1", "914.0")
    with Image.open("study.png") as image:
        assert len(image.getcolors(10**6)) > 10


def test_one_reward_weight_shows_as_one_setting(played):
    groups = (make_group(Path(str(kill)), BASE, reward_weights={"kill": kill}) for kill in (1, 2))
    assert nocross.compare(*groups).groups[1].settings == {"reward_weights.kill": 2}


@pytest.mark.slow
def test_a_real_run_is_rated_as_the_benchmark_rates_it_and_without_torch(tiny_run, tmp_path):
    code = """
import sys, nocross
(rated,) = nocross.compare(sys.argv[1], effort=0.01).groups[0].runs
print(rated.rating == nocross.benchmark(sys.argv[1], effort=0.01).rating, "torch" in sys.modules)
"""
    command = [sys.executable, "-c", code, shutil.copytree(tiny_run, tmp_path / "run")]
    assert subprocess.check_output(command, text=True).split() == ["True", "False"]


def test_list_has_every_preset_and_shipped_model(cli):
    rows = json.loads(cli("list", "--json").out)
    assert [row["name"] for row in rows] == [*PRESETS, *NEWEST]
    for row, line in zip(rows, cli("list").out.splitlines(), strict=False):
        assert line.split(None, 3) == [
            row["kind"],
            row["name"],
            str(row["rating"] or "-"),
            row["purpose"],
        ]


def test_the_listed_ratings_of_the_models_are_the_results_pages():
    page = (Path(__file__).parents[2] / "docs/results.md").read_text(encoding="utf-8")
    assert [name for name in NEWEST if f"| `{name}` | {MODEL_RATINGS[name]} |" not in page] == []


def test_ctrl_c_in_the_middle_of_a_rating_is_a_plain_stop(played, cli, monkeypatch):
    def stopped(*_, **__):
        raise nocross.Interrupted("a part of one run's benchmark")

    monkeypatch.setattr("nocross.experiments.rated_runs.benchmark", stopped)
    outcome = cli("compare", "base", "--workers", 1)
    assert (outcome.code, outcome.out) == (130, "")


def test_a_setting_that_the_first_group_lacks_is_shown(played):
    shaped = [
        make_group(Path(str(pressure)), BASE, reward_weights={"pressure": pressure})
        for pressure in (0.5, 0.9)
    ]
    groups = nocross.compare("base", *shaped).groups
    assert [group.settings.get("reward_weights.pressure") for group in groups] == [None, 0.5, 0.9]


def test_learning_against_a_rung_is_said(played):
    make_group(Path("rung"), BETTER, baseline="Lookahead:4")
    make_group(Path("other"), BETTER, baseline="lookahead:3")
    (note,) = nocross.compare("base", "rung", "other").notes
    assert note.startswith("rung learnt against lookahead:4, a rung of the benchmark")


def test_what_has_no_effect_is_no_difference(played):
    make_group(Path("a"), BASE, encoding="compact", learning_rate=0.006 * 0.1)
    idle = {"filters": 0, "device": "cpu", "pool_size": 3, "pool_share": 0}
    make_group(Path("b"), BASE, encoding="compact", learning_rate=0.0006, **idle)
    assert nocross.compare("a", "b").groups[1].settings == {}


def test_a_notebook_shows_the_table_and_names_stay_text(played):
    make_group(Path("a&b"), BETTER, width=96)
    html = nocross.compare("base", "a&b")._repr_html_()
    for part in (">width</td>", ">914</td>", "<p>The difference is real: a&amp;b is stronger.</p>"):
        assert part in html
