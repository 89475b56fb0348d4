"""What the commands that measure share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.support.counts import MAX_WORKERS
from nocross.support.tables import Table

if TYPE_CHECKING:
    from nocross.arena.games import MatchResult

Workers = Annotated[
    int | None,
    typer.Option(
        min=1, max=MAX_WORKERS, help="Processes; normally one a core. The result is the same."
    ),
]
Plot = Annotated[Path | None, typer.Option(help="Save a picture, .png or .svg.")]
Save = Annotated[
    Path | None, typer.Option(metavar="FILE.jsonl", help="Keep each game as it ends, one a line.")
]
Csv = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the figures as a table.")]
PARTIAL_NOTE = "Partial result: it was stopped before the end."
_MOST_FORFEITS = 8


def print_forfeits(matches: Mapping[tuple[str, str], "MatchResult"]) -> None:
    """The commonest reasons for which engines lost games."""
    counts = Counter(
        (names[game.won], game.forfeit)
        for names, match in matches.items()
        for game in match.games
        if game.forfeit
    )
    shown = counts.most_common(_MOST_FORFEITS)
    for (name, reason), count in shown:
        print(f"{name} forfeited {count:,} game{'s' * (count > 1)}: it {reason}")
    if others := counts.total() - sum(count for _, count in shown):
        print(f"Other forfeits: {others:,}. --json lists them all.")


def print_report(parts: Sequence[Table | str]) -> None:
    for part in parts:
        if isinstance(part, str):
            print(part)
        else:
            print_table(part.header, part.rows)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Never wrapped or cut: the first column to the left, the others to the right."""
    import rich.table
    from rich.console import Console

    table = rich.table.Table(box=None, pad_edge=False)
    for column, title in enumerate(header):
        table.add_column(title, justify="right" if column else "left")
    for row in rows:
        table.add_row(*row)
    Console(width=10_000, markup=False, emoji=False).print(table)
