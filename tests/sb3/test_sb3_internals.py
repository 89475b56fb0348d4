"""SB3 still has the private names that nocross/train/ppo/sb3_internals.py relies on."""

import ast
import io
import json
import zipfile
from pathlib import Path

import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from nocross.sb3 import make_vec_env
from nocross.train.ppo import sb3_internals

CHANGED = "SB3's private names have changed: adapt nocross/train/ppo/sb3_internals.py"


def new_model(algorithm=MaskablePPO):
    return algorithm("MlpPolicy", make_vec_env("NoCrossLinesVs-v0", 2, n=3), n_steps=1, n_epochs=1)


def saved(model, **keywords):
    model.save(archive := io.BytesIO(), **keywords)
    return io.BytesIO(archive.getvalue())


def test_prepare_runs_before_a_new_or_loaded_model_is_built():
    class Watched(sb3_internals.HookedPPO):
        def prepare(self):
            calls.append((self.n_steps, hasattr(self, "policy")))

    calls = []
    Watched.load(saved(new_model(Watched)))
    assert calls == [(1, False)] * 2, CHANGED


def test_a_policy_is_saved_with_its_arguments():
    assert hasattr(MaskableActorCriticPolicy, "_get_constructor_parameters"), CHANGED


def test_learning_continues_from_the_given_observations():
    model = new_model()
    sb3_internals.continue_from(model, model.env.reset())
    model.env.reset = lambda: pytest.fail(CHANGED)
    model.learn(1, reset_num_timesteps=False)
    assert model.rollout_buffer.episode_starts.all(), CHANGED


def test_the_last_observations_are_saved_under_their_name():
    data = json.loads(zipfile.ZipFile(saved(new_model())).read("data"))
    assert sb3_internals.LAST_OBSERVATIONS in data, CHANGED


def test_no_other_module_uses_a_private_name_of_sb3():
    model = new_model()
    names = {*dir(model), *dir(model.policy), *dir(model.env.venv), *dir(model.rollout_buffer)}
    names -= set(vars(model.env.venv)) - {"_seeds", "_options"} | {"_rows"}  # our own
    private = {name for name in names if name.startswith("_") and not name.startswith("__")}
    home = Path(sb3_internals.__file__)
    for path in {*home.parent.glob("*.py"), home.parents[2] / "sb3.py"} - {home}:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        used = {getattr(node, field, None) for node in nodes for field in ("attr", "name")}
        assert used & private == set(), path
