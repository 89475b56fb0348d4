"""Players: a spec, an agent, a function or a torch module, wherever one is asked for."""

import inspect
import os
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import SupportsIndex

from nocross.agents.make_agent import make_agent
from nocross.agents.module import ModuleAgent, is_torch_module
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent, FunctionAgent, agent_name, model_of
from nocross.agents.ugi.agent import UgiAgent
from nocross.encoding.features import features_in
from nocross.game.game import Game
from nocross.game.rules import RuleChoice, Rules, chosen_rules, given_rules
from nocross.inference.evaluator import Evaluator
from nocross.support.errors import NocrossError
from nocross.support.imports import import_named


@dataclass(frozen=True)
class ImportedPlayer:
    """The player that `module:attr` names. Only the command line makes one."""

    name: str


Spec = str | os.PathLike[str]
Player = Spec | Agent | Callable[[Game], SupportsIndex] | type[Agent] | Evaluator | ImportedPlayer


def as_agent(player: Player, seed: int | None = None, threads: int = 1) -> Agent:
    """Return any player as an agent. Only a spec's agent takes the seed and the threads.

    Raises:
        TypeError: It is no kind of player.
        NocrossError: Its spec is bad, or what it imports cannot play.
    """
    if isinstance(player, str | os.PathLike):
        return make_agent(player, seed, threads=threads)
    if isinstance(player, ImportedPlayer):
        try:
            return as_agent(import_named(player.name), seed, threads)
        except TypeError as error:
            raise NocrossError(f"{player.name} cannot play: {error}") from error
    found: object = player() if inspect.isclass(player) else player
    if isinstance(found, Agent):
        return found
    if isinstance(found, Evaluator):
        return PolicyAgent(found)
    if is_torch_module(found):
        return ModuleAgent(found)
    if callable(found):
        return FunctionAgent(found)
    raise TypeError(
        "a player must be a spec such as 'uct:1000', an object with select_move(game), "
        f"a torch module, or a function from a game to an action, not {reprlib.repr(player)}"
    )


def player_name(player: Player) -> str:
    """Return what reports call a player: its spec, or the name of its function or class."""
    if isinstance(player, str | os.PathLike):
        return os.fspath(player)
    if isinstance(player, ImportedPlayer | Evaluator):
        return player.name
    if is_torch_module(player):
        return type(player).__name__
    if inspect.isclass(player):
        return player.__name__
    agent = as_agent(player)
    if isinstance(agent, PolicyAgent) and features_in(agent.evaluator.encoding):
        return agent.evaluator.name  # no spec alone can name such a model
    return agent_name(agent)


def rules_for(choice: RuleChoice, *agents: Agent) -> Rules:
    """Return the rules that are asked for. Those left out are the models', else the defaults.

    Raises:
        NocrossError: The models disagree about a rule that is left out.
    """
    models = [model for model in map(model_of, agents) if model is not None]
    given = given_rules(choice)
    for rule in fields(Rules):
        if rule.name not in given:
            _require_agreement(rule.name, models)
    defaults = models[0].rules if models else Rules()
    return chosen_rules(choice, defaults)


def _require_agreement(rule: str, models: list[Evaluator]) -> None:
    """Refuse models that differ in a rule, and name those with each value."""
    names_by_value: dict[float, list[str]] = {}
    for model in models:
        names = names_by_value.setdefault(getattr(model.rules, rule), [])
        if model.name not in names:
            names.append(model.name)
    if len(names_by_value) > 1:
        sides = [
            f"{rule}={value:g} for {', '.join(names)}" for value, names in names_by_value.items()
        ]
        raise NocrossError(
            f"the models disagree about the rules ({'; '.join(sides)}): choose with "
            f"--{rule.lower()}, or with rules= in Python"
        )


def require_board(rules: Rules, *agents: Agent) -> None:
    """Refuse a model for another board now, and not at its first move."""
    for agent in agents:
        if (model := model_of(agent)) is not None:
            model.require_board(rules)


def try_engines(rules: Rules, *agents: Agent) -> None:
    """Refuse an engine that cannot start now, where its first move may be a long way off."""
    for agent in agents:
        if isinstance(agent, UgiAgent):
            with agent:
                agent.start(rules)
