"""What a user has put into a model, and so how much of SB3's own work has to be done."""

from typing import Any

from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.policies import BasePolicy
from torch import nn

from nocross.networks.own_network import OwnNetwork
from nocross.sb3.buffer import SignedDictRolloutBuffer, SignedRolloutBuffer
from nocross.sb3.callbacks import UpdateCallback
from nocross.sb3.policy import NetworkPolicy, TwoBranchPolicy

_POLICY_METHODS = (
    "__call__",
    "forward",
    "evaluate_actions",
    "predict_values",
    "_outputs",
    "gather",
)
_BUFFER_METHODS = ("get", "_get_samples", "to_torch")
# torch has no public way to ask whether a module has hooks.
_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")


def reason_for_stock_update(policy: BasePolicy, buffer: RolloutBuffer) -> str | None:
    """Say why the update on the legal moves alone would pass over a user's code, if it would."""
    if not isinstance(policy, NetworkPolicy):
        return f"{type(policy).__name__} is no TwoBranchPolicy"
    our_policy = TwoBranchPolicy if isinstance(policy, TwoBranchPolicy) else NetworkPolicy
    is_dict = isinstance(buffer, SignedDictRolloutBuffer)
    our_buffer = SignedDictRolloutBuffer if is_dict else SignedRolloutBuffer
    return (
        _override(policy, our_policy, _POLICY_METHODS)
        or _override(buffer, our_buffer, _BUFFER_METHODS)
        or _hook(policy, "the policy")
    )


def _override(instance: Any, ours: type, methods: tuple[str, ...]) -> str | None:
    for name in methods:
        if name in vars(instance) or getattr(type(instance), name) is not getattr(ours, name):
            return f"{type(instance).__name__} has its own {name}"
    return None


def _hook(module: nn.Module, name: str) -> str | None:
    if any(getattr(module, hooks) for hooks in _HOOKS):
        return f"{name} has a hook"
    if isinstance(module, OwnNetwork):  # a user's module is always called whole, hooks and all
        return None
    for child_name, child in module.named_children():
        if reason := _hook(child, f"the policy's {child_name}"):
            return reason
    return None


def reads_observations(callback: BaseCallback) -> bool:
    """Tell whether the callback might. Only an `UpdateCallback` says that it does not."""
    if type(callback) is CallbackList:
        return any(map(reads_observations, callback.callbacks))
    is_absent = type(callback) is ConvertCallback and callback.callback is None
    return not (is_absent or isinstance(callback, UpdateCallback))
