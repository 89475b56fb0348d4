"""Exporting whatever holds a policy: a torch module, an SB3 model, a model file or a run."""

from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from nocross.export.checks import on_cpu, require_contract, values_are_zero_sum
from nocross.export.onnx_writing import Exported, stored_model, write_onnx
from nocross.export.probe import Probe, changed_by_wrapper, probed
from nocross.export.sb3_policy import NearestLegal, Sb3Policy, require_same_choices
from nocross.inference.onnx_graph import OPSETS
from nocross.inference.torch_evaluator import evaluating
from nocross.networks.layout import unpacked
from nocross.networks.model_file import Model, value_kind_of
from nocross.networks.network import Network
from nocross.networks.own_network import NetworkSource, OwnNetwork, own_module, unwrapped
from nocross.networks.two_branch import TwoBranchNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import require_writable


def export_onnx(
    model: Any,
    path: str | PathLike[str],
    *,
    env: Any = None,
    opset: int | None = None,
    network: NetworkSource | None = None,
) -> Exported:
    """Write one ONNX file that plays as the model does, or refuse and name the cause.

    A few games in a copy of the env show what the model sees and plays, and the file's outputs are
    then checked against torch's. The file names the env's `features`, if it has any, and plays only
    where that function is given again.

    Args:
        model: A torch module whose `forward(obs, action_mask)` gives logits and values, or an SB3
            actor-critic model or policy. It may also be a run folder, a model's zip, an exported
            file or a shipped model's name.
        path: The file to write, whose name must end in .onnx.
        env: The env that a module or an SB3 model learned on, with its wrappers. An SB3 model's
            own env is the default. Envs in other processes cannot be copied, so they are played
            in, and left reset.
        opset: The ONNX opset, from 13 to 20. The default is 17, or 18 for a module that only
            torch's current exporter can write.
        network: Your own network, if the run or the file in `model` has one: a module, something
            to call for one, or "module:attr" for either.

    Returns:
        The file's path and opset, and the largest difference between its outputs and torch's.

    Raises:
        NocrossError: If the path cannot be written, the model cannot be read or exported, `env`
            is missing, or the file would not play as the model does. That is so where a wrapper
            changes the observations, the masks or the actions.

    Examples:
        >>> import nocross
        >>> from nocross.export import export_onnx
        >>> from nocross.networks import TwoBranchNetwork
        >>> env = nocross.NoCrossLinesEnv(encoding="compact")
        >>> network = TwoBranchNetwork(env.observation_space)
        >>> export_onnx(network, "policy.onnx", env=env).opset
        17
        >>> agent = nocross.make_agent("policy.onnx")
    """
    path = Path(path)
    if path.suffix.lower() != ".onnx":
        raise NocrossError(f"the output's name must end in .onnx, and {path} does not")
    if opset is not None and opset not in OPSETS:
        raise NocrossError(f"opset must be from {OPSETS[0]} to {OPSETS[-1]}, not {opset!r}")
    require_writable(path)
    if isinstance(model, str | PathLike):
        own = None if network is None else own_module(network)
        return write_onnx(stored_model(model, own), path, opset)
    return write_onnx(_live_model(model, env), path, opset)


def _live_model(model: Any, env: Any) -> Model:
    """Describe a torch module, an SB3 policy or an SB3 model, from what its env shows."""
    module = model
    if _is_sb3_model(model):
        module = model.policy
        env = env or model.get_env()
    if not isinstance(module, nn.Module):
        raise NocrossError(
            f"cannot export a {type(module).__name__}: give a torch module, an SB3 model, "
            "a model's zip or a run folder"
        )
    if env is None:
        raise NocrossError(
            "pass env=, the env that the model learned on, for its rules and encoding"
        )
    probe = probed(env)
    network = _network(model, unwrapped(module), probe)
    return Model(network, probe.options.rules, _value_kind(model, network, probe), origin={})


def _is_sb3_model(model: Any) -> bool:
    return hasattr(model, "get_env")


def _value_kind(model: Any, network: Network, probe: Probe) -> str:
    """Judge from the env, the learner and the values themselves whether those are results."""
    options = probe.options
    # A stock SB3 learner adds up both players' rewards. Ours gives the opponent's a minus sign.
    knows_turns = not _is_sb3_model(model) or hasattr(model.rollout_buffer, "signs")
    is_self_play = (
        options.opponent is None
        and knows_turns
        and probe.pays_results
        and options.reward_fn is None
        and values_are_zero_sum(network, options.rules)
    )
    return value_kind_of(is_self_play, options.reward, getattr(model, "gamma", 1))


def _network(model: Any, module: nn.Module, probe: Probe) -> Network:
    """Return the network to export, once it is shown to see and to play as the model does."""
    options = probe.options
    obs, masks = map(torch.as_tensor, options.layout.encode(probe.games))
    is_sb3_policy = hasattr(module, "obs_to_tensor")

    # `player` is a module that takes and gives what an ONNX policy does. Our own SB3 policies
    # hold one, and a stock policy has to be wrapped.
    player = getattr(module, "network", None) if is_sb3_policy else module
    if isinstance(player, nn.Module):
        player = on_cpu(unwrapped(player))
        seen_without_masks = [unpacked(observation)[0] for observation in probe.seen]
        _require_same_observations(obs, seen_without_masks)
    else:
        player = Sb3Policy(on_cpu(module), options, probe.normalizer)
        _require_same_observations(player.shown(obs, masks), probe.seen)

    network = OwnNetwork(player, options.encoding, options.features_used)
    with evaluating(network):
        require_contract(network, options.rules)
        if is_sb3_policy:
            require_same_choices(model, player, probe.seen, obs, masks)

    if isinstance(player, Sb3Policy) and options.on_illegal == "nearest" and not player.knows_masks:
        return OwnNetwork(NearestLegal(player, options), options.encoding, options.features_used)
    if _is_just_ours(player):
        ours = copy(player)  # so that the user's module stays as it is
        ours.give_features(options.features, options.rules, "the model")
        return ours
    return network


def _require_same_observations(shown: Tensor | dict[str, Tensor], seen: list[Any]) -> None:
    """Refuse if the file would show the model anything but what it has `seen` in its env."""
    if isinstance(shown, dict):
        for key, part in shown.items():
            _require_same_observations(part, [observation[key] for observation in seen])
        return
    batch = np.array(seen)
    if batch.shape != shown.shape or not np.allclose(batch, shown, rtol=1e-4, atol=1e-4):
        raise changed_by_wrapper("observations")


def _is_just_ours(module: nn.Module) -> TypeGuard[TwoBranchNetwork]:
    """Tell whether its design says all that it does, with nothing replaced or hooked."""
    if type(module) is not TwoBranchNetwork:
        return False
    with torch.random.fork_rng([]):
        plain = TwoBranchNetwork(module.observation_space, design=module.design)
    has_same_parts = repr(plain) == repr(module)
    return has_same_parts and not any(_is_hooked(part) for part in module.modules())


def _is_hooked(module: nn.Module) -> bool:
    # torch has no public way to ask for a module's hooks.
    return bool(module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))
