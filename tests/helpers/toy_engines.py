"""Starting toy_engine.py, and seeing what it leaves behind."""

import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil

from systems import IS_WINDOWS


def toy(fault, folder):
    script = Path(__file__).with_name("toy_engine.py")
    join = subprocess.list2cmdline if IS_WINDOWS else shlex.join
    return join([sys.executable, "-IS", str(script), fault, str(folder)])


def noted(folder, name):
    return (folder / name).read_text().splitlines() if (folder / name).exists() else []


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def all_ended(folder):
    pids = noted(folder, "pids")
    return bool(pids) and wait_until(lambda: not any(map(is_running, pids)))
