"""No-cross lines: a two-player lattice game and its reinforcement-learning toolkit.

Importing the package registers the Gymnasium environments.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nocross.envs.registry import register_envs

if TYPE_CHECKING:
    from nocross.agents.spec import make_agent
    from nocross.agents.ugi.agent import UgiAgent
    from nocross.agents.ugi.server import serve_ugi
    from nocross.arena.exam import grade
    from nocross.arena.fairness import fairness
    from nocross.arena.head_to_head import match
    from nocross.arena.round_robin import rate
    from nocross.encoding.encode import encode
    from nocross.envs.single import NoCrossLinesEnv
    from nocross.game.game import Game, IllegalMoveError
    from nocross.game.records import load_game
    from nocross.game.rules import Rules
    from nocross.game.symmetry import symmetries
    from nocross.search.analysis import Analysis
    from nocross.search.solver import solve
    from nocross.study.analyse import analyse
    from nocross.study.bulk_check import check, check_random
    from nocross.study.datasets.loader import load_dataset
    from nocross.study.datasets.writer import selfplay
    from nocross.study.review import review
    from nocross.support.errors import NocrossError
    from nocross.support.progress import Interrupted

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Game",
    "IllegalMoveError",
    "Interrupted",
    "NoCrossLinesEnv",
    "NocrossError",
    "Rules",
    "UgiAgent",
    "analyse",
    "check",
    "check_random",
    "encode",
    "fairness",
    "grade",
    "load_dataset",
    "load_game",
    "make_agent",
    "match",
    "rate",
    "review",
    "selfplay",
    "serve_ugi",
    "solve",
    "symmetries",
]

# Resolved on first use, so that `nocross --help` does not wait for numba.
_HOMES = {
    "Analysis": "nocross.search.analysis",
    "Game": "nocross.game.game",
    "IllegalMoveError": "nocross.game.game",
    "Interrupted": "nocross.support.progress",
    "NoCrossLinesEnv": "nocross.envs.single",
    "NocrossError": "nocross.support.errors",
    "Rules": "nocross.game.rules",
    "UgiAgent": "nocross.agents.ugi.agent",
    "analyse": "nocross.study.analyse",
    "check": "nocross.study.bulk_check",
    "check_random": "nocross.study.bulk_check",
    "encode": "nocross.encoding.encode",
    "fairness": "nocross.arena.fairness",
    "grade": "nocross.arena.exam",
    "load_dataset": "nocross.study.datasets.loader",
    "load_game": "nocross.game.records",
    "make_agent": "nocross.agents.spec",
    "match": "nocross.arena.head_to_head",
    "rate": "nocross.arena.round_robin",
    "review": "nocross.study.review",
    "selfplay": "nocross.study.datasets.writer",
    "serve_ugi": "nocross.agents.ugi.server",
    "solve": "nocross.search.solver",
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
