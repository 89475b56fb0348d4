"""Exporting whatever holds a policy: a torch module, an SB3 model, a model file or a run."""

from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import torch
from torch import nn

from nocross.export.checks import on_cpu, require_contract, values_are_zero_sum
from nocross.export.nearest_legal import NearestLegal
from nocross.export.onnx_writing import Exported, stored_model, write_onnx
from nocross.export.probe import Probe, changed_by_wrapper, probed
from nocross.export.sb3_policy import Sb3Policy, require_same_choices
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

    `model` is a torch module whose `forward(obs, action_mask)` gives logits and values, or an SB3
    actor-critic model or policy. `env` is the env that it learned on, with its wrappers; an SB3
    model's own env is the default. A few games in a copy of it show what the model sees and plays.
    Envs in other processes cannot be copied, and are left reset. The file names the env's
    `features`, if it has any, and plays only where that function is given again.

    `model` may also be a run folder, its zip or an exported file. If its network is yours, name it
    in `network`. `opset` is from 13 to 20.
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
    is_algorithm = hasattr(model, "get_env")
    module, env = (model.policy, env or model.get_env()) if is_algorithm else (model, env)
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
    made, options = _network(model, unwrapped(module), probe), probe.options
    knows_turns = not is_algorithm or hasattr(model.rollout_buffer, "signs")
    is_self_play = options.opponent is None and knows_turns and probe.pays_results
    is_self_play = is_self_play and options.reward_fn is None
    is_self_play = is_self_play and values_are_zero_sum(made, options.rules)
    value_kind = value_kind_of(is_self_play, options.reward, getattr(model, "gamma", 1))
    return write_onnx(Model(made, options.rules, value_kind, {}), path, opset)


def _network(model: Any, module: nn.Module, probe: Probe) -> Network:
    options, is_policy = probe.options, hasattr(module, "obs_to_tensor")
    obs, masks = map(torch.as_tensor, options.layout.encode(probe.games))
    inner = getattr(module, "network", None) if is_policy else module
    if isinstance(inner, nn.Module):
        inner = on_cpu(unwrapped(inner))
        shown: Any = obs
        seen = [unpacked(each)[0] for each in probe.seen]
    else:
        inner = Sb3Policy(on_cpu(module), options, probe.normalizer)
        shown, seen = inner.shown(obs, masks), probe.seen
    for key, part in shown.items() if isinstance(shown, dict) else [(None, shown)]:
        found = np.array([each if key is None else each[key] for each in seen])
        if found.shape != part.shape or not np.allclose(found, part, 1e-4, 1e-4):
            raise changed_by_wrapper("observations")
    network: Network = OwnNetwork(inner, options.encoding, options.features_used)
    with evaluating(network):
        require_contract(network, options.rules)
        if is_policy:
            require_same_choices(model, inner, probe.seen, obs, masks)
    if isinstance(inner, Sb3Policy) and options.on_illegal == "nearest" and not inner.knows_masks:
        return OwnNetwork(NearestLegal(inner, options), options.encoding, options.features_used)
    if not _is_just_ours(inner):
        return network
    ours = copy(inner)  # so that the user's module stays as it is
    ours.give_features(options.features, options.rules, "the model")
    return ours


def _is_just_ours(module: nn.Module) -> TypeGuard[TwoBranchNetwork]:
    """Whether its design says all that it does: nothing was subclassed, replaced or hooked."""
    if type(module) is not TwoBranchNetwork:
        return False
    with torch.random.fork_rng([]):
        plain = TwoBranchNetwork(module.observation_space, design=module.design)
    parts = [*module.modules()]
    is_hooked = any(p._forward_hooks or p._forward_pre_hooks or "forward" in vars(p) for p in parts)
    return repr(plain) == repr(module) and not is_hooked
