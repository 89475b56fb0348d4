"""What the commands that measure share."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar

import typer

from nocross.support.counts import MAX_WORKERS

if TYPE_CHECKING:
    from nocross.arena.match import MatchResult

Workers = Annotated[
    int | None,
    typer.Option(
        min=1, max=MAX_WORKERS, help="Processes; normally one a core. The result is the same."
    ),
]
PARTIAL_NOTE = "Partial result: it was stopped before the end."
_MOST_FORFEITS = 8


class Report(Protocol):
    @property
    def partial(self) -> bool: ...

    def summary(self) -> dict[str, Any]: ...


Result = TypeVar("Result", bound=Report)


def printer(as_json: bool, describe: Callable[[Result], None]) -> Callable[[Result], None]:
    """What prints a result: as JSON, or in words."""

    def show(result: Result) -> None:
        if as_json:
            print(json.dumps(result.summary()))
            return
        describe(result)
        if result.partial:
            print(PARTIAL_NOTE)

    return show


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


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain text, never wrapped or cut: the first column to the left, the others to the right."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    for first, *others in (header, *rows):
        cells = [text.rjust(width) for text, width in zip(others, widths[1:], strict=True)]
        print("  ".join([first + " " * (widths[0] - cell_len(first)), *cells]))
