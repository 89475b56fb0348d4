# The public names. lazy_loader reads this file too, and it needs relative imports.

from . import pettingzoo as pettingzoo
from .agents.spec import make_agent as make_agent
from .agents.ugi.agent import UgiAgent as UgiAgent
from .agents.ugi_engine.server import serve_ugi as serve_ugi
from .arena.benchmark import benchmark as benchmark
from .arena.exam import grade as grade
from .arena.fairness import fairness as fairness
from .arena.head_to_head import match as match
from .arena.round_robin import rate as rate
from .arena.trial import check_policy as check_policy
from .encoding.encode import encode as encode
from .envs.single import NoCrossLinesEnv as NoCrossLinesEnv
from .experiments.comparison import compare as compare
from .game.game import Game as Game
from .game.game import IllegalMoveError as IllegalMoveError
from .game.records import load_game as load_game
from .game.rules import Rules as Rules
from .game.symmetry import symmetries as symmetries
from .search.analysis import Analysis as Analysis
from .search.solver import solve as solve
from .study.analyse import analyse as analyse
from .study.bulk_check import check as check
from .study.bulk_check import check_random as check_random
from .study.bulk_review import review as review
from .study.datasets.loader import load_dataset as load_dataset
from .study.datasets.writer import selfplay as selfplay
from .support.errors import NocrossError as NocrossError
from .support.progress import Interrupted as Interrupted

__version__: str
