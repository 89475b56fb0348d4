"""The call that trains. It checks the settings before torch takes seconds to load."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from nocross.agents.model_files import runs_in
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError, require_extra
from nocross.support.plotting import import_matplotlib
from nocross.train.group import MAX_SEEDS, Group
from nocross.train.presets import layered
from nocross.train.results import GroupResult, OnProgress, TrainResult
from nocross.train.run_folder import RunFolder, fresh_run_path
from nocross.train.settings import OPPONENTS, Settings
from nocross.train.sources import new_settings, stages_given

if TYPE_CHECKING:
    from nocross.networks.own_network import NetworkSource

Config = str | PathLike[str] | Settings


@overload
def train(config: Config | None = None, *, seeds: int, **settings: Any) -> GroupResult: ...
@overload
def train(config: Config | None = None, *, seeds: None = None, **settings: Any) -> TrainResult: ...
def train(
    config: Config | None = None,
    *,
    network: "NetworkSource | None" = None,
    out: str | PathLike[str] | None = None,
    resume: str | PathLike[str] | None = None,
    seeds: int | None = None,
    on_progress: OnProgress | None = None,
    verbose: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    **settings: Any,
) -> TrainResult | GroupResult:
    """Train a policy by self-play in the run folder `out`, and export it as `policy.onnx`.

    `config` is a preset's name, a TOML file, a `PpoConfig` or an `AlphaZeroConfig`, and `settings`
    go over it. `stages=` is a list of dicts of settings: each stage fine-tunes the one before.
    `network` is a torch module whose `forward(obs, action_mask)` gives logits and values,
    something to call for one, or "module:attr" for either. It is trained in place.

    `seeds` makes `out` a group of so many runs, with the seeds from `seed` up. Each trains a copy
    of `network`. One that fails is in the result's `failures`, and the others go on.

    `resume` continues the run or the group in that folder, and `seeds` then enlarges a group. A
    network or an opponent of your own has to be given again.

    `on_progress` gets a `Progress` after each update, and returns False to save and stop. Ctrl-C
    and SIGTERM save too, and then raise `KeyboardInterrupt`. Nothing is printed unless `verbose`.
    `workers` (normally one a core) and `ray` (a cluster's address) are for a group's runs, or
    else for AlphaZero's self-play. With `on_progress`, a group's runs take turns in this process.
    """
    require_extra("train")
    if resume is not None and (config or out or settings.keys() - {"device", *OPPONENTS}):
        raise NocrossError(
            "--resume continues a run as it was set up and takes only --device, --network, "
            "--seeds, --workers, --ray and its opponents; to train on with other settings, "
            "use --init"
        )
    require_workers(workers)
    if seeds is not None:
        require_count("seeds", seeds, 1, MAX_SEEDS)
    if on_progress is not None and not callable(on_progress):
        raise NocrossError("on_progress must be a function that takes a Progress")
    file, overrides = _file_and_overrides(config, settings)
    stages = stages_given(file, overrides)
    first, *_ = (new_settings(given, file=file) for given in stages)
    chosen = out if resume is None else resume
    folder = RunFolder(fresh_run_path(first.preset) if chosen is None else Path(chosen))
    import_matplotlib()
    if seeds is not None or (resume is not None and runs_in(folder.path)):
        group = Group(folder, network, on_progress, verbose, workers, ray)
        return group.start(stages, seeds or 1) if resume is None else group.resume(overrides, seeds)
    from nocross.train.launch import Launch

    with Launch(network, on_progress, verbose, workers, ray) as launch:
        if resume is not None:
            return launch.resume(folder, folder.read_plan(overrides))
        return launch.start(stages, folder)


def _file_and_overrides(
    config: Config | None, settings: dict[str, Any]
) -> tuple[Path | None, dict[str, Any]]:
    if config is None:
        return None, settings
    if isinstance(config, Settings):
        given = {name: getattr(config, name) for name in {"preset", *config.model_fields_set}}
        return None, layered(given, settings)
    if isinstance(config, PathLike) or (isinstance(config, str) and Path(config).suffix):
        return Path(config), settings
    if not isinstance(config, str):
        raise NocrossError(
            "config must be a preset's name, a TOML file, a PpoConfig or an AlphaZeroConfig, not "
            f"a {type(config).__name__}; a network goes in network=, and settings in keywords"
        )
    return None, {"preset": config, **settings}
