"""What the commands print: tables, notes and the progress bar.

Whatever is not the result goes to standard error, so that the output of `--json` stays JSON.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from nocross.support.files import file_identity
from nocross.support.progress import OnProgress, no_progress
from nocross.support.tables import Table

if TYPE_CHECKING:
    from nocross.arena.games import MatchResult

PARTIAL_NOTE = "Partial result: it was stopped before the end."
_MOST_FORFEITS = 8  # reasons that are printed
_UNLIMITED_WIDTH = 10_000  # columns


def print_forfeits(matches: Mapping[tuple[str, str], "MatchResult"]) -> None:
    """Print the commonest reasons for which engines lost games."""
    counts: Counter[tuple[str, str]] = Counter()
    for (first, second), match in matches.items():
        for game in match.games:
            if game.forfeit:
                loser = second if game.won else first
                counts[loser, game.forfeit] += 1

    commonest = counts.most_common(_MOST_FORFEITS)
    for (loser, reason), count in commonest:
        noun = "games" if count > 1 else "game"
        print(f"{loser} forfeited {count:,} {noun}: it {reason}")
    others = counts.total() - sum(count for _, count in commonest)
    if others:
        print(f"Other forfeits: {others:,}. --json lists them all.")


def print_report(parts: Sequence[Table | str]) -> None:
    """Print the lines and the tables of a result's `report()`."""
    for part in parts:
        if isinstance(part, str):
            print(part)
        else:
            print_table(part.header, part.rows)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table, never wrapped or cut: the first column to the left, the rest to the right."""
    import rich.table
    from rich.console import Console

    table = rich.table.Table(box=None, pad_edge=False)
    for column, title in enumerate(header):
        table.add_column(title, justify="left" if column == 0 else "right")
    for row in rows:
        table.add_row(*row)
    Console(width=_UNLIMITED_WIDTH, markup=False, emoji=False).print(table)


@contextmanager
def noting_replacement(path: Path | None) -> Iterator[None]:
    """Say so if the block replaces a file that was at this path."""
    earlier = file_identity(path) if path else None
    try:
        yield
    finally:
        if path and earlier and file_identity(path) != earlier:
            print(f"Replaced the earlier {path}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Yield a call's `on_progress`. The bar shows only in a terminal, until its stage is done."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        yield no_progress
        return
    bar = Progress(console=console, transient=True)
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
