"""Exporting whatever holds a policy: a torch module, an SB3 model, a model's zip or a run."""

from os import PathLike
from pathlib import Path
from typing import Any, cast

from torch import nn

from nocross.export.checks import real_inputs, require_contract
from nocross.export.env_layout import EnvLayout, layout_of
from nocross.export.nearest_legal import NearestLegal
from nocross.export.onnx_export import Exported, write_onnx
from nocross.export.sb3_policy import Sb3Policy, is_sb3_policy
from nocross.networks.model_file import Model, load_model, model_path
from nocross.networks.network import Network, described, evaluating
from nocross.networks.own_network import NetworkSource, OwnNetwork, own_module
from nocross.networks.two_branch import TwoBranchNetwork
from nocross.support.errors import NocrossError
from nocross.support.files import require_writable

OPSETS = range(13, 21)


def export_onnx(
    model: Any,
    path: str | PathLike[str],
    *,
    env: Any = None,
    opset: int | None = None,
    network: NetworkSource | None = None,
) -> Exported:
    """Write one ONNX file that plays wherever a model can be named, if it agrees with torch.

    `model` is a torch module whose `forward(obs, action_mask)` gives logits and values, or an SB3
    actor-critic model or policy. `env` is the env that it learned on, and gives the file its rules
    and encoding; an SB3 model's own env is the default.

    `model` may also be a run folder or its zip. If its network is yours, name it in `network`.
    """
    path = Path(path)
    if path.suffix.lower() != ".onnx":
        raise NocrossError(f"the output's name must end in .onnx, and {path} does not")
    if opset is not None and opset not in OPSETS:
        raise NocrossError(f"opset must be from {OPSETS[0]} to {OPSETS[-1]}, not {opset!r}")
    require_writable(path)
    if isinstance(model, str | PathLike):
        own = None if network is None else own_module(network)
        return write_onnx(load_model(model_path(Path(model)), own), path, opset)
    if hasattr(model, "get_env"):
        model, env = model.policy, model.get_env() if env is None else env
    if not isinstance(model, nn.Module):
        raise NocrossError(
            f"cannot export a {type(model).__name__}: give a torch module, an SB3 model, "
            "a model's zip or a run folder"
        )
    if env is None:
        raise NocrossError(
            "pass env=, the env that the model learned on, for its rules and encoding"
        )
    layout = layout_of(env)
    return write_onnx(Model(_network(model, layout), layout.value_kind, {}), path, opset)


def _network(module: nn.Module, layout: EnvLayout) -> Network:
    rules, encoding = layout.options.rules, layout.options.layout
    rescaled = layout.flattened or (layout.normalizer is not None and layout.normalizer.norm_obs)
    if is_sb3_policy(module):
        inner = getattr(module, "network", None)  # TwoBranchPolicy's
        if rescaled or not isinstance(inner, nn.Module):
            return _checked_policy(Sb3Policy(module, layout), layout)
        module = inner
    elif rescaled:
        raise NocrossError(
            "a torch module gets the observation as the bare env gives it: flatten or normalise "
            "it in forward, and pass the env without that wrapper"
        )
    network = OwnNetwork(module, rules, encoding)
    if type(module) not in (TwoBranchNetwork, Network):
        return network
    with evaluating(network):
        require_contract(network)
    return described(cast(TwoBranchNetwork, module), rules, encoding)  # which `--init` can open


def _checked_policy(policy: Sb3Policy, layout: EnvLayout) -> Network:
    network = OwnNetwork(policy, layout.options.rules, layout.options.layout)
    with evaluating(network):
        policy.require_faithful(*real_inputs(network))
    knows_masks = hasattr(policy.policy.action_dist, "apply_masking")
    if layout.options.on_illegal == "nearest" and not knows_masks:
        network.module = NearestLegal(policy, layout.options)
    return network
