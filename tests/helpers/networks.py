"""Our networks, with weights that make every layer count."""

import torch

from nocross import Rules
from nocross.inference.design import Design, new_design
from nocross.networks.model_file import Model, new_network
from nocross.old_formats.networks import first_network

# Every back end is tested on each of these, so they must use every kind of layer.
DESIGNS = {
    "planes": new_design("planes", width=24, blocks=2),
    "planes without a CNN": new_design("planes", width=8, blocks=1, filters=0),
    "compact": new_design("compact", width=40, blocks=3),
    "compact with a CNN": new_design("compact", width=16, blocks=1, filters=4),
    "the first on planes": Design.from_fields(first_network("planes", 16, 2), "planes"),
}


def random_model(design, rules=Rules(6)):  # noqa: B008
    torch.manual_seed(0)
    network = new_network(design, rules)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return Model(network, rules, "result", {})
