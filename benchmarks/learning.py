"""How well the README's example and its stock twin play on 14×14, and the CPU time that each takes.

Each run is a process of its own on one thread, timed from its start to its end. Its policy.onnx
then plays greedily. Run it twice on a new machine, since the first run also compiles.

    python benchmarks/learning.py [WAY ...] [--seeds SEED ...]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import nocross
from nocross.arena.match import Match
from nocross.encoding.planes import KILL

GAMES = 1000
MATCH_SEED = 2001  # used for nothing else, like the default seeds below
OPPONENTS = ("random", "lookahead:2")

QUICKSTART = (Path(__file__).parents[1] / "examples/quickstart.py").read_text(encoding="utf-8")


def both_seats_program() -> str:
    """Rewrite the README's example for a stock learner, which adds up both seats' rewards."""
    stock_env = 'make_vec_env("NoCrossLines-v0", 256, encoding="compact")'
    stock_import = "from sb3_contrib import MaskablePPO\n"
    program = re.sub(r"make_vec_env\(.*\)", stock_env, QUICKSTART)
    program = program.replace("import nocross\n", f"import nocross\n{stock_import}")
    program = program.replace("= SelfPlayPPO(", "= MaskablePPO(")
    return re.sub(r"learn\(\w+", "learn(700_000", program)


WAYS = {"both-seats": both_seats_program(), "quickstart": QUICKSTART}  # each program has seed=0


def can_kill(game: nocross.Game) -> bool:
    return bool(nocross.encode(game, "planes")[..., KILL].any())


def kills_taken(result: Match) -> str:
    """Count how often the first-named player could end the game, and how often it did."""
    chances = 0
    taken = 0
    for played in result.games:
        game = nocross.Game()
        for move in played.moves:
            had_kill = game.to_move == played.seat and can_kill(game)
            game.push(move)
            if had_kill:
                chances += 1
                if game.is_over:
                    taken += 1
    return f"{taken} of {chances} kills taken"


def measure(way: str, seed: int) -> None:
    """Train in a process of its own, and print what that cost and how its policy plays."""
    program = WAYS[way].replace("seed=0", f"seed={seed}")
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            [sys.executable, "-c", program],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
            stdout=subprocess.DEVNULL,
        )
        _, _, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime
        megabytes = usage.ru_maxrss / 1024
        print(f"{way}, seed {seed}: {seconds:.1f} CPU s, {megabytes:.0f} MB at the peak")
        (policy,) = Path(folder).rglob("policy.onnx")
        for opponent in OPPONENTS:
            result = nocross.match(policy, opponent, GAMES, seed=MATCH_SEED)
            print(f"  against {opponent}: {result}; {kills_taken(result)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(WAYS), help=", ".join(WAYS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    arguments = parser.parse_args()
    for way in arguments.ways:
        for seed in arguments.seeds:
            measure(way, seed)
