"""What TensorBoard shows of a run: its scalars, and its settings in the HParams table.

The events are written at once, by the run's own thread. So a full disk is an ordinary `OSError` of
the call, where torch's `SummaryWriter` would also print a traceback from a thread of its own.
"""

import itertools
import os
import socket
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import hparams, scalar

from nocross.train.settings import Settings

_file_numbers = itertools.count()  # for the files that one process begins in the same second


class EventLog:
    """A new file of events in a run's `tensorboard/` folder."""

    def __init__(self, folder: Path, first_step: int, config: Settings) -> None:
        """Begin the file. TensorBoard then drops what earlier files hold from `first_step` on."""
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / _new_file_name()
        # The other two summaries would give the run columns of its own, and hide all other runs'.
        _, settings, _ = hparams(_table_row(config), {})  # type: ignore[no-untyped-call]
        opening = [
            Event(file_version="brain.Event:2"),
            Event(step=first_step, session_log=SessionLog(status=SessionLog.START)),
            Event(summary=settings),
        ]
        self._append(opening)

    def add(self, step: int, scalars: Mapping[str, float | None]) -> None:
        """Write the scalars that have a value, each under its name."""
        events = [
            Event(step=step, summary=scalar(name, value))  # type: ignore[no-untyped-call]
            for name, value in scalars.items()
            if value is not None
        ]
        self._append(events)

    def _append(self, events: Sequence[Event]) -> None:
        with self._path.open("ab") as file:
            writer = RecordWriter(file)
            for event in events:
                event.wall_time = time.time()
                writer.write(event.SerializeToString())


def _new_file_name() -> str:
    """Return a name in TensorBoard's own pattern. It reads the files in the order of the names."""
    second = int(time.time())
    writer = f"{socket.gethostname()}.{os.getpid()}"
    return f"events.out.tfevents.{second:010d}.{writer}.{next(_file_numbers)}"


def _table_row(config: Settings) -> dict[str, object]:
    """Return the settings as the numbers and the text that the HParams table can show."""
    settings = config.model_dump()
    reward_weights = settings.pop("reward_weights", None) or {}
    for term, weight in reward_weights.items():
        settings[f"reward_weights.{term}"] = weight
    row: dict[str, object] = {}
    for name, value in settings.items():
        if value is not None:  # as text, None would turn a whole column of numbers into text
            row[name] = value if isinstance(value, int | float) else str(value)
    return row
