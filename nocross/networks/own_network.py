"""A user's torch module in the place of one of our networks."""

from collections.abc import Callable

from torch import Tensor, nn

from nocross.encoding.observation import Encoding
from nocross.game.rules import Rules
from nocross.inference.evaluator import MASKED_LOGIT
from nocross.networks.limits import MIN_WIDTH
from nocross.networks.network import Network, NetworkSpec
from nocross.support.errors import NocrossError
from nocross.support.imports import import_named

NetworkSource = nn.Module | Callable[[], nn.Module] | str


class OwnNetwork(Network):
    """It has none of our networks' parts, and of its spec only the rules and encoding count."""

    def __init__(self, module: nn.Module, rules: Rules, encoding: Encoding) -> None:
        nn.Module.__init__(self)
        self.spec, self.module = NetworkSpec(rules, encoding, MIN_WIDTH, 1), module

    @property
    def class_name(self) -> str:
        return type(self.module).__name__

    def forward(self, obs: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        logits, values = self.module(obs, action_mask)
        return logits.masked_fill(~action_mask, MASKED_LOGIT), values.reshape(-1, 1)


def own_module(source: NetworkSource) -> nn.Module:
    """`source` is a module, something to call for one, or "module:attr" for either."""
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
