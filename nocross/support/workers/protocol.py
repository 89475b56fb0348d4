"""What a pool of workers is."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

LOCAL_RAY = "local"  # the address of a new Ray on this machine
RETRIES = 5  # of a job whose worker or machine died


class Workers(Protocol):
    in_this_process: bool

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Each job's result, in order. Other processes start at once, before any is read."""
