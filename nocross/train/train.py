"""The call that trains. It checks the settings before torch takes seconds to load."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from nocross.study.runs.record import has_record, read_record
from nocross.support.errors import NocrossError, require_count, require_extra, require_workers
from nocross.support.plotting import import_matplotlib
from nocross.support.run_layout import runs_in
from nocross.train.call import Call, GroupResult, OnProgress, TrainResult
from nocross.train.own_code import FunctionSource, OwnCode
from nocross.train.presets import layered
from nocross.train.run_folder import RunFolder
from nocross.train.settings import BUDGET, OPPONENTS, Settings
from nocross.train.sources import new_settings, stages_given

if TYPE_CHECKING:
    from nocross.networks.own_network import NetworkSource

MAX_SEEDS = 1000

_SETTINGS_ON_RESUMING = {"device", *BUDGET, *OPPONENTS}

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
    """Train a policy by self-play in a run folder, and export it there as `policy.onnx`.

    A call whose `out` already holds the very run that it asks for goes on with that run.

    Args:
        config: A preset's name, a TOML file, a `PpoConfig` or an `AlphaZeroConfig`. None means the
            `quick` preset.
        network: A torch module of your own, whose `forward(obs, action_mask)` gives logits and
            values. It is trained in place. It may also be something to call for such a module, or
            "module:attr" for either.
        reward_fn: For PPO, `reward_fn(game)` gives what to add to the reward of the move that was
            just made. It may be "module:attr".
        features: For PPO, `features(game)` gives further planes of the shape `[n, n, k]` for the
            network to see. It may be "module:attr".
        out: The run's folder. None makes a new one in `saved_models/`.
        resume: The folder of a run or a group to continue, whether stopped or finished. `steps` or
            `minutes` is then its new total, and `seeds` enlarges a group. Code of your own has to
            be given again.
        seeds: Makes `out` a group of so many runs, with the seeds from `seed` up. Each trains a
            copy of `network`. One that fails is in the result's `failures`, and the others go on.
            If `init` is a group too, each run fine-tunes one of its runs.
        on_progress: It gets a `Progress` after each update, and returns False to save and stop.
            With it, a group's runs take turns in this process.
        verbose: Whether to print the progress. Otherwise nothing is printed.
        workers: The processes for a group's runs, or else for AlphaZero's self-play. None means
            one for each core.
        ray: The address of a Ray cluster to use for the same.
        **settings: Training settings, which go over those of `config`. `stages=` takes a list of
            dicts of settings, and each stage fine-tunes the one before.

    Returns:
        A `TrainResult`, or for a group a `GroupResult`.

    Raises:
        NocrossError: For bad input, before anything is written. Later, if training diverges, the
            disk is full, or every run of a group fails.
        KeyboardInterrupt: At Ctrl-C, SIGTERM or SIGUSR1, once the run is saved.

    Examples:
        This run is only a taste, on a small board. `train(out="run")` alone trains on 14×14.

        >>> from nocross.train import train
        >>> few_games = {"gate_games": 10, "strength_games": 2, "report_games": 2}
        >>> run = train(out="run", n=4, steps=256, n_envs=16, **few_games)
        >>> run.finished, run.steps, run.policy.name
        (True, 256, 'policy.onnx')
    """
    require_extra("train")
    sets_up_a_new_run = config or out or not _SETTINGS_ON_RESUMING.issuperset(settings)
    if resume is not None and sets_up_a_new_run:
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
        new_settings(given, file=file)  # which refuses bad ones
    call = Call(OwnCode(network, reward_fn, features), on_progress, verbose, workers, ray)
    if resume is not None:
        return _resume(call, Path(resume), overrides, seeds)
    return _start(call, stages, None if out is None else Path(out), seeds)


def _start(
    call: Call, stages: list[dict[str, Any]], out: Path | None, seeds: int | None
) -> TrainResult | GroupResult:
    if out is not None:
        may_go_on = bool(runs_in(out)) if seeds else has_record(out)
        if not may_go_on:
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
    """Return the TOML file that `config` names, if any, and the settings that go over it."""
    if config is None:
        return None, settings
    if isinstance(config, Settings):
        # Only what the user set, so that the rest can still follow `settings` or a parent model.
        names = {"preset", *config.model_fields_set}
        given = {name: getattr(config, name) for name in names}
        return None, layered(given, settings)
    if isinstance(config, PathLike) or (isinstance(config, str) and Path(config).suffix):
        return Path(config), settings
    if not isinstance(config, str):
        raise NocrossError(
            "config must be a preset's name, a TOML file, a PpoConfig or an AlphaZeroConfig, not "
            f"a {type(config).__name__}; a network goes in network=, and settings in keywords"
        )
    return None, {"preset": config, **settings}
