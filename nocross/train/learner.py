"""What the training loop needs from an algorithm, and what the algorithms share."""

from typing import Protocol

from nocross.networks.model_file import Entries
from nocross.networks.network import Network
from nocross.support.errors import NocrossError

ADAM_EPS = 1e-5

Metrics = dict[str, float | None]  # an update's figures; None where one has no value


class DivergedError(NocrossError):
    def __init__(self) -> None:
        super().__init__(
            "training diverged (a loss or a weight is not finite), so the run stopped and left its "
            "checkpoints and best model as they were; try a lower learning_rate"
        )


class Supervisor(Protocol):
    """The run, as its learner sees it."""

    @property
    def schedule_progress(self) -> float:
        """How far the schedules have fallen, from 0 to 1: normally the budget's share used."""

    def after_update(self, metrics: Metrics) -> bool:
        """Log, gate and save as is due, and say whether to go on."""


class Learner(Protocol):
    network: Network
    worker_seconds: float  # of CPU, spent so far in other processes
    shares_out_its_work: bool  # among threads of its own, which torch's would only hinder

    @property
    def steps(self) -> int: ...

    @property
    def value_kind(self) -> str: ...

    def learn(self, supervisor: Supervisor) -> None:
        """Gather experience and learn from it, again and again, until the supervisor says stop."""

    def note_promotion(self, best: Network) -> None: ...

    def model_entries(self) -> Entries:
        """The zip entries of a model file, the weights among them."""

    def state_entries(self) -> Entries:
        """What else a checkpoint needs for training to go on as if unbroken."""

    def restore(self, entries: Entries) -> None:
        """Go on from a checkpoint, whose weights the network already has."""


def between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress
