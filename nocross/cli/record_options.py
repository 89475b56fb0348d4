"""Options of the commands that read or write game records."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.game.rules import Rules
from nocross.support.errors import NocrossError

if TYPE_CHECKING:
    from nocross.game.record import Record

GameNumber = Annotated[
    int | None, typer.Option("--game", min=1, help="Which game of a .jsonl file, from 1.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let --save replace a file.")]


def chosen_records(
    path: Path, number: int | None, rules: Rules, **given: float | None
) -> Iterator["Record"]:
    """The file's games, or just one. The rule options `given` must not contradict a record."""
    from nocross.game.records import read_records

    count = 0
    for count, record in enumerate(read_records(path, rules), 1):
        if number not in (None, count):
            continue
        for name, value in given.items():
            if value not in (None, getattr(record.rules, name)):
                raise NocrossError(
                    f"{path} has its own rules ({record.rules}): leave out --{name.lower()}"
                )
        yield record
        if number:
            return
    if number:
        raise NocrossError(f"{path} has no game {number}: its last is game {count}")
