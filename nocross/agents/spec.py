"""Agent specs: one string names an agent everywhere."""

import os
import re
from pathlib import Path

from nocross.agents.baselines import LookaheadAgent, UctAgent
from nocross.agents.onnx_policy import OnnxPolicy
from nocross.agents.perfect import PerfectAgent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.agents.shipped import shipped_model
from nocross.errors import NocrossError
from nocross.search.lookahead import MAX_DEPTH
from nocross.search.uct import MAX_SIMULATIONS

VALID_FORMS = "random, lookahead:D, uct:N, uct:0.5s, perfect, ppo, FILE.onnx"


def make_agent(spec: str | os.PathLike[str], seed: int | None = None) -> Agent:
    """The agent that `spec` names. Its `select_move(game)` returns an action."""
    if not isinstance(spec, str | os.PathLike):
        raise TypeError(f"an agent spec must be a string, not {spec!r}")
    text = os.fspath(spec).strip()
    folded = text.lower()
    if folded.endswith(".onnx"):
        if not os.path.isfile(path := os.path.expanduser(text)):  # noqa: PTH111, PTH113 (never raise)
            raise _bad_spec(text, "there is no such file")
        return PolicyAgent(OnnxPolicy(Path(path)))
    if model := shipped_model(folded):
        return PolicyAgent(OnnxPolicy(model, folded))
    match folded.split(":"):
        case ["random"]:
            return LookaheadAgent(0, seed)
        case ["perfect"]:
            return PerfectAgent(seed)
        case ["lookahead", depth]:
            return LookaheadAgent(_count(text, depth, MAX_DEPTH), seed)
        case ["uct", budget] if budget.endswith("s"):
            return UctAgent(seconds=_seconds(text, budget), seed=seed)
        case ["uct", budget]:
            return UctAgent(_count(text, budget, MAX_SIMULATIONS), seed=seed)
    raise _bad_spec(text, "it has none of the valid forms")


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
