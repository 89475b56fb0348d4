"""Random numbers for torch code that would otherwise draw from the process's one generator."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

_TAKE_A_GENERATOR = {
    torch.bernoulli,
    torch.multinomial,
    torch.normal,
    torch.rand,
    torch.randint,
    torch.randn,
    torch.randperm,
    Tensor.bernoulli,
    Tensor.bernoulli_,
    Tensor.exponential_,
    Tensor.multinomial,
    Tensor.normal_,
    Tensor.random_,
    Tensor.uniform_,
}


class OwnDraws(TorchFunctionMode):
    """A block in which this thread's draws on the CPU come from a generator of their own.

    That covers the first weights of layers, plain dropout and torch's sampling functions. They
    neither move the global generator, nor depend on what other threads draw from it. torch hands
    each of its calls in the block to `__torch_function__`, which adds the generator.
    """

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._generator = torch.Generator().manual_seed(seed)

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if func is nn.functional.dropout and _is_on_cpu(args, kwargs):
            return self._dropout(*args, **kwargs)
        can_draw = func in _TAKE_A_GENERATOR or "generator" in kwargs
        if can_draw and kwargs.get("generator") is None and _is_on_cpu(args, kwargs):
            kwargs = kwargs | {"generator": self._generator}
        return func(*args, **kwargs)

    def _dropout(self, values: Tensor, p: float, training: bool, inplace: bool) -> Tensor:
        """Do what torch's dropout does, which takes no generator."""
        if not (training and 0 < p < 1):
            return nn.functional.dropout(values, p, training, inplace)
        kept = torch.empty_like(values).bernoulli_(1 - p, generator=self._generator)
        scale = kept.div_(1 - p)
        return values.mul_(scale) if inplace else values * scale


def _is_on_cpu(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Tell whether a call of torch with these arguments runs on the CPU."""
    if kwargs.get("device"):
        return torch.device(kwargs["device"]).type == "cpu"
    for value in (*args, *kwargs.values()):
        if isinstance(value, Tensor):
            return value.device.type == "cpu"
    return torch.get_default_device().type == "cpu"
