"""Keeping a second process out of a folder that is being written."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nocross.support.errors import NocrossError

LOCK = ".lock"
_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}  # as on some NFS and Lustre mounts


@contextmanager
def locked_folder(path: Path, activity: str) -> Iterator[bool]:
    """Hold the folder until the block ends or this process dies, and yield whether it is locked.

    On a file system without locks it yields False. If another process holds the folder, the error
    says that this one is doing the `activity` there.
    """
    # A marker file in the place of a lock would outlive a killed process, and shut out other hosts.
    lock = FileLock(path / LOCK, blocking=False, fallback_to_soft=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise NocrossError(f"another process is {activity} in {path}") from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise NocrossError(f"cannot write in {path}: {error.strerror}") from None
    try:
        yield lock.is_locked
    finally:
        lock.release()
