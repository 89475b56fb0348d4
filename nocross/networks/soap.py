"""The SOAP optimizer (Vyas et al., 2024): Adam along the main axes of a layer's gradients."""

import inspect
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

_MEAN_DECAY, _SQUARE_DECAY, _AXES_DECAY = 0.9, 0.99, 0.97
_STEPS_BETWEEN_AXES = 16
_LONGEST_SIDE = 4096
_EPS = 1e-6


class Soap(torch.optim.Optimizer):
    """It takes a learning rate, and a weight decay as AdamW's."""

    # torch wraps these to hide them from its compiler, whose import takes a tenth of a short run.
    add_param_group = inspect.unwrap(torch.optim.Optimizer.add_param_group)
    state_dict = inspect.unwrap(torch.optim.Optimizer.state_dict)

    def __init__(self, params: ParamsT, lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    change = _direction(self.state[weight], weight.grad).view_as(weight)
                    if group["weight_decay"]:
                        change.add_(weight, alpha=group["weight_decay"])
                    weight.add_(change, alpha=-group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor) -> Tensor:
    """A bias has no axes, and those of a huge layer cost too much. Both get Adam's step."""
    gradient = gradient.flatten(1) if gradient.ndim > 1 else gradient
    is_matrix = gradient.ndim == 2 and max(gradient.shape) <= _LONGEST_SIDE
    if not state:
        state.update(steps=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    state["steps"] = steps = state["steps"] + 1
    mean: Tensor = state["mean"].lerp_(gradient, 1 - _MEAN_DECAY)
    if is_matrix:
        left, right = _axes(state, "left", gradient), _axes(state, "right", gradient.T)
        gradient, mean = left.T @ gradient @ right, left.T @ mean @ right
    square: Tensor = state["square"].lerp_(gradient.square(), 1 - _SQUARE_DECAY)
    size: Tensor = (
        (square / (1 - _SQUARE_DECAY**steps)).sqrt_().add_(_EPS).mul_(1 - _MEAN_DECAY**steps)
    )
    return left @ (mean / size) @ right.T if is_matrix else mean / size


def _axes(state: dict[str, Any], side: str, gradient: Tensor) -> Tensor:
    """The eigenvectors of the rows' recent products. They change fastest in the first steps."""
    products, steps = f"{side}_products", state["steps"]
    if steps == 1:
        state[products] = gradient.new_zeros(len(gradient), len(gradient))
    state[products].addmm_(gradient, gradient.T, beta=_AXES_DECAY)
    if steps in (1, 4, 8) or steps % _STEPS_BETWEEN_AXES == 0:
        # Dead units leave rows of zeros, on which single precision can fail to converge.
        exact = state[products].cpu().double().nan_to_num(0, 0, 0)
        state[side] = torch.linalg.eigh(exact)[1].to(gradient).contiguous()
    axes: Tensor = state[side]
    return axes
