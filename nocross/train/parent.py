"""What a run takes over from the model that it fine-tunes, or from the stage before it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from torch import nn

from nocross.agents.model_files import is_finished
from nocross.agents.shipped import shipped_model
from nocross.export.onnx_writing import stored_model
from nocross.inference.card import digest
from nocross.inference.design import DENSE, OWN
from nocross.networks.model_file import Model, model_path
from nocross.study.runs.fingerprint import Fingerprint
from nocross.study.runs.record import Parent, has_record, read_record
from nocross.study.runs.traits import OUR_NETWORK, require_one_group
from nocross.support.errors import NocrossError
from nocross.support.run_layout import POLICY, runs_in
from nocross.train.fingerprints import of_weights
from nocross.train.run_folder import RunFolder
from nocross.train.settings import Settings
from nocross.train.sources import new_settings

# The settings that carry over.
_NETWORK = ("encoding", *OUR_NETWORK)
_REWARD = {"reward", "reward_weights"}
_CARRIED = {*_NETWORK, *_REWARD, "n", "m", "alpha", "Emax"}


def group_named(init: str) -> list[Path]:
    """Return the runs of the group that `init` names. A model or a single run gives none."""
    return [] if shipped_model(init) else runs_in(Path(init).expanduser())


def read_parent(init: str, own: nn.Module | None) -> tuple[Model, Parent]:
    """Read the model that `init` names, and return it with what a run records of it."""
    if runs := group_named(init):
        raise NocrossError(
            f"{init} is a group: add --seeds to fine-tune it seed by seed, or name one of its "
            f"runs, such as {runs[0]}"
        )
    source = shipped_model(init) or Path(init).expanduser()
    file = _model_file(source)
    model = stored_model(file, own)
    policy = source / POLICY if is_finished(source) else file
    facts = Parent(
        of_weights(init, model.network),
        path=str(file.absolute()),
        steps=model.origin.get("steps"),
        policy_sha256=digest(policy) if policy.suffix.lower() == ".onnx" else None,
        learnt_against=_baselines_of(model),
    )
    return model, facts


def _model_file(source: Path) -> Path:
    """A finished run gives its best model. One that was stopped gives all that it has learnt."""
    if has_record(source) and not is_finished(source):
        stages = RunFolder(source).stages(len(read_record(source).stages))
        for stage in reversed(stages):
            if checkpoints := stage.checkpoints():
                return checkpoints[0]
    return model_path(source)


def _baselines_of(model: Model) -> list[str]:
    """Return the specs of the players that the model and its parents learnt against."""
    names = []
    with suppress(AttributeError, KeyError, TypeError):  # a model need not say where it came from
        for origin in [model.origin, *model.origin.get("parents", [])]:
            config = origin["config"]
            if config.get("baseline_share") and isinstance(config["baseline"], str):
                names.append(config["baseline"])
    return names


def parents_by_seed(name: str, folder: Path, count: int, own: nn.Module | None) -> list[Parent]:
    """Return as parents the first `count` runs of the group in `folder`, known as `name`."""
    runs = runs_in(folder)
    if len(runs) < count:
        raise NocrossError(f"{name} has {len(runs)} seeds, too few to fine-tune {count} from it")
    runs = runs[:count]
    require_one_group({run: read_record(run) for run in runs})
    for run in runs:
        if not is_finished(run):
            raise NocrossError(f"{run} is unfinished: resume {name} before you fine-tune it")
    parents = []
    for run in runs:
        _, parent = read_parent(str(run), own)
        parents.append(parent)
    group = Fingerprint(name, parents[0].weights.content)
    return [replace(parent, group=group) for parent in parents]


def recorded_parent(parent: Parent, own: nn.Module | None) -> Model:
    """Read the very model that a run was planned with, whatever the working folder is now."""
    troubles = []
    for place in (parent.path, parent.weights.name):
        if not place:  # an earlier release recorded no path
            continue
        try:
            model, found = read_parent(place, own)
        except NocrossError as error:
            troubles.append(str(error))
            continue
        if found.weights.agrees_with(parent.weights):
            return model
        troubles.append(f"{place} has other weights now")
    raise NocrossError(f"the parent {parent.weights} is no longer there: {troubles[0]}")


def stage_settings(stages: Sequence[Mapping[str, Any]], parent: Model | None) -> list[Settings]:
    """Make each stage's settings. The rules, the network and the reward carry over unless set."""
    inherited = {} if parent is None else _settings_of(parent)
    configs: list[Settings] = []
    for given in stages:
        config = new_settings(given, inherited)
        _require_same_network(config, inherited)
        configs.append(config)
        inherited = config.model_dump(include=_CARRIED)
    return configs


def _require_same_network(config: Settings, inherited: Mapping[str, Any]) -> None:
    fixed = [name for name in _NETWORK if name in inherited]
    if inherited.get("dense_head"):  # only its weights depend on the size of the board
        fixed.append("n")
    for name in fixed:
        value = getattr(config, name)
        if value != inherited[name]:
            raise NocrossError(
                f"{config.init} has {name} = {inherited[name]!r}, so it cannot be fine-tuned "
                f"with {name} = {value!r}"
            )


def _settings_of(parent: Model) -> dict[str, Any]:
    """Return the settings that carry over from a model: its rules, its network and its reward."""
    design = parent.network.design
    settings = {**asdict(parent.rules), "encoding": design.encoding, **_reward_of(parent)}
    if design.kind != OWN:
        settings["dense_head"] = design.kind == DENSE
        settings |= design.size
    return settings


def _reward_of(parent: Model) -> dict[str, Any]:
    """Return the reward that the model learnt from, or else the kind that suits its value."""
    config = parent.origin.get("config")
    if isinstance(config, dict) and all(name in config for name in _REWARD):
        return {name: config[name] for name in _REWARD}
    return {"reward": "sparse" if parent.value_kind == "result" else "shaped"}
