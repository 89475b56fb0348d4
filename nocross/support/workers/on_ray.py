"""Running independent jobs as Ray tasks."""

import logging
import os
import shutil
import signal
import socket
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import LOCAL_RAY, RETRIES, Job, Result, Workers

_CONNECT_SECONDS = 5
_TOKEN = Path(".ray/auth_token")  # with which the processes of a cluster know each other


class RayWorkers(Workers):
    """Runs jobs as Ray tasks: `most` of them at once, or with None one on each core."""

    in_this_process = False

    def __init__(self, address: str, most: int | None) -> None:
        self._address = address
        self._most = most

    def __enter__(self) -> Self:
        # Ray reads these as it is imported.
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if self._address == LOCAL_RAY:
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # stay on loopback
        elif self._address != "auto":
            _require_listener(self._address)
        import ray

        # Ray's messages would go to stdout, in the middle of --json.
        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        handler = signal.getsignal(signal.SIGTERM)
        with ExitStack() as stack:
            try:
                if self._address == LOCAL_RAY:
                    home = stack.enter_context(tempfile.TemporaryDirectory(prefix="nocross-ray-"))
                    with _home_of_a_local_cluster(Path(home)):
                        ray.init(LOCAL_RAY, num_cpus=self._most, include_dashboard=False, **quiet)
                else:
                    ray.init(self._address, **quiet)
            except (OSError, RuntimeError, ValueError) as error:
                raise NocrossError(f"cannot use Ray at {self._address}: {error}") from None
            stack.callback(ray.shutdown)
            self._close = stack.pop_all().close
        # Ray's own would exit at once, where the caller's saves its work first.
        if callable(handler) and signal.getsignal(signal.SIGTERM) is not handler:
            signal.signal(signal.SIGTERM, handler)
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Send the first jobs at once, and return each job's result, in order."""
        import ray

        task = ray.remote(max_retries=RETRIES)(_run)
        send = partial(task.remote, function)
        at_once = self._most or len(jobs)
        running = [send(job) for job in jobs[:at_once]]
        return _in_order(running, jobs[at_once:], send)


def _in_order(
    running: list[Any], unsent: Sequence[Job], send: Callable[[Job], Any]
) -> Iterator[Any]:
    """Yield the tasks' results. Whenever one task ends, send another job."""
    import ray

    unread = deque(running)
    try:
        for job in unsent:
            _, running = ray.wait(running, fetch_local=False)
            task = send(job)
            running.append(task)
            unread.append(task)
            while unread[0] not in running:
                yield ray.get(unread.popleft())
        while unread:
            yield ray.get(unread.popleft())
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", error)
        if isinstance(cause, NocrossError):
            raise cause from None
        last_line = str(cause).strip().rpartition("\n")[2]
        raise NocrossError(f"a job failed on Ray: {type(cause).__name__}: {last_line}") from None


def _run(function: Callable[[Job], Result], job: Job) -> Result:
    """Ray makes tasks only of plain functions, which a method or a `partial` is not."""
    return function(job)


@contextmanager
def _home_of_a_local_cluster(home: Path) -> Iterator[None]:
    """Give the processes that start in this block `home`, with links to all that is in the user's.

    Even with its usage statistics off, Ray asks the cloud providers' metadata addresses where it is
    running. Only a cluster config in its home folder stops that.
    """
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    variable = "USERPROFILE" if os.name == "nt" else "HOME"
    usual = Path.home()
    (home / _TOKEN).parent.mkdir()  # Ray refuses a link here
    _copy_token(usual, home)
    for entry in usual.glob("*"):
        with suppress(OSError):
            (home / entry.name).symlink_to(entry)
    os.environ[variable] = str(home)
    try:
        yield
    finally:
        os.environ[variable] = str(usual)
        _copy_token(home, usual)  # Ray remembers a new one, and expects it there the next time


def _copy_token(source: Path, target: Path) -> None:
    with suppress(OSError):
        if (source / _TOKEN).exists() and not (target / _TOKEN).exists():
            (target / _TOKEN).parent.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(source / _TOKEN, target / _TOKEN)


def _require_listener(address: str) -> None:
    """Ray itself would try a mistyped address for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise NocrossError(
            f"bad Ray address {address!r}: it should be auto, HOST:PORT or ray://HOST:PORT"
        ) from None
    except OSError as error:
        raise NocrossError(f"no Ray answers at {address}: {error.strerror or error}") from None
