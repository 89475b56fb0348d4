"""Train a small network on a dataset of self-play, export it, and measure the exported file."""

import argparse
from dataclasses import asdict
from itertools import chain, count, islice

import gymnasium
import torch
from torch import nn

import nocross
from nocross.export import export_onnx
from nocross.networks import TwoBranchNetwork

ENCODING = "compact"
BATCH = 256
LEARNING_RATE = 5e-3


def loss(network, batch):
    logits, values = network(torch.as_tensor(batch.observations), torch.as_tensor(batch.masks))
    policy_loss = nn.functional.cross_entropy(logits, torch.as_tensor(batch.policies))
    value_errors = values[:, 0] - torch.as_tensor(batch.values)
    return policy_loss + (value_errors**2).mean()


def train(network, dataset, updates, seed):
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, updates)
    epochs = (dataset.batches(BATCH, ENCODING, seed=seed + epoch) for epoch in count())
    for batch in islice(chain.from_iterable(epochs), updates):
        optimizer.zero_grad()
        loss(network, batch).backward()
        optimizer.step()
        schedule.step()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="a folder that `nocross selfplay` wrote")
    parser.add_argument("--out", default="student.onnx")
    parser.add_argument("--updates", type=int, default=1000)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)

    dataset = nocross.load_dataset(args.dataset)
    # The env gives the file its rules and encoding. "sparse" says that its values are results.
    rules = asdict(dataset.rules)
    env = gymnasium.make("NoCrossLines-v0", encoding=ENCODING, reward="sparse", **rules)
    network = TwoBranchNetwork(env.observation_space, width=32)
    train(network, dataset, args.updates, args.seed)
    policy = export_onnx(network, args.out, env=env).path
    for opponent in ("random", "lookahead:2"):
        print(f"against {opponent}: {nocross.match(policy, opponent, args.games, seed=args.seed)}")
