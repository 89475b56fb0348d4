"""Splitting games into jobs for workers."""

MAX_GAMES = 10**7
_JOBS_PER_PAIRING = 32
_MOST_GAMES_PER_JOB = 256


def job_slices(games: int) -> list[slice]:
    """Games split into jobs, in whole opening pairs and whatever the number of workers."""
    size = min(2 * max(1, games // (2 * _JOBS_PER_PAIRING)), _MOST_GAMES_PER_JOB)
    return [slice(start, start + size) for start in range(0, games, size)]
