"""Jobs on local processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from nocross.support.errors import NocrossError
from nocross.support.workers import on_processes
from nocross.support.workers.launch import run_jobs

from systems import needs_posix


def test_an_error_in_one_job_ends_the_other_workers():
    before = set(multiprocessing.active_children())
    with pytest.raises(ValueError, match="non-negative"):
        list(run_jobs(time.sleep, [-1, 3600, 3600], workers=2))
    assert set(multiprocessing.active_children()) <= before


def test_a_dead_worker_costs_only_its_job_even_off_the_main_thread(tmp_path):
    def square(number):
        with (tmp_path / str(number)).open("ab") as starts:
            is_first = starts.tell() == 0
            starts.write(b"x")
        if number == 2 and is_first:
            psutil.Process().kill()
        return number**2

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(list, run_jobs(square, range(5), 2)).result() == [0, 1, 4, 9, 16]
    assert [(tmp_path / str(number)).stat().st_size for number in range(5)] == [1, 1, 2, 1, 1]


def test_a_job_that_always_kills_its_worker_is_given_up(monkeypatch):
    monkeypatch.setattr(on_processes, "RETRIES", 1)
    with pytest.raises(NocrossError, match="a worker process died 2 times"):
        list(run_jobs(lambda code: code and os._exit(code), [1, 0], workers=2))


@pytest.fixture
def start(tmp_path):
    """Run a script that has no `__main__` guard, in a process group of its own."""

    def start(code):
        script = tmp_path / "script.py"
        script.write_text(
            "import os, signal, time\n"
            "from nocross.support.workers import launch, on_processes\n" + code
        )
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, script], start_new_session=True, **pipes)

    return start


@needs_posix("process groups")
def test_signals_to_the_group_are_left_to_the_parent_from_the_start(start):
    script = start(
        "on_processes.RETRIES = 0\n"
        "signal.signal(signal.SIGINT, lambda *_: None)\n"
        "signal.signal(signal.SIGTERM, lambda *_: None)\n"
        "print('ready', flush=True)\n"
        "print(list(launch.run_jobs(lambda x: time.sleep(0.1) or -x, [1, 2, 3], 2)), flush=True)\n"
        "signal.signal(signal.SIGINT, signal.SIG_IGN)\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
    )
    assert script.stdout.readline() == "ready\n"
    while script.poll() is None:
        for number in (signal.SIGINT, signal.SIGTERM):
            os.killpg(script.pid, number)
        time.sleep(0.01)
    assert (*script.communicate(), script.returncode) == ("[-1, -2, -3]\n", "", 0)


def test_ctrl_c_ends_the_wait_for_a_job(start):
    script = start(
        "import _thread, threading\n"
        "threading.Timer(0.5, _thread.interrupt_main).start()\n"  # as on Windows, it wakes no lock
        "list(launch.run_jobs(time.sleep, [3600, 3600], 2))\n"
    )
    try:
        assert "KeyboardInterrupt" in script.communicate(timeout=60)[1]
    finally:
        script.kill()


def test_workers_end_with_a_killed_parent(start):
    script = start(
        "job = lambda _: os.write(1, b'%d\\n' % os.getpid()) and time.sleep(3600)\n"
        "list(launch.run_jobs(job, [1, 2], 2))\n"
    )
    workers = [psutil.Process(int(script.stdout.readline())) for _ in range(2)]
    script.kill()
    assert "Traceback" not in script.communicate(timeout=60)[1]  # workers hold these pipes too
    _, left = psutil.wait_procs(workers, timeout=1)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
