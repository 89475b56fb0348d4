"""The user's own code in a run, which the run names and never imports by itself."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from nocross.encoding.own_functions import GameFunction, require_function
from nocross.study.runs.traits import FUNCTIONS
from nocross.support.errors import NocrossError
from nocross.support.imports import import_named

if TYPE_CHECKING:
    from nocross.networks.own_network import NetworkSource

FunctionSource = GameFunction | str


@dataclass(frozen=True)
class OwnCode:
    """The user's network and functions. Each is the thing itself, or "module:attr"."""

    network: "NetworkSource | None" = None
    reward_fn: FunctionSource | None = None
    features: FunctionSource | None = None

    def loaded_functions(self) -> dict[str, GameFunction]:
        """Import and check the functions that were given, and return them by their keywords."""
        functions = {}
        for keyword in FUNCTIONS:
            source = getattr(self, keyword)
            if source is None:
                continue
            function = import_named(source) if isinstance(source, str) else source
            require_function(keyword, function)
            functions[keyword] = function
        return functions

    @property
    def options(self) -> list[str]:
        """The options that a command needs in order to be given the same code again."""
        words = []
        for field in fields(self):
            source = getattr(self, field.name)
            if source is not None:
                words.append(_option_for(field.name))
                words.append(source if isinstance(source, str) else "MODULE:ATTR")
        return words


def missing_function(holder: object, keyword: str, name: str) -> NocrossError:
    """Return the error for a run or a model whose function was not given again."""
    return NocrossError(
        f"{holder} has {keyword}={name} of your own, and no code is ever loaded from a run or a "
        f"model: name it again, with {_option_for(keyword)} module:attr or {keyword}="
    )


def _option_for(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")
