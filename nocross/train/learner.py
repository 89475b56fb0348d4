"""What the training loop needs from an algorithm."""

from typing import Protocol

from nocross.errors import NocrossError
from nocross.networks.model_file import Entries
from nocross.networks.network import Network


class DivergedError(NocrossError):
    def __init__(self) -> None:
        super().__init__(
            "training diverged (a loss or a weight is not finite), so the run stopped and left its "
            "checkpoints and best model as they were; try a lower learning_rate"
        )


class Learner(Protocol):
    network: Network
    value_kind: str

    @property
    def steps(self) -> int: ...

    def update(self, progress: float) -> dict[str, float | None]:
        """Gather experience and learn from it once. `progress` runs from 0 to 1."""

    def note_promotion(self, best: Network) -> None: ...

    def model_entries(self) -> Entries:
        """The zip entries of a model file, the weights among them."""

    def state_entries(self) -> Entries:
        """What else a checkpoint needs for training to go on as if unbroken."""

    def restore(self, entries: Entries) -> None:
        """Go on from a checkpoint, which holds both kinds of entries."""
