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
    """Without loading torch: whoever has a module has loaded it."""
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
        return self.select_moves([game])[0]

    def select_moves(self, games: Sequence[Game]) -> list[int]:
        return self.agent_for(games[0].rules).select_moves(games)

    def agent_for(self, rules: Rules) -> PolicyAgent:
        """Raises a NocrossError unless the module takes exactly one of its possible encodings."""
        if rules not in self._by_rules:
            self._by_rules[rules] = self._tried(rules)
        return self._by_rules[rules]

    def _tried(self, rules: Rules) -> PolicyAgent:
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
    design = getattr(module, "design", None)
    if not isinstance(design, Design):
        return [env_encoding] if env_encoding else [Encoding(name) for name in VERSIONS]
    lacks_function = design.features is not None and design.features.function is None
    if lacks_function and env_encoding and features_in(env_encoding):
        return [with_features(design.layout, features_in(env_encoding))]
    return [design.layout]
