"""The user's own code in a run, which the run names and never imports by itself."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from nocross.game.game import Game

if TYPE_CHECKING:
    from nocross.networks.own_network import NetworkSource

FunctionSource = Callable[[Game], Any] | str


@dataclass(frozen=True)
class OwnCode:
    """Each is the thing itself, or "module:attr"."""

    network: "NetworkSource | None" = None
    reward_fn: FunctionSource | None = None
    features: FunctionSource | None = None

    @property
    def options(self) -> list[str]:
        """What a command needs in order to be given the same code again."""
        words = []
        for field in fields(self):
            source = getattr(self, field.name)
            if source is not None:
                words.append(option_for(field.name))
                words.append(source if isinstance(source, str) else "MODULE:ATTR")
        return words


def option_for(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")
