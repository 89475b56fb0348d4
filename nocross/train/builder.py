"""Building a run's networks and learners, with the user's own code where there is any."""

import random
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from nocross.encoding.features import Features, with_features
from nocross.encoding.observation import Encoding
from nocross.export.checks import require_contract
from nocross.game.sampling import derived_seeds
from nocross.networks.draws import OwnDraws
from nocross.networks.model_file import Model, new_network, weight_shapes, with_weights
from nocross.networks.network import Network
from nocross.networks.own_network import OwnNetwork, own_module
from nocross.study.runs.fingerprint import Fingerprint
from nocross.study.runs.record import opponent_roles
from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import Workers
from nocross.train import fingerprints
from nocross.train.learner import Learner
from nocross.train.own_code import OwnCode
from nocross.train.settings import AlphaZeroConfig, PpoConfig, Settings

_DRAWS = 2  # sets these seeds apart from the others that are derived from a run's seed and step

_LENDING = threading.RLock()


@contextmanager
def lent_generators(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch for a block, and then put them back.

    The user's code draws from those, and the whole process shares them. So runs on other threads
    wait for their turn, and none draws from another's seed.
    """
    gpus = [device] if device is not None and device.type == "cuda" else []
    with _LENDING, torch.random.fork_rng(gpus):
        python_state = random.getstate()
        numpy_state = np.random.get_state()
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@dataclass(frozen=True)
class CodeFacts:
    """What a run records of the user's code."""

    network: Fingerprint | None
    shapes: dict[str, list[int]] | None  # of that network's parameters
    functions: dict[str, Fingerprint]  # by their keywords of `train`


class Builder:
    """The maker of networks and learners for one call of `train`, which loads the user's code once.

    Attributes:
        own: The user's network, if there is one.
        functions: The user's functions, by their keywords of `train`.
    """

    def __init__(self, code: OwnCode, seed: int, copies: bool = False) -> None:
        """`seed` is for first weights. With `copies`, the user's module itself stays as it is."""
        self.own: nn.Module | None = None
        self.functions = code.loaded_functions()
        self._facts: CodeFacts | None = None
        if code.network is not None:
            with lent_generators(seed), OwnDraws(seed):
                module = own_module(code.network)
            self.own = deepcopy(module) if copies else module

    def facts(self, config: Settings) -> CodeFacts:
        """Try the code under the rules of `config`, once, and refuse it if it does not work."""
        if self._facts is not None:
            return self._facts
        network = None
        shapes = None
        if self.own is not None:
            module = self._own_network(config).module
            network = fingerprints.of_own_network(module)
            shapes = fingerprints.shapes_of(module)
        with lent_generators(0):  # the same for every seed of a group
            features = self._features(config)
            functions = fingerprints.of_functions(self.functions, features, config.rules)
        self._facts = CodeFacts(network, shapes, functions)
        return self._facts

    def network(self, config: Settings, source: Model | None) -> Network:
        """Make the run's network, with the layers and the weights of `source` if there is one."""
        network: Network
        if self.own is None:
            design = source.network.design if source else config.design
            design = replace(design, features=self._features(config))
            weight_shapes(design, config.rules)  # which refuses one that is too large to export
            with OwnDraws(config.seed):
                network = new_network(design, config.rules)
        else:
            network = self._own_network(config)
        if source is not None:
            with_weights(network, source.network.state_dict(), config.init or "the run")
        return network.eval()

    def _features(self, config: Settings) -> Features | None:
        if "features" not in self.functions:
            return None
        with lent_generators(0):
            features = Features.of(self.functions["features"], config.rules)
        with_features(Encoding(config.encoding), features)  # which refuses one without planes
        return features

    def _own_network(self, config: Settings) -> OwnNetwork:
        """Wrap the user's module, and refuse one that breaks the contract or cannot learn."""
        assert self.own is not None
        network = OwnNetwork(self.own, config.encoding, self._features(config)).eval()
        with lent_generators(config.seed), OwnDraws(config.seed):  # lazy layers draw their weights
            require_contract(network, config.rules)
        if not any(parameter.requires_grad for parameter in network.parameters()):
            raise NocrossError(f"{network.design.own} has no weights to train")
        return network

    def learner(
        self, config: Settings, network: Network, workers: Workers, cores: int = 1
    ) -> Learner:
        """Make the algorithm's learner. Only that one is imported, since SB3 is slow to load."""
        if isinstance(config, AlphaZeroConfig):
            from nocross.train.alphazero.learner import AlphaZeroLearner

            return AlphaZeroLearner(config, network, workers)
        from nocross.train.ppo.learner import PpoLearner

        assert isinstance(config, PpoConfig)
        with self.draws(config, network.device, 0), OwnDraws(config.seed):
            return PpoLearner(config, network, cores=cores, **self.functions)

    @contextmanager
    def draws(self, config: Settings, device: torch.device, step: int) -> Iterator[None]:
        """Let what the user's code draws in the block depend only on the run's seed and on `step`.

        So a checkpoint needs no state of theirs. nocross's own code has generators of its own.
        """
        (seed,) = derived_seeds(1, config.seed, step, _DRAWS)
        with ExitStack() as stack:
            if self.own is not None or self.functions or _has_own_players(config):
                stack.enter_context(lent_generators(seed, device))
            if self.own is not None:
                stack.enter_context(OwnDraws(seed + 1))
            yield


def _has_own_players(config: Settings) -> bool:
    players = [getattr(config, role) for role in opponent_roles(vars(config))]
    return not all(isinstance(player, str) for player in players)
