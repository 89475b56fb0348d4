"""Agent specs: one string names an agent everywhere.

A spec is a model's, an engine's, or that of an agent in `_BUILT_IN`. To add one of those:

1. Write a class with `select_move(game)`, as `protocol.py` describes it. It must be picklable, and
   take any randomness from its seed. It calls `require_unfinished` first, and must also move on the
   empty board, which has no pen.
2. Give it a row in `_BUILT_IN`. All commands, `opponent=` and the errors then know its spec.
3. If it draws its moves at random, add its class to `_varies_its_play` in arena/openings.py.
   Otherwise matches take it to repeat its games, and give it longer openings.
4. List it in the table of docs/agents.md, and test it in tests/agents/test_agents.py.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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


@dataclass(frozen=True)
class _Argument:
    """What follows a spec's colon. Its methods read it, or refuse the spec with the cause."""

    spec: str  # the whole, for the error
    text: str  # in lower case

    def count(self, most: int) -> int:
        """Read a whole number from 1 to `most`."""
        if not (re.fullmatch(r"\d{1,18}", self.text) and 1 <= int(self.text) <= most):
            raise _bad_spec(self.spec, f"it needs a whole number from 1 to {most} after the colon")
        return int(self.text)

    def limit(self, most_simulations: int) -> Limit:
        """Read a count of simulations, or seconds as in `0.5s`."""
        if not self.text.endswith("s"):
            return Limit(simulations=self.count(most_simulations))
        number = self.text.removesuffix("s")
        if not (re.fullmatch(r"\d{0,6}\.?\d{1,6}", number) and float(number) > 0):
            raise _bad_spec(self.spec, "it needs a positive number of seconds after the colon")
        return Limit(seconds=float(number))


class _BuiltIn(NamedTuple):
    """How to make an agent that needs no model and no program."""

    make: Callable[[_Argument, int | None], Agent]  # from the spec's argument and the seed
    arguments: tuple[str, ...] = ()  # how an error shows them; with none, the spec has no colon


# By their names, in lower case.
_BUILT_IN = {
    "random": _BuiltIn(lambda _, seed: LookaheadAgent(0, seed)),
    "lookahead": _BuiltIn(
        lambda depth, seed: LookaheadAgent(depth.count(MAX_DEPTH), seed),
        arguments=("D",),
    ),
    "uct": _BuiltIn(
        lambda budget, seed: UctAgent(budget.limit(uct.MAX_SIMULATIONS), seed),
        arguments=("N", "0.5s"),
    ),
    "tactics": _BuiltIn(lambda _, seed: TacticsAgent(seed)),
    "perfect": _BuiltIn(lambda _, seed: PerfectAgent(seed)),
}

BEST = "alphazero:0.4s"  # the rest of half a second is a margin for a busy machine
_NAMES = (*_BUILT_IN, "best", "ugi", *SHIPPED)


def make_agent(
    spec: str | os.PathLike[str],
    seed: int | None = None,
    *,
    threads: int = 1,
    features: GameFunction | None = None,
) -> Agent:
    """Make the agent that a spec names.

    A `ugi:` spec runs a program, so a string that was read from a file must never come here. A path
    object is never taken for a command.

    Args:
        spec: A name such as "lookahead:2", "uct:1000", "ppo" or "alphazero:0.5s", a model's file,
            a run's folder, or "ugi:COMMAND".
        seed: The seed of the agent's random choices. With None they differ on each run.
        threads: How many threads a model with a budget searches on.
        features: The function that a model learned with, if it had one. Other players ignore it.

    Returns:
        An agent, whose `select_move(game)` returns an action for any unfinished game.

    Raises:
        TypeError: `spec` is neither a string nor a path.
        NocrossError: The spec has no valid form, or its file or its program cannot be used.

    Examples:
        >>> from nocross import Game, make_agent
        >>> game = Game.from_moves([90, 91])
        >>> make_agent("lookahead:2", seed=0).select_move(game) in game.legal_moves()
        True
    """
    if not isinstance(spec, str | os.PathLike):
        raise TypeError(f"an agent spec must be a string, not {spec!r}")
    text = os.fspath(spec).strip()
    if isinstance(spec, str):
        if is_engine_spec(text):
            return _engine_agent(text, seed)
    elif text.lower() in _NAMES and is_run(Path(text)):
        text = f"./{text}"  # which a path object drops

    agent = _model_agent(text, seed, threads, features) or _built_in_agent(text, seed)
    if agent is not None:
        return agent
    player, _ = _split_temperature(text)
    if os.path.isdir(player):  # noqa: PTH112 (never raises)
        raise _bad_spec(text, "that folder has no policy.onnx, and no run's config.json")
    raise _bad_spec(text, "it has none of the valid forms")


def looks_like_spec(text: str) -> bool:
    """Return whether the text is meant to name an agent, validly or not."""
    model = re.sub(r"(:t?[\d.]+s?)+$", "", text.strip())  # without its budget and temperature
    has_suffix = any(suffix in text.lower() for suffix in SUFFIXES)
    if is_agent_name(model) or has_suffix:
        return True
    return os.path.isdir(os.path.expanduser(model))  # noqa: PTH111, PTH112 (never raise)


def is_agent_name(text: str) -> bool:
    """Return whether the text begins with a name such as `best`, which comes before a path."""
    name, _, _ = text.strip().lower().partition(":")
    return name in _NAMES


def run_named(text: str) -> Path | None:
    """Return the run folder that the text names. `best` is an agent, and `./best` a folder."""
    if not text or text.lower() in _NAMES:
        return None
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (never raises)
    return path if is_run(path) else None


def is_engine_spec(text: str) -> bool:
    """Return whether the text, as a spec, would run a program."""
    return text.strip().lower().startswith("ugi:")


def _built_in_agent(spec: str, seed: int | None) -> Agent | None:
    """Return the agent of a row of `_BUILT_IN`, or None if the spec has the form of none."""
    name, colon, argument = spec.lower().partition(":")
    row = _BUILT_IN.get(name)
    if row is None or bool(colon) != bool(row.arguments) or ":" in argument:
        return None
    return row.make(_Argument(spec, argument), seed)


def _model_agent(
    spec: str, seed: int | None, threads: int, features: GameFunction | None
) -> Agent | None:
    """Return the agent of `MODEL` or `MODEL:BUDGET`, or None if the spec names no model."""
    player, temperature = _split_temperature(spec)
    if evaluator := _evaluator(spec, player):
        return PolicyAgent(evaluator.with_features(features), temperature, seed)
    if player.lower() == "best":
        player = BEST
    model, _, budget = player.rpartition(":")  # the last colon, since a path may have others
    if evaluator := _evaluator(spec, model):
        limit = _Argument(spec, budget.lower()).limit(MAX_SIMULATIONS)
        return GuidedAgent(evaluator.with_features(features), limit, seed, threads, temperature)
    return None


def _engine_agent(spec: str, seed: int | None) -> UgiAgent:
    """Read `ugi:COMMAND` or `ugi:BUDGET:COMMAND`. A command may itself end in a spec."""
    _, _, command = spec.partition(":")
    has_budget = re.match(r"[\d.]+s?:", command, re.IGNORECASE)
    if not has_budget:
        return UgiAgent(command, seed=seed)
    budget, _, command = command.partition(":")
    limit = _Argument(spec, budget.lower()).limit(MAX_SIMULATIONS)
    return UgiAgent(command, seconds=limit.seconds, nodes=limit.simulations, seed=seed)


def _split_temperature(spec: str) -> tuple[str, float]:
    """Return the spec without an ending such as `:t0.5`, and that temperature or else 0."""
    pattern = r"(?P<player>.+):t(?P<temperature>\d{0,3}\.?\d{1,6})"
    if found := re.fullmatch(pattern, spec, re.IGNORECASE | re.DOTALL):
        return found["player"], float(found["temperature"])
    return spec, 0.0


def _evaluator(spec: str, model: str) -> Evaluator | None:
    """Load the run, the file or the shipped model that `model` names. Other names give None."""
    if run := run_named(model):
        return stored_evaluator(run)
    if model.lower().endswith(SUFFIXES):
        path = os.path.expanduser(model)  # noqa: PTH111 (never raises)
        if not os.path.isfile(path):  # noqa: PTH113 (never raises)
            raise _bad_spec(spec, "there is no such file")
        return stored_evaluator(Path(path))
    shipped = shipped_model(model.lower())
    return OnnxPolicy(shipped, model.lower()) if shipped else None


def _bad_spec(spec: str, cause: str) -> NocrossError:
    forms = []
    for name, row in _BUILT_IN.items():
        forms += [f"{name}:{argument}" for argument in row.arguments] or [name]
    forms += ["best", "MODEL", "MODEL:N", "MODEL:0.5s", "ugi:COMMAND"]
    return NocrossError(
        f"bad agent {spec!r}: {cause}. Valid forms: {', '.join(forms)}, "
        f"where MODEL is {', '.join(SHIPPED)}, FILE.onnx, FILE.zip or a run's folder, "
        "and a temperature such as :t0.5 may follow a model's spec"
    )
