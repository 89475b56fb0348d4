"""No-cross lines: a two-player lattice game and its reinforcement-learning toolkit.

Importing the package registers the Gymnasium environments.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nocross.envs.registry import register_envs

if TYPE_CHECKING:
    from nocross.agents.spec import make_agent
    from nocross.envs.single import NoCrossLinesEnv
    from nocross.game.game import Game, IllegalMoveError
    from nocross.game.rules import Rules
    from nocross.game.symmetry import symmetries

__version__ = "0.1.0"
__all__ = ["Game", "IllegalMoveError", "NoCrossLinesEnv", "Rules", "make_agent", "symmetries"]

# Resolved on first use, so that `nocross --help` does not wait for numba.
_HOMES = {
    "Game": "nocross.game.game",
    "IllegalMoveError": "nocross.game.game",
    "NoCrossLinesEnv": "nocross.envs.single",
    "Rules": "nocross.game.rules",
    "make_agent": "nocross.agents.spec",
    "symmetries": "nocross.game.symmetry",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "pettingzoo":
            return import_module("nocross.pettingzoo")
        if name not in _HOMES:
            raise AttributeError(f"module 'nocross' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


register_envs()
