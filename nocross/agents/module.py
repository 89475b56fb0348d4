"""A torch module as a player."""

import sys
from collections.abc import Sequence
from typing import Any

from nocross.agents.policy import PolicyAgent
from nocross.encoding.features import features_in, with_features
from nocross.encoding.observation import VERSIONS, Encoding
from nocross.game.game import Game
from nocross.game.rules import Rules
from nocross.inference.design import Design
from nocross.support.errors import NocrossError

_ADVICE = "To name its encoding and features, wrap it in nocross.networks.TorchEvaluator"


def is_torch_module(player: object) -> bool:
    """Return whether the player is a torch module. Whoever has one has loaded torch already."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(player, torch.nn.Module)


class ModuleAgent:
    """Plays the best logit of `forward(obs, action_mask)`, with the weights as they are just then.

    Our networks know their encoding. Any other module gets that of its env, and outside an env the
    only one that it can take.
    """

    def __init__(self, module: Any, env_encoding: Encoding | None = None) -> None:
        self._module = module
        self._name = type(module).__name__
        self._encodings = _possible_encodings(module, env_encoding)
        self._by_rules: dict[Rules, PolicyAgent] = {}

    def select_move(self, game: Game) -> int:
        """Return the move for one unfinished game."""
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        """Return a move for each of some games with the same rules, from one forward pass."""
        return self.agent_for(games[0].rules).select_moves(games)

    def agent_for(self, rules: Rules) -> PolicyAgent:
        """Return the module as an agent for these rules.

        Raises:
            NocrossError: The module does not take exactly one of its possible encodings.
        """
        if rules not in self._by_rules:
            self._by_rules[rules] = self._by_trial(rules)
        return self._by_rules[rules]

    def _by_trial(self, rules: Rules) -> PolicyAgent:
        """Run the module on each possible encoding, to find the one that it takes."""
        from nocross.inference.torch_evaluator import TorchEvaluator  # which loads torch

        fitting = {}
        failures = []
        for encoding in self._encodings:
            evaluator = TorchEvaluator(self._module, self._name, rules=rules, encoding=encoding)
            evaluator.require_board(rules)
            inputs = encoding.encode([Game(rules), Game.from_moves([0], rules)])
            try:
                evaluator(*inputs)
            except Exception as error:  # the user's own code
                cause = str(error).partition("\n")[0]
                failures.append(f"on {encoding.name}, {type(error).__name__}: {cause}")
            else:
                fitting[encoding.name] = evaluator
        if not fitting:
            raise NocrossError(
                f"{self._name} cannot play ({rules}): its forward(obs, action_mask) must give "
                f"logits and values, and fails {'; '.join(failures)}. {_ADVICE}"
            )
        if len(fitting) > 1:
            raise NocrossError(f"{self._name} could be meant for {' or '.join(fitting)}. {_ADVICE}")
        (evaluator,) = fitting.values()
        return PolicyAgent(evaluator)


def _possible_encodings(module: object, env_encoding: Encoding | None) -> list[Encoding]:
    """Return the module's own encoding, else its env's, else all that there are."""
    design = getattr(module, "design", None)
    if not isinstance(design, Design):
        return [env_encoding] if env_encoding else [Encoding(name) for name in VERSIONS]
    # A loaded network knows that it has features of the user's own, but not their function.
    lacks_function = design.features is not None and design.features.function is None
    if lacks_function and env_encoding and features_in(env_encoding):
        return [with_features(design.layout, features_in(env_encoding))]
    return [design.layout]
