import torch

from nocross.networks.model_file import tensor_bytes, tensors_from
from nocross.networks.soap import Soap


def new_problem():
    """A linear fit to inputs that are strongly correlated, which slows Adam down."""
    torch.manual_seed(0)
    inputs = torch.randn(256, 16) @ (torch.ones(16, 16) + 0.2 * torch.eye(16))
    layer = torch.nn.Linear(16, 8)
    targets = inputs @ torch.randn(16, 8)
    return layer, lambda: (layer(inputs) - targets).square().mean()


def descend(optimizer, loss, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    return loss().item()


def test_it_fits_correlated_inputs_far_sooner_than_adam():
    losses = []
    for kind in (torch.optim.Adam, Soap):
        layer, loss = new_problem()
        losses.append(descend(kind(layer.parameters(), 0.03), loss, 300))
    assert losses[1] < losses[0] / 5


def test_a_huge_layer_gets_no_axes():
    layer = torch.nn.Linear(100_000, 2)
    optimizer = Soap(layer.parameters(), 0.03)
    descend(optimizer, lambda: layer.weight.sum(), 1)
    assert optimizer.state[layer.weight].keys() == {"steps", "mean", "square"}


def test_it_goes_on_from_its_stored_state_bit_for_bit():
    layer, loss = new_problem()
    whole = descend(Soap(layer.parameters(), 0.03), loss, 40)
    layer, loss = new_problem()
    first, second = (Soap(layer.parameters(), 0.03) for _ in range(2))
    descend(first, loss, 21)
    second.load_state_dict(tensors_from(tensor_bytes(first.state_dict()), "the optimizer"))
    assert descend(second, loss, 19) == whole


def test_its_groups_and_state_are_stored_as_torch_stores_them():
    layer, loss = new_problem()
    groups = [{"params": [layer.weight]}, {"params": [layer.bias], "weight_decay": 0.0}]
    optimizer = Soap(groups, 0.03, weight_decay=0.01)
    descend(optimizer, loss, 2)
    stored = optimizer.state_dict()
    assert stored["param_groups"] == [
        {"lr": 0.03, "weight_decay": 0.01, "params": [0]},
        {"lr": 0.03, "weight_decay": 0.0, "params": [1]},
    ]
    torch.testing.assert_close(stored, torch.optim.Optimizer.state_dict(optimizer), rtol=0, atol=0)
