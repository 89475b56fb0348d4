"""A user's torch module in the place of one of our networks."""

from collections.abc import Callable

from torch import Tensor, nn

from nocross.encoding.features import Features
from nocross.inference.design import OWN, Design
from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.network import Network
from nocross.support.errors import NocrossError
from nocross.support.imports import import_named

NetworkSource = nn.Module | Callable[[], nn.Module] | str


class OwnNetwork(Network):
    """A user's module as a `Network`, so that it can be trained, stored and exported."""

    def __init__(self, module: nn.Module, encoding: str, features: Features | None = None) -> None:
        super().__init__()
        self.module = unwrapped(module)
        self.design = Design(OWN, encoding, own=type(self.module).__name__, features=features)

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Run the module, and mask its logits, which it need not do itself."""
        logits, values = self.module(obs, action_mask)
        return logits.masked_fill(~action_mask, MASKED_LOGIT), values.reshape(-1, 1)


def unwrapped(module: nn.Module) -> nn.Module:
    """Return the module without `torch.compile` and parallel wrappers, which change no result."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(module.module)
    compiled = dict(module.named_children()).get("_orig_mod")  # as `torch.compile` names it
    return module if compiled is None else unwrapped(compiled)


def own_module(source: NetworkSource) -> nn.Module:
    """Return the module that `source` is, makes when it is called, or names as "module:attr"."""
    found: object = import_named(source) if isinstance(source, str) else source
    if callable(found) and not isinstance(found, nn.Module):
        try:
            found = found()
        except Exception as error:  # the user's own code
            name = getattr(found, "__name__", source)
            raise NocrossError(f"{name}() raised {type(error).__name__}: {error}") from error
    if not isinstance(found, nn.Module):
        raise NocrossError(f"the network must be a torch module, not a {type(found).__name__}")
    return found
