"""The manual's page on your own ideas runs from top to bottom, with smaller studies."""

import re
from functools import partial

import pytest

import nocross
from nocross.train import train

from common import ROOT

PAGE = (ROOT / "docs/ideas.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
SIZE = "SEEDS = 5\nSTEPS = 81_920\nEFFORT = 1"
SMALL_SIZE = "SEEDS = 2\nSTEPS = 2048\nEFFORT = 0.01"


@pytest.mark.slow
def test_each_idea_ends_in_a_comparison(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = []
    real_compare = nocross.compare

    def compare(*groups, **keywords):
        results.append(real_compare(*groups, **keywords, workers=1))
        return results[-1]

    monkeypatch.setattr(nocross, "compare", compare)
    briefly = {"workers": 1, "gate_games": 10, "strength_games": 2, "report_games": 2}
    monkeypatch.setattr("nocross.train.train", partial(train, **briefly))
    set_up, *ideas = EXAMPLES
    assert SIZE in set_up
    names = {"__name__": "manual"}
    for code in [set_up.replace(SIZE, SMALL_SIZE), *ideas]:
        exec(compile(code, "ideas.md", "exec"), names)

    trials = [result.groups[1] for result in results]
    assert [len(trial.runs) for trial in trials] == [2, 2, 2, 2]
    for trial, idea in zip(trials, ["thrift", "crowding", "Shallow"], strict=False):
        assert idea in str(trial.settings)
