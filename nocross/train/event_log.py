"""What TensorBoard shows of a run: its scalars, and its settings in the HParams table."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from nocross.train.settings import Settings


class EventLog:
    def __init__(self, folder: Path, first_step: int, config: Settings) -> None:
        """TensorBoard drops what earlier files hold from `first_step` on."""
        _hush_writer_threads()
        self._writer = SummaryWriter(str(folder), purge_step=first_step)
        settings = _table_row(config)
        # `add_hparams` would start a second run, whose columns would hide those of all others.
        self._writer.file_writer.add_summary(hparams(settings, {})[1])  # type: ignore[attr-defined, no-untyped-call]

    def add(self, step: int, scalars: Mapping[str, float | None]) -> None:
        for name, value in scalars.items():
            if value is not None:
                self._writer.add_scalar(name, value, step)
        self._writer.flush()

    def close(self) -> None:
        with suppress(OSError):  # `add` has raised it already
            self._writer.close()


def _table_row(config: Settings) -> dict[str, object]:
    """A setting of None is left out, since as text it would turn a column of numbers into text."""
    settings = config.model_dump()
    for term, weight in (settings.pop("reward_weights", None) or {}).items():
        settings[f"reward_weights.{term}"] = weight
    return {
        name: value if isinstance(value, int | float) else str(value)
        for name, value in settings.items()
        if value is not None
    }


@cache
def _hush_writer_threads() -> None:
    """On a full disk the writer's thread prints its error, besides handing it to our next call."""
    usual = threading.excepthook

    def hook(args: threading.ExceptHookArgs) -> None:
        in_writer = type(args.thread).__module__.startswith("tensorboard.")
        if not (in_writer and isinstance(args.exc_value, OSError)):
            usual(args)

    threading.excepthook = hook
