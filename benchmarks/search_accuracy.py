"""How often each search picks a winning move in solver-labelled positions, by its budget.

python benchmarks/search_accuracy.py
"""

import torch

from nocross import Rules, make_agent
from nocross.agents.guided import GuidedAgent
from nocross.arena.critical import generate_positions
from nocross.arena.marking import grade_agent
from nocross.export.onnx_writing import stored_model
from nocross.networks.model_file import new_network
from nocross.networks.network import quickest_evaluator
from nocross.search.limit import Limit

POSITIONS = 1000
SEED = 2005  # never use it for tuning

if __name__ == "__main__":
    positions = generate_positions(Rules(), POSITIONS, SEED)
    torch.manual_seed(SEED)
    network = new_network(stored_model("alphazero").network.design, Rules())
    untrained = quickest_evaluator(network, Rules())
    for simulations in (4, 16, 64, 256):
        agents = {
            "alphazero": make_agent(f"alphazero:{simulations}"),
            "untrained": GuidedAgent(untrained, Limit(simulations)),
            "uct": make_agent(f"uct:{simulations}", SEED),
        }
        for name, agent in agents.items():
            score = grade_agent(agent, positions).overall
            low, high = score.interval
            print(
                f"{name} at {simulations}: {score.share:.1%} ({low:.1%} to {high:.1%}), "
                f"chance {score.chance:.1%}",
                flush=True,
            )
