"""What a pool of workers is."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

LOCAL_RAY = "local"  # the address of a new Ray on this machine
RETRIES = 5  # of a job whose worker or machine died


class Workers:
    """Runs jobs in this process. Its subclasses run them on others."""

    in_this_process = True

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Return each job's result, in order. Other processes start at once, before any is read."""
        return map(function, jobs)
