import csv
import json

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from nocross import Rules, viz
from nocross.viz.curves import draw_curves
from nocross.viz.pictures import offscreen_figure

from simulated import make_group

MATCH = {"games": 100, "wins": 70, "win_rate": 0.7, "interval": [0.6, 0.78]}
GATES = [
    {"step": 10, "promoted": True, "baselines": {"lookahead:2": MATCH}, **MATCH},
    {"step": 20, "promoted": False, "win_rate": 0.4, "baselines": None},
]


def make_run(folder, metrics, gates=()):
    folder.mkdir()
    for name, entries in (("metrics", metrics), ("gates", gates)):
        if entries:
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(e) + "\n" for e in entries))
    return folder


def test_each_logged_number_and_each_opponent_has_a_panel(tmp_path):
    metrics = [
        {"step": 10, "entropy": 3.0, "loss": None},
        {"step": 15, "entropy": float("nan"), "note": "text"},
        {"step": 20, "entropy": 2.0},
    ]
    first = make_run(tmp_path / "_$bad^$", metrics, GATES)
    second = make_run(tmp_path / "second", [{"step": 5, "novel": 1}])
    figure = offscreen_figure()
    draw_curves(figure, [first, second])
    figure.canvas.draw()
    curves = {axes.get_title(): axes.lines[0].get_xydata().tolist() for axes in figure.axes}
    assert curves.pop("Gate: wins against the best so far")[::2] == [[10, 0.7], [20, 0.4]]
    assert curves == {
        "Wins against lookahead:2": [[10, 0.7]],
        "entropy": [[10, 3], [20, 2]],
        "novel": [[5, 1]],
    }
    assert figure.axes[2].lines[0].get_color() != figure.axes[3].lines[0].get_color()
    promoted, kept = figure.axes[1].collections[0].get_facecolors().tolist()
    assert promoted != kept == [1, 1, 1, 1]
    assert figure.legends[0].get_texts()[0].get_text() == "_$bad^$"


def test_strength_starts_at_step_0_and_no_line_joins_gates_against_different_opponents(tmp_path):
    promotions = {10: False, 20: True, 30: False, 40: False}
    gates = [{"step": step, "promoted": won, **MATCH} for step, won in promotions.items()]
    run = make_run(tmp_path / "run", [{"step": 40}], gates)
    lines = (json.dumps({"step": step, "baselines": {"random": MATCH}}) for step in (0, 20))
    (run / "strength.jsonl").write_text("\n".join(lines))
    figure = offscreen_figure()
    draw_curves(figure, [run])
    strength, gate = (axes.lines[0].get_xdata() for axes in figure.axes)
    np.testing.assert_array_equal(strength, [0, 20])
    np.testing.assert_array_equal(gate, [10, 20, np.nan, 30, 40])


def test_strength_is_also_drawn_against_cpu_time(tmp_path):
    run = make_run(tmp_path / "run", [{"step": 40}])
    entries = [{"step": s, "cpu_seconds": 3 * s, "baselines": {"uct:9": MATCH}} for s in (0, 40)]
    (run / "strength.jsonl").write_text("\n".join(map(json.dumps, entries)))
    figure = offscreen_figure()
    draw_curves(figure, [run, make_run(tmp_path / "untimed", [{"step": 9}], GATES)])
    by_time = figure.axes[1]
    assert (by_time.get_title(), by_time.get_xlabel()) == ("Wins against uct:9", "CPU seconds")
    assert by_time.lines[0].get_xydata().tolist() == [[0, 0.7], [120, 0.7]]


def test_a_group_is_the_mean_of_its_finished_runs_with_a_band(tmp_path):
    group = make_group(tmp_path / "base", [0, 0, 0, None])
    for seed, (rate, pace) in enumerate([(0.4, 1), (0.6, 2), (0.8, 1), (0.0, 1)]):
        entries = [
            {"step": step, "cpu_seconds": pace * step, "baselines": {"uct:9": {"win_rate": won}}}
            for step, won in ((0, 0.0), (40, rate))
        ]
        (group / f"seed-{seed}/strength.jsonl").write_text("\n".join(map(json.dumps, entries)))
    figure = viz.plot(group)
    assert figure.legends[0].get_texts()[0].get_text() == "base (3 of 4 runs finished)"
    for axes, rates in zip(figure.axes, [[0.4, 0.6, 0.8], [0.4, 0.3, 0.8]], strict=False):
        np.testing.assert_allclose(axes.lines[0].get_xydata(), [[0, 0], [40, np.mean(rates)]])
        band = axes.collections[0].get_paths()[0].vertices
        ends = np.unique(band[band[:, 0] == 40, 1])
        np.testing.assert_allclose(ends, stats.ttest_1samp(rates, 0).confidence_interval())
    assert [axes.get_xlabel() for axes in figure.axes[:2]] == ["steps", "CPU seconds"]


def test_the_curves_come_as_json_and_csv_and_name_other_rules(cli, tmp_path):
    groups = make_group(tmp_path / "=a", [0, 0]), make_group(tmp_path / "b", [0], n=8)
    rows = json.loads(cli("plot", *groups, "--json", "--csv", tmp_path / "c.csv").out)
    point = {"curve": "entropy", "by": "steps", "x": 40}
    assert rows[1] == {"name": f"b under {Rules(8)}", "runs": 1, **point, "value": 0} | {
        "low": None,
        "high": None,
    }
    assert (rows[0]["runs"], rows[0]["value"], rows[0]["low"] < 0.5) == (2, 0.5, True)
    written = list(csv.DictReader((tmp_path / "c.csv").read_text().splitlines()))
    assert [row["name"] for row in written] == [f"'=a under {Rules()}", rows[1]["name"]]
    assert float(written[0]["high"]) == rows[0]["high"]


def test_without_a_display_the_picture_goes_to_a_new_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "curves.png").write_text("mine")
    outcome = cli("plot", make_run(tmp_path / "run", [{"step": 1, "entropy": 3.0}]))
    assert outcome.out == "There is no display, so the picture is in curves-2.png\n"
    assert (tmp_path / "curves.png").read_text() == "mine"
    with Image.open(tmp_path / "curves-2.png") as image:
        assert len(image.getcolors(10**6)) > 10


@pytest.mark.parametrize(
    ("run", "output", "message"),
    [("missing", "a.png", "not a run folder"), ("run", "a.gif", "must end in .png or .svg")],
)
def test_refusals(cli, tmp_path, run, output, message):
    make_run(tmp_path / "run", [{"step": 1}])
    assert message in cli("plot", tmp_path / run, "--save", tmp_path / output).error
    assert not (tmp_path / output).exists()
