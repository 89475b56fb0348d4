"""The shipped models' recipes, and the script that follows them."""

import json
from pathlib import Path

import pytest

from nocross.agents.shipped import SHIPPED, shipped_model
from nocross.export.card import card_path
from nocross.train.settings import TrainConfig, resolve_config

from follow import follow, stages_of
from runs import TINY, UPDATE, log, write_config

RECIPES = Path(__file__).parents[2] / "train/recipes"


def test_each_shipped_model_has_one_recipe():
    assert {path.stem for path in RECIPES.glob("*.toml")} == set(SHIPPED)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_recipe_says_what_the_card_records(name, tmp_path):
    card = json.loads(card_path(shipped_model(name)).read_text())
    stages = stages_of(RECIPES / f"{name}.toml")
    runs = [card, *card["parents"]][: len(stages)][::-1]
    assert runs[0]["config"]["init"] == stages[0].get("init")
    for stage, run in zip(stages, runs, strict=True):
        assert stage.pop("stopped_at", run["steps"]) == run["steps"]
        config = resolve_config(write_config(tmp_path, stage), {"init": run["config"]["init"]})
        assert config == TrainConfig(**run["config"])


def test_a_stage_stops_early_and_hands_its_weights_on(tmp_path):
    recipe = write_config(tmp_path, TINY)
    stages = (
        f"[[stages]]\nstopped_at = {UPDATE}\n[[stages]]\nsteps = {2 * UPDATE}\ngate_games = 10\n"
    )
    recipe.write_text(recipe.read_text() + stages)
    for _ in range(2):  # the second time there is nothing left to do
        follow(recipe, tmp_path / "model")
        assert [entry["step"] for entry in log(tmp_path / "model-1")] == [UPDATE]
        assert [entry["step"] for entry in log(tmp_path / "model")] == [UPDATE, 2 * UPDATE]
    checkpoint = json.loads((tmp_path / "model/config.json").read_text())["config"]["init"]
    assert Path(checkpoint).is_relative_to(tmp_path / "model-1")
