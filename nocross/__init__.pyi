# The public names. lazy_loader reads this file too, and it needs relative imports.

from . import pettingzoo as pettingzoo
from .agents.make_agent import make_agent as make_agent
from .agents.ugi.agent import UgiAgent as UgiAgent
from .agents.ugi_engine.serve_ugi import serve_ugi as serve_ugi
from .arena.benchmark import benchmark as benchmark
from .arena.check_policy import check_policy as check_policy
from .arena.fairness import fairness as fairness
from .arena.grade import grade as grade
from .arena.match import match as match
from .arena.rate import rate as rate
from .encoding.encode import encode as encode
from .envs.single import NoCrossLinesEnv as NoCrossLinesEnv
from .experiments.compare import compare as compare
from .game.game import Game as Game
from .game.game import IllegalMoveError as IllegalMoveError
from .game.records import load_game as load_game
from .game.rules import Rules as Rules
from .game.symmetries import symmetries as symmetries
from .search.analysis import Analysis as Analysis
from .search.solve import solve as solve
from .study.analyse import analyse as analyse
from .study.check import check as check
from .study.check import check_random as check_random
from .study.datasets.load_dataset import load_dataset as load_dataset
from .study.datasets.selfplay import selfplay as selfplay
from .study.review import review as review
from .support.errors import NocrossError as NocrossError
from .support.progress import Interrupted as Interrupted

__version__: str
