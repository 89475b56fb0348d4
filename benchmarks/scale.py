"""Start-up times and memory, each in a new process.

python benchmarks/scale.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIRST_STEP = "import gymnasium as g; e = g.make('nocross:{}'); e.reset(); e.step(0)"
FIRST_MOVE = "import nocross; nocross.make_agent('alphazero:100').select_move(nocross.Game())"
# Each of MEASUREMENTS runs after this. VmRSS is the memory in use, and VmHWM its peak.
PRELUDE = """
import gymnasium, nocross
def megabytes(field):
    lines = open("/proc/self/status").read().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith(field))
"""
MEASUREMENTS = {
    "MB after 1M and after 10M steps": """
from contenders import batch
work = batch()
for calls in (1000, 9500):
    for _ in range(calls):
        work()
    print(megabytes("VmRSS"), end=" ")
""",
    "peak MB at n = 26, 1,024 envs": """
envs = gymnasium.make_vec("NoCrossLines-v0", 1024, n=26)
envs.reset()
for _ in range(100):
    envs.step(envs.action_masks().argmax(1))
print(megabytes("VmHWM"))
""",
    "peak MB of uct:1000000": """
nocross.make_agent("uct:1000000", seed=0).select_move(nocross.Game.from_moves([90, 92]))
print(megabytes("VmHWM"))
""",
    "a 60 s search's peak MB, its simulations, and the most seconds from Ctrl-C to its end": """
import os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
game = nocross.Game.from_moves([90, 92])
delays = []
simulations = nocross.analyse(game, "alphazero", seconds=60).simulations
agent = nocross.make_agent("alphazero:60s")
for wait in (0.3, 0.7, 1.1, 1.9, 3.1):
    due = time.monotonic() + wait
    threading.Timer(wait, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        agent.select_move(game)
    except KeyboardInterrupt:
        delays.append(time.monotonic() - due)
print(megabytes("VmHWM"), simulations, round(max(delays), 3))
""",
}


def seconds(code: str, cache: str, processes: int = 1) -> float:
    """Time some processes that run the code at once, with their compiled code in `cache`."""
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    workers = [
        subprocess.Popen([sys.executable, "-c", code], env=environment) for _ in range(processes)
    ]
    exit_codes = [worker.wait() for worker in workers]
    if any(exit_codes):
        raise SystemExit("a worker failed")
    return time.perf_counter() - start


def print_start_up_times() -> None:
    starts = {name: FIRST_STEP.format(name) for name in ("NoCrossLines-v0", "NoCrossLinesVs-v0")}
    starts["alphazero"] = FIRST_MOVE
    for name, code in starts.items():
        with tempfile.TemporaryDirectory() as cache:
            cold = seconds(code, cache)
            warm = seconds(code, cache)
        print(f"{name}, first step or move and exit: {cold:.1f} s cold, {warm:.2f} s warm")
    with tempfile.TemporaryDirectory() as cache:
        together = seconds(starts["NoCrossLines-v0"], cache, processes=16)
    print(f"16 cold workers together: {together:.1f} s")


def print_measurements() -> None:
    for name, code in MEASUREMENTS.items():
        command = [sys.executable, "-c", PRELUDE + code]
        output = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
        print(f"{name}: {output.strip()}")


if __name__ == "__main__":
    print_start_up_times()
    print_measurements()
