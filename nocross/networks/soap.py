"""The SOAP optimizer (Vyas et al., 2024): Adam along the main axes of a layer's gradients.

Adam scales each weight's step by the recent size of that weight's own gradient, which helps little
where the gradients of many weights move together. For a weight matrix with the gradient G, SOAP
keeps running sums of G @ G.T and G.T @ G. Their eigenvectors are the axes along which the rows and
the columns vary independently. It turns the gradient into those axes, takes Adam's step there, and
turns the step back. Finding the axes is the costly part, so it is done only now and then.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.99
_AXES_DECAY = 0.97
_EARLY_AXES_STEPS = (1, 4, 8)  # the axes change fastest at first
_STEPS_BETWEEN_AXES = 16
_LONGEST_SIDE = 4096  # of a matrix that gets axes
_EPS = 1e-6

# One weight's state, which checkpoints store. It has `steps`, and Adam's `mean` and `square` of the
# gradient. A matrix also has its axes, `left` and `right`, and the running sums that they come
# from, `left_products` and `right_products`.
State = dict[str, Any]


class Soap(torch.optim.Optimizer):
    """SOAP, with a learning rate and a weight decay that works as AdamW's does.

    It has its own `add_param_group` and `state_dict`. The first call of torch's imports torch's
    compiler, which takes two seconds, or a tenth of a short run.
    """

    def __init__(self, params: ParamsT, lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Add some weights, with the optimizer's settings where the group has none of its own."""
        group = {**param_group, "params": list(param_group["params"])}
        for name, default in self.defaults.items():
            group.setdefault(name, default)
        self.param_groups.append(group)

    def state_dict(self) -> dict[str, Any]:
        """Return the state in the form that torch loads, where numbers stand for the weights."""
        weights = [weight for group in self.param_groups for weight in group["params"]]
        numbers = {weight: number for number, weight in enumerate(weights)}
        groups = []
        for group in self.param_groups:
            settings = {name: value for name, value in group.items() if name != "params"}
            groups.append(settings | {"params": [numbers[weight] for weight in group["params"]]})
        states = {numbers[weight]: state for weight, state in self.state.items()}
        return {"state": states, "param_groups": groups}

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Move each weight that has a gradient."""
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                change = _direction(self.state[weight], weight.grad).view_as(weight)
                if group["weight_decay"]:
                    change.add_(weight, alpha=group["weight_decay"])
                weight.add_(change, alpha=-group["lr"])


def _direction(state: State, gradient: Tensor) -> Tensor:
    """Take a gradient into a weight's state, and return the step for a learning rate of 1."""
    if gradient.ndim > 1:
        gradient = gradient.flatten(1)
    if not state:
        state.update(steps=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    state["steps"] += 1
    mean: Tensor = state["mean"].lerp_(gradient, 1 - _MEAN_DECAY)

    # A bias has no axes, and those of a huge layer cost too much.
    if gradient.ndim != 2 or max(gradient.shape) > _LONGEST_SIDE:
        return _adam_step(state, gradient, mean)

    left = _axes(state, "left", gradient)
    right = _axes(state, "right", gradient.T)
    turned_gradient = left.T @ gradient @ right
    turned_mean = left.T @ mean @ right
    return left @ _adam_step(state, turned_gradient, turned_mean) @ right.T


def _adam_step(state: State, gradient: Tensor, mean: Tensor) -> Tensor:
    """Update the mean square, and return the mean divided by its root."""
    square: Tensor = state["square"].lerp_(gradient.square(), 1 - _SQUARE_DECAY)
    # Both means start at 0, and these are the shares of their weight that they have gathered.
    square_share: float = 1 - _SQUARE_DECAY ** state["steps"]
    mean_share: float = 1 - _MEAN_DECAY ** state["steps"]
    size = (square / square_share).sqrt_().add_(_EPS)
    return mean / size.mul_(mean_share)


def _axes(state: State, side: str, gradient: Tensor) -> Tensor:
    """Update the running sum of `gradient @ gradient.T`, and return its latest eigenvectors."""
    steps = state["steps"]
    products_key = f"{side}_products"
    if steps == 1:
        state[products_key] = gradient.new_zeros(len(gradient), len(gradient))
    products = state[products_key].addmm_(gradient, gradient.T, beta=_AXES_DECAY)
    if steps in _EARLY_AXES_STEPS or steps % _STEPS_BETWEEN_AXES == 0:
        # Dead units leave rows of zeros, on which single precision can fail to converge.
        exact = products.cpu().double().nan_to_num(nan=0, posinf=0, neginf=0)
        eigenvectors = torch.linalg.eigh(exact).eigenvectors
        state[side] = eigenvectors.to(gradient).contiguous()
    axes: Tensor = state[side]
    return axes
