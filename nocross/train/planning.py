"""Planning a new run. All that can be refused is refused here, and nothing is written."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nocross.agents.players import Player, as_agent, require_board, try_engines
from nocross.export.onnx_writing import checked_onnx
from nocross.networks.model_file import Model
from nocross.study.runs.record import Opponent, Record, count_weights, opponent_roles
from nocross.study.runs.traits import OUR_NETWORK
from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import Workers
from nocross.train import fingerprints
from nocross.train.builder import Builder, lent_generators
from nocross.train.devices import chosen_device
from nocross.train.own_code import missing_function
from nocross.train.parent import read_parent, stage_settings
from nocross.train.presets import gpu_batches
from nocross.train.settings import Settings
from nocross.train.sources import new_settings


class Plan(NamedTuple):
    """A run that has passed every check, and can now be written and trained."""

    stages: list[Settings]  # as they are to be trained, with the user's own players
    record: Record
    remarks: Sequence[str] = ()  # for the user to read


def new_plan(given: Sequence[Mapping[str, Any]], builder: Builder) -> Plan:
    """Plan a run from what the user has set for each stage, and try out all its parts."""
    if builder.own is not None:
        _require_no_size(given)
    init = new_settings(given[0]).init
    parent_model = None
    parent = None
    if init is not None:
        parent_model, parent = read_parent(init, builder.own)
    stages = stage_settings(given, parent_model)
    first = stages[0]
    _require_use_for_functions(stages, builder)
    if parent_model is not None:
        _require_features_of(parent_model, str(init), builder)
    opponents = [_tried_opponents(config) for config in stages]

    code = builder.facts(first)
    network = builder.network(first, parent_model)
    if builder.own is not None:  # a network that cannot be exported fails now, not after the work
        with lent_generators(first.seed):
            checked_onnx(Model(network, first.rules, "shaped", {}))
    device = chosen_device(first, network)
    if device.type != "cpu":
        given = [
            _with_gpu_batches(values, config) for values, config in zip(given, stages, strict=True)
        ]
        stages = stage_settings(given, parent_model)
    builder.learner(stages[0], network, Workers())  # which refuses what does not fit in memory

    shapes = code.shapes or fingerprints.shapes_of(network)
    record = Record(
        stages=[config.model_dump() for config in stages],
        opponents=opponents,
        own_network=code.network,
        functions={keyword: [function] for keyword, function in code.functions.items()},
        weights=count_weights(shapes.values()),
        shapes=shapes,
        parent=parent,
        devices=[device.type],
    )
    return Plan(stages, record)


def _with_gpu_batches(given: Mapping[str, Any], config: Settings) -> Mapping[str, Any]:
    """Add the larger sizes for a GPU. They go together, so whoever sets one gets neither."""
    sizes = gpu_batches(config.preset, config.steps, config.minutes)
    if any(name in given for name in sizes):
        return given
    return {**sizes, **given}


def _tried_opponents(config: Settings) -> dict[str, Opponent]:
    roles = opponent_roles(vars(config))
    return {role: tried_opponent(config, getattr(config, role)) for role in roles}


def tried_opponent(config: Settings, player: Player) -> Opponent:
    """Try a player, and return what the run records of it.

    One that cannot play is refused now. Otherwise a later stage would fail on it, after all the
    work of those before.
    """
    agent = as_agent(player)
    require_board(config.rules, agent)
    try_engines(config.rules, agent)
    return fingerprints.of_opponent(player)


def _require_use_for_functions(stages: Sequence[Settings], builder: Builder) -> None:
    algorithms = {config.algorithm for config in stages}
    if "reward_fn" in builder.functions and "ppo" not in algorithms:
        raise NocrossError("reward_fn is for PPO: AlphaZero learns from its search and the result")
    if "features" in builder.functions and "alphazero" in algorithms:
        raise NocrossError("features are for PPO: AlphaZero's self-play cannot call a function")


def _require_features_of(parent: Model, name: str, builder: Builder) -> None:
    """A network's first layer has weights for the planes that it began with."""
    function = builder.functions.get("features")
    known = parent.network.design.features
    if known is None and function is not None:
        raise NocrossError(f"{name} learnt without features, so it cannot be fine-tuned with them")
    if known is not None and function is None:
        raise missing_function(name, "features", known.name)
    parent.network.give_features(function, parent.rules, name)


def _require_no_size(given: Sequence[Mapping[str, Any]]) -> None:
    for name in OUR_NETWORK:
        if any(name in stage for stage in given):
            raise NocrossError(
                f"{name} shapes nocross's own networks, and would do nothing to yours: leave it "
                f"out, or pass it to your class, as in network=partial(Net, {name}=...)"
            )
