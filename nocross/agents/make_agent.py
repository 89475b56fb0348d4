"""Agent specs: one string names an agent everywhere."""

import os
import re
from pathlib import Path

from nocross.agents.baselines import LookaheadAgent, TacticsAgent, UctAgent
from nocross.agents.guided import GuidedAgent
from nocross.agents.model_files import SUFFIXES, stored_evaluator
from nocross.agents.perfect import PerfectAgent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.agents.shipped import SHIPPED, shipped_model
from nocross.agents.ugi.agent import UgiAgent
from nocross.encoding.own_functions import GameFunction
from nocross.inference.evaluator import Evaluator
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.search import uct
from nocross.search.limit import MAX_SIMULATIONS, Limit
from nocross.search.lookahead import MAX_DEPTH
from nocross.support.errors import NocrossError
from nocross.support.run_layout import is_run

VALID_FORMS = (
    "random, lookahead:D, uct:N, uct:0.5s, tactics, perfect, best, MODEL, MODEL:N, MODEL:0.5s, "
    f"ugi:COMMAND, where MODEL is {', '.join(SHIPPED)}, FILE.onnx, FILE.zip or a run's folder, "
    "and a temperature such as :t0.5 may follow a model's spec"
)
BEST = "alphazero:0.4s"  # the rest of half a second is a margin for a busy machine
_NAMES = ("random", "lookahead", "tactics", "uct", "perfect", "best", "ugi", *SHIPPED)


def make_agent(
    spec: str | os.PathLike[str],
    seed: int | None = None,
    *,
    threads: int = 1,
    features: GameFunction | None = None,
) -> Agent:
    """The agent that `spec` names. Its `select_move(game)` returns an action.

    A model with a budget searches on so many `threads`. One that learned with `features` needs
    that function again, and any other player ignores it.

    A `ugi:` spec runs a program, so a string that was read from a file must never come here. A path
    object is never taken for a command. A bad spec or file raises a NocrossError.
    """
    if not isinstance(spec, str | os.PathLike):
        raise TypeError(f"an agent spec must be a string, not {spec!r}")
    text = os.fspath(spec).strip()
    if not isinstance(spec, str) and text.lower() in _NAMES and is_run(Path(text)):
        text = f"./{text}"  # which a path object drops
    if isinstance(spec, str) and is_engine_spec(text):
        return _engine(text, seed)
    tempered = re.fullmatch(r"(.+):t(\d{0,3}\.?\d{1,6})", text, re.IGNORECASE | re.DOTALL)
    player, temperature = (tempered[1], float(tempered[2])) if tempered else (text, 0.0)
    if policy := _policy(text, player):
        return PolicyAgent(policy.with_features(features), temperature, seed)
    model, _, budget = (BEST if player.lower() == "best" else player).rpartition(":")
    if policy := _policy(text, model):
        limit = _limit(text, budget.lower(), MAX_SIMULATIONS)
        return GuidedAgent(policy.with_features(features), limit, seed, threads, temperature)
    match text.lower().split(":"):
        case ["random"]:
            return LookaheadAgent(0, seed)
        case ["tactics"]:
            return TacticsAgent(seed)
        case ["perfect"]:
            return PerfectAgent(seed)
        case ["lookahead", depth]:
            return LookaheadAgent(_count(text, depth, MAX_DEPTH), seed)
        case ["uct", budget]:
            return UctAgent(_limit(text, budget, uct.MAX_SIMULATIONS), seed)
    if os.path.isdir(player):  # noqa: PTH112 (never raises)
        raise _bad_spec(text, "that folder has no policy.onnx, and no run's config.json")
    raise _bad_spec(text, "it has none of the valid forms")


def looks_like_spec(text: str) -> bool:
    """Whether the text is meant to name an agent, validly or not."""
    model = re.sub(r"(:t?[\d.]+s?)+$", "", text.strip())
    has_suffix = any(suffix in text.lower() for suffix in SUFFIXES)
    return is_agent_name(model) or has_suffix or os.path.isdir(os.path.expanduser(model))  # noqa: PTH111, PTH112 (never raise)


def is_agent_name(text: str) -> bool:
    """Whether the text begins with a name such as `best` or `uct`, which comes before a path."""
    return text.strip().lower().partition(":")[0] in _NAMES


def run_named(text: str) -> Path | None:
    """The run folder that the text names. An agent's name comes first: `./best` is the folder."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (never raises)
    return path if text and text.lower() not in _NAMES and is_run(path) else None


def is_engine_spec(text: str) -> bool:
    return text.strip().lower().startswith("ugi:")


def _engine(spec: str, seed: int | None) -> UgiAgent:
    """The budget comes first, as in `ugi:0.5s:COMMAND`, since a command may end in a spec."""
    command = spec.partition(":")[2]
    if not re.match(r"[\d.]+s?:", command, re.IGNORECASE):
        return UgiAgent(command, seed=seed)
    budget, _, command = command.partition(":")
    limit = _limit(spec, budget.lower(), MAX_SIMULATIONS)
    return UgiAgent(command, seconds=limit.seconds, nodes=limit.simulations, seed=seed)


def _policy(spec: str, model: str) -> Evaluator | None:
    """The shipped model, the file or the run that `model` names, or None for any other name."""
    if run := run_named(model):
        return stored_evaluator(run)
    if model.lower().endswith(SUFFIXES):
        if not os.path.isfile(path := os.path.expanduser(model)):  # noqa: PTH111, PTH113 (never raise)
            raise _bad_spec(spec, "there is no such file")
        return stored_evaluator(Path(path))
    shipped = shipped_model(model.lower())
    return OnnxPolicy(shipped, model.lower()) if shipped else None


def _limit(spec: str, argument: str, most_simulations: int) -> Limit:
    if argument.endswith("s"):
        return Limit(seconds=_seconds(spec, argument))
    return Limit(simulations=_count(spec, argument, most_simulations))


def _count(spec: str, argument: str, most: int) -> int:
    if not (re.fullmatch(r"\d{1,18}", argument) and 1 <= int(argument) <= most):
        raise _bad_spec(spec, f"it needs a whole number from 1 to {most} after the colon")
    return int(argument)


def _seconds(spec: str, argument: str) -> float:
    if not (re.fullmatch(r"\d{0,6}\.?\d{1,6}s", argument) and float(argument[:-1]) > 0):
        raise _bad_spec(spec, "it needs a positive number of seconds after the colon")
    return float(argument[:-1])


def _bad_spec(spec: str, cause: str) -> NocrossError:
    return NocrossError(f"bad agent {spec!r}: {cause}. Valid forms: {VALID_FORMS}")
