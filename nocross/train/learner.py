"""What the training loop needs from an algorithm, and what the algorithms share."""

from typing import Protocol

from nocross.networks.model_file import Entries
from nocross.networks.network import Network
from nocross.support.errors import NocrossError

ADAM_EPS = 1e-5

Metrics = dict[str, float | None]  # an update's figures; None where one has no value


class DivergedError(NocrossError):
    """A loss or a weight has become infinite or NaN."""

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
    """An algorithm, as the run sees it.

    Attributes:
        network: The network that it trains.
        worker_seconds: The CPU time that it has spent so far in other processes.
        shares_out_its_work: Whether it has threads of its own, which torch's would only hinder.
    """

    network: Network
    worker_seconds: float
    shares_out_its_work: bool

    @property
    def steps(self) -> int:
        """The steps made so far, which a budget in steps counts."""

    @property
    def value_kind(self) -> str:
        """What the network's value estimates: the game's `"result"`, or a `"shaped"` return."""

    def learn(self, supervisor: Supervisor) -> None:
        """Gather experience and learn from it, again and again, until the supervisor says stop."""

    def note_promotion(self, best: Network) -> None:
        """Hear of a new best model, which may then serve as an opponent."""

    def model_entries(self) -> Entries:
        """Return the zip entries of a model file, the weights among them."""

    def state_entries(self) -> Entries:
        """Return what else a checkpoint needs for training to go on as if unbroken."""

    def restore(self, entries: Entries) -> None:
        """Go on from a checkpoint, whose weights the network already has."""


def between(start: float, end: float, progress: float) -> float:
    """Return the value of a straight schedule, which is `start` at 0 and `end` at 1."""
    return start + (end - start) * progress
