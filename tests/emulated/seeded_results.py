"""Print, as JSON, seeded results that must not depend on the machine."""

import hashlib
import json
import platform

import gymnasium
import numpy as np

import nocross

STEPS = 300


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()


def random_play(encoding):
    """The digests of the masks, the observations and the shaped rewards of some random games."""
    env = gymnasium.make("NoCrossLines-v0", encoding=encoding, reward="shaped")
    generator = np.random.default_rng(0)
    _, info = env.reset(seed=0)
    seen = {"masks": [], "observations": [], "rewards": []}
    for _ in range(STEPS):
        action = generator.choice(np.flatnonzero(info["action_mask"]))
        observation, reward, is_over, _, info = env.step(action)
        seen["masks"].append(info["action_mask"])
        seen["observations"].append(observation)
        seen["rewards"].append(reward)
        if is_over:
            _, info = env.reset()
    return {name: digest(arrays) for name, arrays in seen.items()}


def games(first, second, count):
    return [game.moves for game in nocross.match(first, second, count, seed=0).games]


if __name__ == "__main__":
    results = {"processor": platform.machine()}
    for encoding in ("flat", "relative", "compact", "planes"):
        results[encoding] = random_play(encoding)
    results["lookahead"] = games("lookahead:4", "random", 20)
    results["uct"] = games("uct:200", "lookahead:2", 4)
    results["policy"] = games("ppo-v4", "lookahead:2", 4)
    results["guided search"] = games("alphazero-v3:32", "lookahead:4", 4)
    print(json.dumps(results))
