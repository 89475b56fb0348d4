"""A network that a model file can describe, and any network as an agent's evaluator."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import index
from typing import Any, Self

import torch
from gymnasium import spaces
from torch import nn

from nocross.encoding.observation import Encoding, Masks, Observations
from nocross.game.rules import Rules
from nocross.inference.evaluator import MASKED_LOGIT, Evaluator, Logits, Values
from nocross.networks.limits import require_possible_size
from nocross.networks.two_branch import TwoBranchNetwork
from nocross.support.errors import NocrossError


@dataclass(frozen=True)
class NetworkSpec:
    rules: Rules
    encoding: Encoding
    width: int
    blocks: int  # unused under a dense head
    dense_head: bool = True  # only `flat` can have one, and its first models all did

    def __post_init__(self) -> None:
        require_possible_size(self.width, self.blocks)
        object.__setattr__(self, "dense_head", self.encoding.name == "flat" and self.dense_head)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        rules, encoding = Rules(**fields["rules"]), Encoding(**fields["encoding"])
        size = index(fields["width"]), index(fields["blocks"])
        return cls(rules, encoding, *size, bool(fields.get("dense_head", cls.dense_head)))


class Network(TwoBranchNetwork):
    def __init__(self, spec: NetworkSpec) -> None:
        space = spaces.Box(0, 1, spec.encoding.shape(spec.rules))
        super().__init__(space, width=spec.width, blocks=spec.blocks, dense_head=spec.dense_head)
        self.spec = spec


def described(network: TwoBranchNetwork, rules: Rules, encoding: Encoding) -> Network:
    """A copy that knows its rules, which the spaces do not tell."""
    with torch.random.fork_rng([]):  # so that a seeded run goes on as it would have
        copy = Network(
            NetworkSpec(rules, encoding, network.width, network.blocks, network.dense_head)
        )
    copy.load_state_dict(network.state_dict())
    return copy


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Without dropout and the like. Each part gets its own mode back."""
    training = [part for part in network.modules() if part.training]
    if training:
        network.eval()
    try:
        yield
    finally:
        for part in training:
            part.training = True


class TorchEvaluator(Evaluator):
    """Any module whose `forward(obs, action_mask)` gives logits and values, as an evaluator.

    A `Network` knows its rules and encoding; for another module the rules default to the usual
    ones. `value_kind` is "result" where the values estimate the game's result, else "shaped".
    """

    def __init__(
        self,
        network: nn.Module,
        name: str = "the network",
        *,
        rules: Rules | None = None,
        encoding: Encoding | str | None = None,
        value_kind: str = "result",
    ) -> None:
        if isinstance(network, Network):
            rules, encoding = rules or network.spec.rules, encoding or network.spec.encoding
        if encoding is None:
            raise NocrossError(f"{name} does not know its encoding, so give encoding=")
        self.network, self.name, self.value_kind = network, name, value_kind
        self.rules = rules or Rules()
        self.encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)

    @torch.no_grad()
    def __call__(self, observations: Observations, masks: Masks) -> tuple[Logits, Values]:
        device = next((weight.device for weight in self.network.parameters()), None)
        mask = torch.as_tensor(masks, device=device)
        with evaluating(self.network):
            outputs = self.network(torch.as_tensor(observations, device=device), mask)
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        shapes = [list(getattr(part, "shape", ())) for part in parts]
        if shapes not in ([[*mask.shape], [len(mask), 1]], [[*mask.shape], [len(mask)]]):
            raise NocrossError(
                f"{self.name} must give logits {[*mask.shape]} and values {[len(mask), 1]}, "
                f"and gave outputs of the shapes {shapes}"
            )
        logits, values = (part.detach().float() for part in parts)
        return logits.masked_fill(~mask, MASKED_LOGIT).cpu().numpy(), values.cpu().numpy().ravel()
