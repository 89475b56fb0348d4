"""This checkout's search against another commit's, each in a process of its own.

    python benchmarks/against_commit.py COMMIT speed
    python benchmarks/against_commit.py COMMIT training
    python benchmarks/against_commit.py COMMIT match OURS THEIRS [--games 300] [--workers 2]

The commit is installed into a temporary folder, and uses this environment's libraries.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nocross
from nocross.arena.match import MatchResult

ROOT = Path(__file__).parent.parent
SEED = 2015  # never use it for tuning
ROUNDS = 5
SELF_PLAY = """
simulations = 24
replays = 4
generation_games = 32
random_starts = 0.8
random_plies = 24
endgame_starts = 0.1
gate_games = 10
report_games = 2
"""
# Only calls that every release has. It answers a line of moves with a move and the seconds taken.
PLAYER = """
import json, sys, time, nocross
spec, options = sys.argv[1], json.loads(sys.argv[2])
agent = nocross.make_agent(spec, 0, **options)
agent.select_move(nocross.Game.from_moves([0]))
for line in sys.stdin:
    game = nocross.Game.from_moves(json.loads(line))
    began = time.perf_counter()
    move = agent.select_move(game)
    print(json.dumps([move, time.perf_counter() - began]), flush=True)
"""


class Player:
    def __init__(self, folder: Path, spec: str, **options: int) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", PLAYER, spec, json.dumps(options)],
            cwd=folder,  # the first place where Python looks for nocross
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.seconds: list[float] = []

    def select_move(self, game: nocross.Game) -> int:
        print(json.dumps(game.moves), file=self._process.stdin, flush=True)
        move, seconds = json.loads(self._process.stdout.readline())
        self.seconds.append(seconds)
        return move

    def mean_seconds(self, games: list[nocross.Game]) -> float:
        for game in games:
            self.select_move(game)
        return statistics.fmean(self.seconds[-len(games) :])


def install(commit: str, folder: Path) -> None:
    source = f"git+{ROOT.as_uri()}@{commit}"
    options = ["-q", "--no-deps", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)


def strong_positions() -> list[nocross.Game]:
    """From games of `best`'s network, where a long search finds no proof to stop at."""
    agent = nocross.make_agent("alphazero-v2:300")
    played = nocross.match(agent, agent, 8, seed=SEED).games[::2]
    games = [
        nocross.Game.from_moves(game.moves[:length])
        for game in played
        for length in range(4, len(game.moves), 24)
    ]
    analyses = [nocross.analyse(game, "alphazero-v2", simulations=8000) for game in games]
    return [
        game
        for game, analysis in zip(games, analyses, strict=True)
        if sum(move.proof is None for move in analysis.moves) > 1 and not analysis.proof
    ]


def speed(theirs: Path) -> None:
    games = strong_positions()
    moves = statistics.fmean(len(game.legal_moves()) for game in games)
    print(f"{len(games)} positions, with {moves:.0f} legal moves on average")
    teams = {
        "their alphazero": (512, [Player(theirs, "alphazero:512")]),
        "alphazero": (512, [Player(ROOT, "alphazero:512")]),
        "alphazero-v2": (8000, [Player(ROOT, "alphazero-v2:8000")]),
        "alphazero-v2, two threads": (8000, [Player(ROOT, "alphazero-v2:8000", threads=2)]),
        # These share nothing, so they show what this machine's second core can give.
        "alphazero-v2, two processes": (8000, [Player(ROOT, "alphazero-v2:8000") for _ in "12"]),
    }
    for _, players in teams.values():
        for player in players:
            player.select_move(nocross.Game())  # wait until it has started
    rates = {name: [] for name in teams}
    with ThreadPoolExecutor(2) as pool:
        for _ in range(ROUNDS):
            for name, (simulations, players) in teams.items():
                means = pool.map(lambda player: player.mean_seconds(games), players)
                rates[name].append(sum(simulations / mean for mean in means))
    for name, measured in rates.items():
        print(f"{name:<28}{statistics.median(measured):>10,.0f} simulations/s")
    for ours, other in (
        ("alphazero-v2", "their alphazero"),
        ("alphazero", "their alphazero"),
        ("alphazero-v2, two threads", "alphazero-v2"),
        ("alphazero-v2, two processes", "alphazero-v2"),
    ):
        ratios = sorted(a / b for a, b in zip(rates[ours], rates[other], strict=True))
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        print(f"{ours} / {other}: {statistics.median(ratios):.2f}x ({spread})")


def positions_a_core_hour(folder: Path, model: str, steps: int) -> float:
    """Of a run that trains a shipped network on, by its card: self-play, learning and matches."""
    with tempfile.TemporaryDirectory() as scratch:
        config, out = Path(scratch, "config.toml"), Path(scratch, "run")
        config.write_text(f'preset = "{model}"\ninit = "{model}"\nsteps = {steps}\n{SELF_PLAY}')
        command = ["-m", "nocross", "train", "--config", config, "--out", out, "--workers", "1"]
        subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)
        card = json.loads((out / "policy.card.json").read_text())
    return 3600 * card["steps"] / card["cpu_seconds"]


def training(theirs: Path) -> None:
    rates = {}
    for folder, model, steps in ((theirs, "alphazero", 9000), (ROOT, "alphazero-v2", 90_000)):
        positions_a_core_hour(folder, model, 1)  # compiles
        rates[model] = positions_a_core_hour(folder, model, steps)
        print(f"{model:<16}{rates[model]:>12,.0f} positions a core-hour")
    print(f"alphazero-v2 / their alphazero: {rates['alphazero-v2'] / rates['alphazero']:.1f}x")


def match(theirs: Path, our_spec: str, their_spec: str, games: int, workers: int) -> None:
    def part(index: int) -> tuple[MatchResult, Player, Player]:
        players = Player(ROOT, our_spec), Player(theirs, their_spec)
        pairs = len(range(index, games // 2, workers))
        return nocross.match(*players, 2 * pairs, seed=SEED + index), *players

    with ThreadPoolExecutor(workers) as pool:
        results, *sides = zip(*pool.map(part, range(workers)), strict=True)
    result = MatchResult(tuple(game for part in results for game in part.games))
    print(f"{our_spec} wins {result} against their {their_spec}; {result.summary()}")
    for spec, players in zip((our_spec, their_spec), sides, strict=True):
        seconds = [spent for player in players for spent in player.seconds]
        print(f"{spec}: {statistics.fmean(seconds):.4f} s a move, {max(seconds):.3f} s at most")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("measure", choices=["speed", "training", "match"])
    parser.add_argument("specs", nargs="*", metavar="SPEC")
    parser.add_argument("--games", type=int, default=300)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # an older commit does not set it
    with tempfile.TemporaryDirectory() as folder:
        install(arguments.commit, Path(folder))
        if arguments.measure == "speed":
            speed(Path(folder))
        elif arguments.measure == "training":
            training(Path(folder))
        else:
            match(Path(folder), *arguments.specs, arguments.games, arguments.workers)
