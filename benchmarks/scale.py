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
MEMORY = """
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
}


def seconds(code: str, cache: str, processes: int = 1) -> float:
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    workers = [
        subprocess.Popen([sys.executable, "-c", code], env=environment) for _ in range(processes)
    ]
    if any([worker.wait() for worker in workers]):  # noqa: C419 (wait for every one)
        raise SystemExit("a worker failed")
    return time.perf_counter() - start


if __name__ == "__main__":
    for env_id in ("NoCrossLines-v0", "NoCrossLinesVs-v0"):
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (seconds(FIRST_STEP.format(env_id), cache) for _ in range(2))
        print(f"{env_id}, first step and exit: {cold:.1f} s cold, {warm:.2f} s warm")
    with tempfile.TemporaryDirectory() as cache:
        together = seconds(FIRST_STEP.format("NoCrossLines-v0"), cache, 16)
    print(f"16 cold workers together: {together:.1f} s")
    for name, code in MEASUREMENTS.items():
        command, here = [sys.executable, "-c", MEMORY + code], Path(__file__).parent
        print(f"{name}: {subprocess.check_output(command, cwd=here, text=True).strip()}")
