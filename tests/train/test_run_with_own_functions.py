"""A run with a reward or with features of the user's."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import nocross
from nocross import NocrossError
from nocross.train import train

from own_functions import trail
from own_networks import PointNetwork
from runs import BRIEF, UPDATE, contents, stop_at, weights, write_config

compare = partial(nocross.compare, effort=0.01, workers=1)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def final(run):
    return weights(Path(run, "final_model.zip"))


def thrift(game, weight=0.1):
    return weight * len(game.moves)


def failing(function, after):
    """It gives NaN from that call on, once it has been tried and the run has begun."""

    def broken(game):
        calls.append(game)
        return function(game) * (math.nan if len(calls) > after else 1)

    calls = []
    return broken


def test_a_reward_of_nothing_gives_the_same_weights_and_any_other_does_not():
    plain = final(train(out="plain", **BRIEF))
    assert final(train(out="nothing", reward_fn=lambda game: 0, **BRIEF)) == plain
    assert final(train(out="thrift", reward_fn=thrift, **BRIEF)) != plain


def test_the_commands_name_the_functions_again_to_resume_and_to_compare(cli):
    named = ["--reward-fn", "own_functions:last_move", "--features", "own_functions:trail"]
    config = write_config(Path(), BRIEF, gate_every=UPDATE)
    said = cli("train", "--config", config, "--out", "whole", *named).out
    assert " ".join(named) in said
    train(config, out="run", reward_fn=named[1], features=trail, on_progress=stop_at(UPDATE))
    assert "name it again, with --reward-fn" in cli("train", "--resume", "run").error
    assert cli("train", "--resume", "run", *named).code == 0
    assert final("run") == final("whole")
    assert "name the function again, with --features" in cli("compare", "run").error
    printed = cli("compare", "run", "whole", *named[2:], "--effort", 0.01, "--workers", 1).out
    assert "No setting differs" in printed


@pytest.mark.parametrize("network", [None, partial(PointNetwork, planes=22)], ids=["ours", "own"])
def test_a_model_with_features_is_fine_tuned_only_with_them(network):
    settings = BRIEF | {"steps": 1, "network": network}
    parent = train(out="parent", features=trail, **settings)
    with pytest.raises(NocrossError, match="name it again, with --features"):
        train(init=parent, **settings)
    with pytest.raises(NocrossError, match="other values"):
        train(init=parent, features=lambda game: 2 * trail(game), **settings)
    child = train(out="child", init=parent, features=trail, **settings)
    assert compare(parent, child, features=trail).groups[0].is_parent


def test_a_changed_function_is_a_difference_and_never_joins_a_group():
    def rarely(game):
        return 1 if len(game.moves) > 99 else thrift(game)

    settings = BRIEF | {"steps": 1, "seeds": 1, "workers": 1}
    group = train(out="group", reward_fn=thrift, **settings)
    before = contents(group.folder)
    for changed in (partial(thrift, weight=0.2), rarely):
        with pytest.raises(NocrossError, match="is another function"):
            train(resume=group, seeds=2, workers=1, reward_fn=changed)
        with pytest.raises(NocrossError, match="already holds a group with reward_fn thrift #"):
            train(out=group, reward_fn=changed, **settings)
    assert contents(group.folder) == before
    other = train(out="other", reward_fn=partial(thrift, weight=0.2), **settings)
    first, second = (side.settings for side in compare(group, other).groups)
    assert list(first) == ["reward_fn"]
    assert first != second


@pytest.mark.parametrize(("keyword", "function"), [("reward_fn", thrift), ("features", trail)])
@pytest.mark.slow
def test_a_run_whose_function_failed_goes_on_with_the_mended_one(keyword, function):
    settings = BRIEF | {"steps": 8 * UPDATE, "checkpoint_every": 1}
    with pytest.raises(NocrossError, match=f"{keyword}=broken returned nan.*(after|empty board)"):
        train(out="run", **settings, **{keyword: failing(function, 1500)})
    assert Path("run/metrics.jsonl").exists()
    if keyword == "features":
        with pytest.raises(NocrossError, match="do not fit"):
            train(resume="run", features=lambda game: trail(game)[..., :1])
    mended = train(resume="run", **{keyword: function})
    whole = train(out="whole", **settings, **{keyword: function})
    assert final(mended) == final(whole)
    assert compare(mended, whole, features=trail).groups[0].settings == {}


def test_a_mended_function_with_other_answers_is_recorded_and_never_joins_a_group():
    def broken(game):
        has_learnt = Path("group/seed-1/metrics.jsonl").exists()
        return math.nan if has_learnt else thrift(game)

    with pytest.warns(UserWarning, match="seed 1 failed: reward_fn=broken returned nan"):
        train(out="group", seeds=2, workers=1, reward_fn=broken, **BRIEF)
    other = partial(thrift, weight=0.2)
    with pytest.raises(NocrossError, match="not one group: they differ in reward_fn"):
        train(resume="group", workers=1, reward_fn=other)
    assert train(resume="group/seed-1", reward_fn=other).finished
    shown = compare("group/seed-0", "group/seed-1").groups[1].settings["reward_fn"]
    assert ", then thrift #" in shown


def test_a_random_function_repeats_with_its_seed():
    def noise(game):
        return np.random.normal()

    train(out="run", reward_fn=noise, on_progress=stop_at(UPDATE), **BRIEF)
    resumed = train(resume="run", reward_fn=noise)
    assert final(resumed) == final(train(out="whole", reward_fn=noise, **BRIEF))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"reward_fn": lambda game: 1 / 0}, "raised ZeroDivisionError.* after [a-d][1-4]"),
        ({"reward_fn": 3}, "must be a function"),
        ({"reward_fn": "own_functions:missing"}, "cannot import"),
        ({"features": lambda game: np.zeros(3)}, r"the shape \[3\]"),
        ({"features": trail, "encoding": "flat"}, "need the encoding compact or planes"),
        ({"features": trail, "init": "ppo"}, "learnt without features"),
        ({"features": trail, "preset": "alphazero"}, "features are for PPO"),
        ({"reward_fn": thrift, "preset": "alphazero"}, "reward_fn is for PPO"),
    ],
)
def test_a_function_that_cannot_work_is_refused_before_any_folder_is_made(given, message):
    with pytest.raises(NocrossError, match=message):
        train(n=4, **given)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_group_on_workers_has_the_weights_of_its_seeds_alone():
    functions = {"reward_fn": lambda game: len(game.moves) / 10, "features": "own_functions:trail"}
    group = train(out="group", seeds=2, workers=2, **functions, **BRIEF)
    assert final(group.runs[1]) == final(train(out="alone", seed=1, **functions, **BRIEF))
    assert len(compare(group, features=trail, workers=2).groups[0].runs) == 2
