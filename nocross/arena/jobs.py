"""How many games one call may play, and how they are split into jobs for workers.

This imports nothing, so that the command line can state the limit without loading the engine.
"""

MAX_GAMES = 10**7
_JOBS_WANTED = 32
_MOST_GAMES_PER_JOB = 256


def job_sizes(games: int) -> list[int]:
    """Return the number of games in each job.

    Every job but the last holds whole pairs of games. The number of workers plays no part, so that
    it cannot change a seeded result.
    """
    pairs_per_job = max(games // 2 // _JOBS_WANTED, 1)
    size = min(2 * pairs_per_job, _MOST_GAMES_PER_JOB)
    return [min(size, games - done) for done in range(0, games, size)]
