"""A script that an engine's guard runs once nocross is dead: it ends what has left their group."""

import os
from contextlib import suppress

import psutil


def end_descendants_of_this_group() -> None:
    """Kill all that this process group's members have started, inside the group or outside it."""
    family = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) == os.getpgrp():
                family.update(process.children(recursive=True))
    for process in family - {psutil.Process()}:
        with suppress(psutil.Error):
            process.kill()


# Run by hand, its group would be the caller's. The guard is a shell that leads a group of its own.
if __name__ == "__main__" and os.getpgrp() == os.getppid():
    end_descendants_of_this_group()
