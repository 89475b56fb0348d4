"""The torch networks and the files that hold them."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["TorchEvaluator", "TwoBranchNetwork"]

if TYPE_CHECKING:
    from nocross.networks.network import TorchEvaluator
    from nocross.networks.two_branch import TwoBranchNetwork
else:
    # Resolved on first use, so that checking a run's settings does not wait for torch.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("nocross.networks.network"), name)
