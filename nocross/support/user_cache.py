"""Where nocross keeps what it can make or fetch again."""

from pathlib import Path

from platformdirs import user_cache_path


def user_cache() -> Path:
    """Raises `OSError` for a user who has no home folder, as in some containers."""
    try:
        return user_cache_path()
    except RuntimeError as error:
        raise OSError(error) from None
