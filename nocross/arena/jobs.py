"""Splitting games into jobs for workers, and keeping what they have finished."""

from collections.abc import Callable, Generator
from contextlib import closing

from nocross.support.progress import Item, Progress, Result, gathered

MAX_GAMES = 10**7
_JOBS_A_PAIRING = 32
_MOST_GAMES_A_JOB = 256

Batches = Generator[list[Item], None, None]


def job_slices(games: int) -> list[slice]:
    """Games split into jobs, in whole opening pairs and whatever the number of workers."""
    size = min(2 * max(1, games // (2 * _JOBS_A_PAIRING)), _MOST_GAMES_A_JOB)
    return [slice(start, start + size) for start in range(0, games, size)]


def salvaged(
    batches: Batches[Item],
    conclude: Callable[[list[Item], bool], Result],
    total: int,
    on_progress: Progress,
) -> Result:
    """As `gathered`, and a player's error carries what was finished in its `partial_result`."""

    def watched() -> Batches[Item]:
        items: list[Item] = []
        try:
            with closing(batches):
                for batch in batches:
                    items += batch
                    yield batch
        except Exception as error:
            vars(error)["partial_result"] = conclude(items, True) if items else None
            raise

    return gathered(watched(), conclude, "Playing", total, on_progress)
