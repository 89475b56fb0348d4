"""The call that trains. It checks the settings before torch takes seconds to load."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from nocross.study.runs.record import has_record, read_record
from nocross.support.counts import require_count, require_workers
from nocross.support.errors import NocrossError, require_extra
from nocross.support.plotting import import_matplotlib
from nocross.support.run_layout import runs_in
from nocross.train.call import Call
from nocross.train.own_code import FunctionSource, OwnCode
from nocross.train.presets import layered
from nocross.train.results import GroupResult, OnProgress, TrainResult
from nocross.train.run_folder import RunFolder
from nocross.train.settings import BUDGET, OPPONENTS, Settings
from nocross.train.sources import new_settings, stages_given

if TYPE_CHECKING:
    from nocross.networks.own_network import NetworkSource

MAX_SEEDS = 1000

Config = str | PathLike[str] | Settings


@overload
def train(config: Config | None = None, *, seeds: int, **settings: Any) -> GroupResult: ...
@overload
def train(config: Config | None = None, *, seeds: None = None, **settings: Any) -> TrainResult: ...
def train(
    config: Config | None = None,
    *,
    network: "NetworkSource | None" = None,
    reward_fn: FunctionSource | None = None,
    features: FunctionSource | None = None,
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

    `reward_fn(game)` gives what to add to the reward of the move that was just made, and
    `features(game)` gives further planes `[n, n, k]`. Both are for PPO, and may be "module:attr".

    `seeds` makes `out` a group of so many runs, with the seeds from `seed` up. Each trains a copy
    of `network`. One that fails is in the result's `failures`, and the others go on. If `init` is
    a group too, each run fine-tunes one of its runs.

    `resume` continues the run or the group in that folder, whether stopped or finished. `steps` or
    `minutes` is then its new total, and `seeds` enlarges a group. Code of your own has to be given
    again. A call whose `out` already holds the very run that it asks for goes on with that run.

    `on_progress` gets a `Progress` after each update, and returns False to save and stop. Ctrl-C,
    SIGTERM and SIGUSR1 save too, and then raise `KeyboardInterrupt`. Nothing is printed unless
    `verbose`.

    `workers` (normally one a core) and `ray` (a cluster's address) are for a group's runs, or
    else for AlphaZero's self-play. With `on_progress`, a group's runs take turns in this process.

    Returns a `TrainResult`, or for a group a `GroupResult`. Bad input raises a `NocrossError`
    before anything is written.
    """
    require_extra("train")
    if resume is not None and (config or out or settings.keys() - {"device", *BUDGET, *OPPONENTS}):
        raise NocrossError(
            "--resume continues a run as it was set up and takes only --steps, --minutes, "
            "--device, --seeds, --workers, --ray, your own code and its opponents; to train on "
            "with other settings, use --init"
        )
    require_workers(workers)
    if seeds is not None:
        require_count("seeds", seeds, 1, MAX_SEEDS)
    if on_progress is not None and not callable(on_progress):
        raise NocrossError("on_progress must be a function that takes a Progress")
    file, overrides = _file_and_overrides(config, settings)
    stages = stages_given(file, overrides)
    for given in stages:
        new_settings(given, file=file)
    call = Call(OwnCode(network, reward_fn, features), on_progress, verbose, workers, ray)
    if resume is not None:
        return _resume(call, Path(resume), overrides, seeds)
    return _start(call, stages, None if out is None else Path(out), seeds)


def _start(
    call: Call, stages: list[dict[str, Any]], out: Path | None, seeds: int | None
) -> TrainResult | GroupResult:
    if out is not None and not (runs_in(out) if seeds else has_record(out)):
        RunFolder(out).require_unused()
    import_matplotlib()
    if seeds:
        from nocross.train.group import Group

        return Group(call).start(stages, out, seeds)
    from nocross.train.launch import Launch

    with Launch(call) as launch:
        return launch.start(stages, out)


def _resume(
    call: Call, path: Path, given: dict[str, Any], seeds: int | None
) -> TrainResult | GroupResult:
    import_matplotlib()
    if seeds or runs_in(path):
        from nocross.train.group import Group

        return Group(call).resume(path, given, seeds)
    record = read_record(path)
    from nocross.train.launch import Launch
    from nocross.train.resuming import changes_by_stage

    with Launch(call) as launch:
        return launch.resume(RunFolder(path), changes_by_stage(record, given))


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
