"""The call that trains. It checks the settings before torch takes seconds to load."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nocross.support.errors import NocrossError, require_extra
from nocross.support.plotting import import_matplotlib
from nocross.train.presets import layered
from nocross.train.results import OnProgress, TrainResult
from nocross.train.settings import OPPONENTS, Settings
from nocross.train.sources import new_settings, stages_given

if TYPE_CHECKING:
    from nocross.networks.own_network import NetworkSource

Config = str | PathLike[str] | Settings


def train(
    config: Config | None = None,
    *,
    network: "NetworkSource | None" = None,
    out: str | PathLike[str] | None = None,
    resume: str | PathLike[str] | None = None,
    on_progress: OnProgress | None = None,
    verbose: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    **settings: Any,
) -> TrainResult:
    """Train a policy by self-play in the run folder `out`, and export it as `policy.onnx`.

    `config` is a preset's name, a TOML file, a `PpoConfig` or an `AlphaZeroConfig`, and `settings`
    go over it. `stages=` is a list of dicts of settings: each stage fine-tunes the one before.
    `network` is a torch module whose `forward(obs, action_mask)` gives logits and values,
    something to call for one, or "module:attr" for either. It is trained in place.

    `resume` continues the run in that folder. A network or an opponent of your own has to be given
    again.

    `on_progress` gets a `Progress` after each update, and returns False to save and stop. Ctrl-C
    and SIGTERM save too, and then raise `KeyboardInterrupt`. Nothing is printed unless `verbose`.
    `workers` (normally one a core) and `ray` (a cluster's address) are for AlphaZero's self-play.
    """
    require_extra("train")
    if resume is not None and (config or out or settings.keys() - {"device", *OPPONENTS}):
        raise NocrossError(
            "--resume continues a run as it was set up and takes only --device, --network, "
            "--workers, --ray and its opponents; to train on with other settings, use --init"
        )
    file, overrides = _file_and_overrides(config, settings)
    stages = stages_given(file, overrides)
    for given in stages:
        new_settings(given, file=file)
    import_matplotlib()
    from nocross.train.launch import Launch

    with Launch(network, on_progress, verbose, workers, ray) as launch:
        if resume is not None:
            return launch.resume(Path(resume), overrides)
        return launch.start(stages, None if out is None else Path(out))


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
