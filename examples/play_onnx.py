"""Play a policy.onnx against random moves, with only onnxruntime and `nocross.encode`."""

import argparse
import json
import random

import nocross  # before onnxruntime, whose telemetry it turns off

# isort: split
import onnxruntime

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="on any encoding but relative, whose actions are not points")
parser.add_argument("--games", type=int, default=100)
args = parser.parse_args()

session = onnxruntime.InferenceSession(args.policy)
metadata = session.get_modelmeta().custom_metadata_map
rules = nocross.Rules(**json.loads(metadata["rules"]))


def best_move(game):
    obs = nocross.encode(game, metadata["encoding"], int(metadata["encoding_version"]))
    (logits,) = session.run(["logits"], {"obs": obs[None], "action_mask": game.legal_mask()[None]})
    return int(logits.argmax())


rng = random.Random(0)
wins = 0
for number in range(args.games):
    game = nocross.Game(rules)
    seat = number % 2
    while not game.is_over:
        if game.to_move == seat:
            game.push(best_move(game))
        else:
            game.push(rng.choice(game.legal_moves()))
    if game.winner == seat:
        wins += 1
print(f"Wins against random: {wins / args.games:.1%} of {args.games} games")
