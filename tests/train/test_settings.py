"""Settings from files, keywords and options, and those that follow from others."""

import json
from dataclasses import asdict, replace

import pytest

from nocross.agents.shipped import NEWEST
from nocross.arena.rungs import RUNGS
from nocross.export.onnx_writing import stored_model
from nocross.search.self_play.settings import SelfPlaySettings, TrainingDefaults
from nocross.train import AlphaZeroConfig, PpoConfig
from nocross.train.parent import stage_settings
from nocross.train.presets import PRESETS
from nocross.train.sources import new_settings, parse_settings, stages_given

from common import ROOT
from runs import TINY, write_config

DESIGNERS = {"pressure": 0.9, "blunder": -3, "kill": 3, "win": 1, "missed_kill": 0}


def read(file, **overrides):
    return new_settings(stages_given(file, overrides)[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learnig_rate = 0.1", "unknown key 'learnig_rate' (did you mean learning_rate?)"),
        ("[ppo]\ngamma = 0.9", "unknown table [ppo]"),
        ("gamma = 1.5", "gamma = 1.5"),
        ("gamma = nan", "gamma = NaN"),
        ('steps = "many"', "steps = 'many'"),
        ("steps = true", "steps = True"),
        ("steps = 0", "steps = 0"),
        ("steps = 400.000", "400.000 could be 400000 or 400"),
        ("steps = 1e999999", "steps = 1E+999999"),
        ("n = 30", "n must be"),
        ("pool_share = 0.7\nbaseline_share = 0.7", "add up"),
        ("final_learning_rate = 0.5", "the rate would rise"),
        ("dense_head = true", "dense_head is for the flat encoding"),
        ("reward_weights.kil = 1", "unknown reward term 'kil'"),
        ('reward = "sparse"\nreward_weights.kill = 1', "reward_weights needs"),
        ("simulations = 8", "a setting of alphazero, and this run's algorithm is ppo"),
        ('preset = "huge"', "unknown preset 'huge'"),
        ('device = "cuda:99"', "CUDA devices"),
        ('init = "nowhere.zip"', "nowhere.zip"),
        ('baseline = "nobody"', "bad agent 'nobody'"),
        ("baseline = 3", "a player must be"),
        ('strength_opponent = "ugi:rm"', "never taken from a file"),
        ('[[stages]]\nbaseline = "ugi:rm"', "never taken from a file"),
        ('[[stages]]\n[[stages]]\nbaseline = "nobody"', "bad agent 'nobody'"),
        (
            'encoding = "flat"\ntactics_coef = 0\npressure_bonus = 0.2',
            "set reward_weights.pressure",
        ),
        ("seeds = 5", "seeds is not a setting"),
        ("stages = 3", "stages must be a list"),
        ("[[stages]]\n[[stages]]\nwidth = 9", "cannot be fine-tuned with width = 9"),
        ("n_steps = 1e9", "more than this machine has"),
        ('device = "gpu"', "it should be auto, cpu"),
        ("# nothing", "holds no settings"),
        ("seed = 1\nsteps 5", "line 2"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_setting_is_named_before_any_work(cli, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    outcome = cli("train", "--config", tmp_path / "bad.toml", "--out", tmp_path / "run")
    assert message in outcome.error
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set width", "written key=value"),
        ("--set widht=9", "did you mean width"),
        ("--set steps=400.000", "could be 400000"),
        ("--set steps=5 --steps 6", "steps is set twice"),
        ("--set out=there", "out is not a setting"),
        ("--set reward_weights={kill", "not valid TOML"),
    ],
)
def test_a_bad_option_is_named(cli, options, message):
    assert message in cli("train", *options.split()).error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes("# café\r\nsteps = 2e3\r\nm = 2.500\r\n".encode(encoding))
    assert read(tmp_path / "a.toml") == PpoConfig(steps=2000, m=2.5)


def test_a_config_as_people_paste_it(tmp_path):
    text = (
        '```toml\nsteps\xa0= "2000"\npreset = "Large"\ndevice = "\uff43pu"\ninit = "A\xa01"\n```\n'
    )
    (tmp_path / "a.toml").write_text(text, encoding="utf-8")
    config = read(tmp_path / "a.toml")
    assert (config.steps, config.width, config.device, config.init) == (2000, 2048, "cpu", "A\xa01")


@pytest.mark.parametrize(
    "given",
    [{"encoding": "flat"}, {"algorithm": "alphazero"}, {"reward_weights": {"kill": 0.5}}],
    ids=str,
)
def test_a_file_a_keyword_and_an_option_mean_the_same(tmp_path, given):
    file = write_config(tmp_path, given)
    assert read(file) == read(None, **given) == read(None, **parse_settings([file.read_text()], {}))


def test_options_beat_the_file_and_the_file_beats_the_preset(tmp_path):
    config = read(write_config(tmp_path, preset="large"), n=5, minutes=2)
    assert (config.n, config.width, config.n_epochs) == (5, TINY["width"], 10)
    assert (config.steps, config.minutes) == (None, 2)


def test_a_typed_config_starts_from_its_preset_and_has_only_its_algorithms_settings():
    config = AlphaZeroConfig(minutes=2)
    assert (config.steps, config.minutes, config.vf_coef) == (None, 2, 3)
    assert PpoConfig(preset="large").width == 2048
    with pytest.raises(ValueError, match="gamma"):
        AlphaZeroConfig(gamma=0.5)
    with pytest.raises(ValueError, match="not a preset of ppo"):
        PpoConfig(preset="alphazero")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_rate_given_alone_still_falls(preset):
    config = read(None, preset=preset, learning_rate=1e-7)
    assert config.final_learning_rate < config.learning_rate / 10


@pytest.mark.parametrize(
    ("given", "following"),
    [
        ({"ent_coef": 0}, {"final_ent_coef": 0}),
        ({"random_starts": 0.9}, {"endgame_starts": 0.1}),
        ({"endgame_starts": 1}, {"random_starts": 0}),
        ({"baseline": "random"}, {"baseline_share": 0.5}),
        ({"pool_size": 3}, {"pool_share": 0.25}),
        ({"encoding": "flat"}, {"reward": "sparse"}),
        (
            {"encoding": "flat", "tactics_coef": 0},
            {"reward": "shaped", "reward_weights": DESIGNERS},
        ),
        ({"preset": "large", "encoding": "planes"}, {"dense_head": False}),
        ({"preset": "flat", "reward": "sparse"}, {"reward_weights": None}),
        ({"reward_weights": {"pressure": 0.9, "missed_kill": 0}}, {"reward_weights": DESIGNERS}),
    ],
    ids=str,
)
def test_what_is_left_out_follows_what_is_given(given, following):
    assert PpoConfig(**given).model_dump(include=set(following)) == following


def test_the_quick_search_follows_the_full_one():
    assert [AlphaZeroConfig(simulations=s).quick_simulations for s in (8, 64)] == [0, 6]


def test_training_and_datasets_differ_only_in_the_named_defaults():
    training = dict(AlphaZeroConfig())
    dataset = asdict(SelfPlaySettings(simulations=2))
    shared = training.keys() & dataset.keys()
    differing = {name: training[name] for name in shared if training[name] != dataset[name]}
    named = {name: value for name, value in vars(TrainingDefaults).items() if name[0] != "_"}
    assert differing == named


def test_a_config_knows_which_settings_were_given():
    """`train(config)` passes on only those, so that the others can follow a parent or a budget."""
    assert PpoConfig(learning_rate=1e-3, minutes=4).model_fields_set == {"learning_rate", "minutes"}


def test_fine_tuning_starts_gently_with_the_parents_network():
    (config,) = stage_settings([{"init": "ppo-v2"}], stored_model("ppo-v2"))
    fresh = PpoConfig()
    assert config.learning_rate == pytest.approx(fresh.learning_rate / 10)
    assert (config.ent_coef, config.width, config.blocks) == (fresh.final_ent_coef, 96, 2)


@pytest.mark.parametrize("given", [{"reward_weights": {"kill": 7}}, {"gamma": 0.9}], ids=str)
def test_fine_tuning_keeps_the_parents_reward(given):
    before = PpoConfig(**given)
    parent = replace(
        stored_model("ppo"), value_kind="shaped", origin={"config": before.model_dump()}
    )
    (after,) = stage_settings([{"init": "ppo"}], parent)
    assert (after.reward, after.reward_weights) == (before.reward, before.reward_weights)


TEACH_NOTHING = (
    "init",
    "preset",
    "steps",
    "minutes",
    "gate_",
    "strength_",
    "checkpoint_",
    "filters",
)


@pytest.mark.parametrize("name", NEWEST.values())
def test_a_recipe_starts_from_nothing_and_has_the_stages_on_the_card(name):
    stages = stage_settings(stages_given(ROOT / f"train/recipes/{name}.toml", {}), None)
    card = json.loads((ROOT / f"saved_models/{name}.card.json").read_text())
    assert stages[0].init is None
    for stage, made in zip(stages[::-1], [card, *card["parents"]], strict=True):
        if stage.steps is None:
            assert 60 * stage.minutes == pytest.approx(made["cpu_seconds"], rel=0.02)
        else:
            assert stage.steps == pytest.approx(made["steps"], rel=0.01)
        differing = {key for key, value in stage if made["config"].get(key, value) != value}
        assert not [key for key in differing if not key.startswith(TEACH_NOTHING)]


@pytest.mark.parametrize(
    ("budget", "width"),
    [
        ({}, 32),
        ({"minutes": 0.5}, 32),
        ({"minutes": "4"}, 96),
        ({"steps": 2_000_000}, 96),
        ({"minutes": 30}, 128),
        ({"steps": 10**9, "minutes": 4}, 96),
        ({"minutes": 30, "width": 16}, 16),
        ({"minutes": 30, "preset": "large"}, 2048),
    ],
    ids=str,
)
def test_the_size_follows_the_budget(budget, width):
    assert PpoConfig(**budget).width == width


@pytest.mark.parametrize("preset", ["quick", "flat", "large"])
@pytest.mark.parametrize("minutes", [0.2, 4, 600])
def test_no_default_learns_against_a_rung_of_the_benchmark(preset, minutes):
    config = PpoConfig(preset=preset, minutes=minutes)
    assert not config.baseline_share or config.baseline not in [rung.spec for rung in RUNGS[1:]]


def test_a_long_fine_tune_keeps_its_parents_network_and_later_stages_the_firsts():
    (config,) = stage_settings([{"init": "ppo-v2", "minutes": 30}], stored_model("ppo-v2"))
    assert (config.width, config.n_envs) == (96, PpoConfig(minutes=30).n_envs)
    stages = stage_settings(stages_given(None, {"stages": [{"steps": 9}, {"minutes": 30}]}), None)
    assert [stage.design for stage in stages] == [PpoConfig().design] * 2
