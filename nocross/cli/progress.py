"""A progress bar on standard error that shows only in a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from nocross.support.progress import OnProgress, no_progress


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Yield a call's `on_progress`. The bar is gone once a stage is done."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        yield no_progress
        return
    bar = progress.Progress(console=console, transient=True)
    task = bar.add_task("")

    def show(stage: str, done: int, total: int) -> None:
        if done == 0:
            bar.reset(task)
        bar.update(task, description=stage, completed=done, total=total)
        if done < total:
            bar.start()
        else:
            bar.stop()

    try:
        yield show
    finally:
        bar.stop()
