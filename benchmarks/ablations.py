"""What each training choice is worth: one change at a time to `base`.

`base` is the settings' defaults with the sparse reward, for 200,000 steps.
`dense-flat` is cheaper a step, so it gets more steps.

    python benchmarks/ablations.py [VARIANT ...]
"""

import argparse
import time
from copy import deepcopy

from nocross import match
from nocross.agents.policy import PolicyAgent
from nocross.encoding import planes
from nocross.networks.network import Network, TorchEvaluator
from nocross.train.ppo.learner import PpoLearner
from nocross.train.settings import TrainConfig

TUNING_SEED = 7
SNAPSHOTS = 8  # the pool's members come at fixed times here, as gates would blur the comparison


def hide_tight_replies(network: Network) -> None:
    def blank(module, inputs):
        inputs[0][:, planes.MOVE_GROUP + planes.GROUP :] = 0

    network.features_extractor.embed.register_forward_pre_hook(blank)


def fix_window(network: Network) -> None:
    network.features_extractor.cnn[0].last_segment = lambda picture, pen: (0 * pen, 0 * pen)


VARIANTS = {
    "base": {},
    "no-tight-replies": {"patch": hide_tight_replies},
    "no-symmetry": {"patch": fix_window},
    "shaped": {"reward": "shaped"},
    "endgames": {"endgame_starts": 0.3},
    "baseline": {"baseline_share": 0.25},
    "pool": {"pool_share": 0.25},
    "width-128": {"width": 128},
    "blocks-2": {"blocks": 2},
    "dense-flat": {
        "encoding": "flat",
        "dense_head": True,
        "steps": 400_000,
        "width": 256,
        "learning_rate": 5e-4,
        "reward": "shaped",
    },
}


def run(name: str, seed: int) -> None:
    settings = {"steps": 200_000, "reward": "sparse", **VARIANTS[name]}
    patch = settings.pop("patch", lambda network: None)
    config = TrainConfig(seed=seed, **settings)
    learner = PpoLearner(config)
    patch(learner.network)
    start, snapshots = time.process_time(), 0
    while (progress := learner.steps / config.steps) < 1:
        learner.update(progress)
        if progress * SNAPSHOTS >= snapshots:
            learner.note_promotion(deepcopy(learner.network))
            snapshots += 1
    seconds = time.process_time() - start
    agent = PolicyAgent(TorchEvaluator(learner.network))
    results = [
        f"{opponent} {match(agent, opponent, games, seed=TUNING_SEED)}"
        for opponent, games in (("random", 1000), ("lookahead:4", 2000))
    ]
    print(f"{name}: {seconds:.0f} CPU s; {'; '.join(results)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=list(VARIANTS), help=", ".join(VARIANTS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for variant in arguments.variants:
        run(variant, arguments.seed)
