"""Each run's policy.onnx against the baselines, beside the same network untrained.

python benchmarks/run_strength.py RUN_FOLDER ...
"""

import sys
from pathlib import Path

from nocross import make_agent
from nocross.agents.policy import PolicyAgent
from nocross.arena.match import play_seeded_match
from nocross.networks.network import TorchEvaluator
from nocross.train.ppo.learner import PpoLearner
from nocross.train.report import BASELINES
from nocross.train.run_folder import RunFolder

GAMES = 1000
SEED = 2001  # used for nothing else

if __name__ == "__main__":
    for folder in map(RunFolder, map(Path, sys.argv[1:])):
        config = folder.read_config()
        untrained = PolicyAgent(TorchEvaluator(PpoLearner(config).network))
        print(f"{folder.path}: {config.reward}, seed {config.seed}")
        for name, agent in (("trained", make_agent(folder.policy)), ("untrained", untrained)):
            for opponent in BASELINES:
                result = play_seeded_match(agent, opponent, GAMES, config.rules, SEED)
                print(f"  {name} against {opponent}: {result}", flush=True)
