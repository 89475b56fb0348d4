"""Agent specs: one string names an agent everywhere."""

import os
from pathlib import Path

from nocross.agents.baselines import LookaheadAgent
from nocross.agents.onnx_policy import OnnxPolicy
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.errors import NocrossError
from nocross.search.lookahead import MAX_DEPTH

VALID_FORMS = f"random, lookahead:D (D from 1 to {MAX_DEPTH}), FILE.onnx"


def make_agent(spec: str | os.PathLike[str], seed: int | None = None) -> Agent:
    """The agent that `spec` names. Its `select_move(game)` returns an action."""
    if not isinstance(spec, str | os.PathLike):
        raise TypeError(f"an agent spec must be a string, not {spec!r}")
    text = os.fspath(spec).strip()
    name, _, argument = text.lower().partition(":")
    if text.lower().endswith(".onnx"):
        path = Path(text).expanduser()
        if not path.is_file():
            raise _bad_spec(text, "there is no such file")
        return PolicyAgent(OnnxPolicy(path))
    if text.lower() == "random":
        return LookaheadAgent(0, seed)
    if name == "lookahead":
        return LookaheadAgent(_count(text, argument, MAX_DEPTH), seed)
    raise _bad_spec(text, "unknown name")


def _count(spec: str, argument: str, most: int) -> int:
    if not (argument.isdecimal() and len(argument) < 20 and 1 <= int(argument) <= most):
        raise _bad_spec(spec, f"it needs a whole number from 1 to {most} after the colon")
    return int(argument)


def _bad_spec(spec: str, cause: str) -> NocrossError:
    return NocrossError(f"bad agent {spec!r}: {cause}. Valid forms: {VALID_FORMS}")
