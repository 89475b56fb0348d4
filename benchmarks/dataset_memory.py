"""Time and peak memory of writing a dataset and of reading it, at a tenth and at the whole."""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import nocross


def write(args, games):
    return nocross.selfplay(args.player, args.folder, games, workers=1).positions


def read(args, games):
    batches = nocross.load_dataset(args.folder).batches(256, "compact")
    return sum(len(batch.values) for batch in batches)


def measured(work, args, games):
    positions = work(args, games)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    megabytes = peak * bytes_per_unit / 1e6
    return f"{positions:,} positions, {time.process_time():.0f} CPU s, peak {megabytes:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a new one")
    parser.add_argument("--player", default="alphazero:2")
    parser.add_argument("--games", type=int, default=20_000)
    args = parser.parse_args()
    for games in (args.games // 10, args.games):  # the whole goes on from the tenth
        for work in (write, read):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                report = fresh.submit(measured, work, args, games).result()
            print(f"{work.__name__} {games:,} games: {report}", flush=True)
