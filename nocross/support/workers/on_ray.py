"""Running independent jobs as Ray tasks."""

import logging
import os
import socket
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self
from urllib.parse import urlsplit

from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import LOCAL_RAY, Job, Result

RETRIES = 5  # of a job whose worker or machine died
_CONNECT_SECONDS = 5


class RayWorkers:
    """`most` caps the jobs that run at once; None uses every core of the cluster."""

    in_this_process = False

    def __init__(self, address: str, most: int | None) -> None:
        self._address, self._most = address, most

    def __enter__(self) -> Self:
        # Ray reads these as it is imported.
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        options: dict[str, Any] = {}
        if self._address == LOCAL_RAY:
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # stay on loopback
            options = {"num_cpus": self._most, "include_dashboard": False}
        elif self._address != "auto":
            _require_listener(self._address)
        import ray

        try:
            # Ray's messages would go to stdout, in the middle of --json.
            ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (OSError, RuntimeError, ValueError) as error:
            raise NocrossError(f"cannot use Ray at {self._address}: {error}") from None
        return self

    def __exit__(self, *_: object) -> None:
        import ray

        ray.shutdown()

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        import ray

        task = ray.remote(max_retries=RETRIES)(function)
        unread: deque[Any] = deque()
        running: list[Any] = []
        try:
            for job in jobs:
                if len(running) == self._most:
                    running = ray.wait(running, fetch_local=False)[1]
                    while unread and unread[0] not in running:
                        yield ray.get(unread.popleft())
                unread.append(task.remote(job))
                running.append(unread[-1])
            while unread:
                yield ray.get(unread.popleft())
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            if isinstance(cause, NocrossError):
                raise cause from None
            last_line = str(cause).strip().rpartition("\n")[2]
            raise NocrossError(
                f"a job failed on Ray: {type(cause).__name__}: {last_line}"
            ) from None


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
