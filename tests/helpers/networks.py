"""Our networks, with weights that make every layer count."""

import torch

from nocross import Rules
from nocross.inference.design import first_design, new_design
from nocross.networks.model_file import Model, new_network

DESIGNS = {
    "planes": new_design("planes", 24, 2),
    "planes without a CNN": new_design("planes", 8, 1, 0),
    "compact": new_design("compact", 40, 3),
    "compact with a CNN": new_design("compact", 16, 1, 4),
    "the first on planes": first_design("planes", 16, 2),
}


def random_model(design, rules=Rules(6)):  # noqa: B008
    torch.manual_seed(0)
    network = new_network(design, rules)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return Model(network, rules, "result", {})
