"""Where nocross keeps what it can make or fetch again."""

from pathlib import Path

from platformdirs import user_cache_path


def user_cache() -> Path:
    """Return the user's cache folder. Raise `OSError` if the user has no home folder."""
    try:
        return user_cache_path()
    except RuntimeError as error:
        raise OSError(error) from None
