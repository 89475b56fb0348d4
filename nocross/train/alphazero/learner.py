"""AlphaZero as the training loop's learner.

An update is one generation. The workers play its games with the network's search, and their
positions join the replay window. The network then learns from random batches of that window: its
policy from the search's, and its value from the value targets. With `overlap`, the next generation
is handed out before the learning, so it is played with weights that are one update old.
"""

import json
import math
import time
from collections import deque
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nocross.agents.policy import PolicyAgent
from nocross.arena.critical import CriticalPosition, generate_positions
from nocross.arena.marking import grade_agent
from nocross.export.onnx_writing import checked_onnx
from nocross.game.engine import Positions
from nocross.game.lines import replayed
from nocross.game.rules import Rules
from nocross.game.sampling import derived_seeds
from nocross.game.symmetries import symmetries
from nocross.networks.model_file import WEIGHTS, Entries, Model, tensor_bytes, tensors_from
from nocross.networks.network import Network, quickest_evaluator
from nocross.networks.soap import Soap
from nocross.search.self_play.experience import Experience
from nocross.search.self_play.games import Played
from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import Workers
from nocross.train.alphazero.self_play import generation_jobs, run_job
from nocross.train.devices import require_memory
from nocross.train.learner import ADAM_EPS, DivergedError, Metrics, Supervisor, between
from nocross.train.settings import AlphaZeroConfig

GRADED_POSITIONS = 300
_WEIGHT_DECAY = 0.01

# The entries of a checkpoint.
_STATE = "learner.json"
_OPTIMIZER = "optimizer.pth"
_NEXT_PLAYER = "next_player.onnx"
_WINDOW = "window/{}.npz"


class Batch(NamedTuple):
    """Positions to learn from, with the search's policy by point and the value target of each."""

    positions: Positions
    policies: NDArray[np.float16]
    values: NDArray[np.float32]


class ReplayWindow:
    """The experience of the latest generations. A new one pushes out the oldest."""

    def __init__(self, rules: Rules, generations: int) -> None:
        self._rules = rules
        self.generations: deque[Experience] = deque(maxlen=generations)

    def batches(self, count: int, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Yield batches in a shuffled order, each position under a random symmetry.

        The positions are kept as paths and encoded anew, since an encoding need not be symmetric.
        """
        stored = Experience.joined(self.generations)
        images = symmetries(self._rules.n).astype(np.int16)
        shuffled = rng.permutation(len(stored))
        for rows in np.resize(shuffled, (count, size)):  # which repeats the order if it is short
            chosen = rng.integers(len(images), size=size)
            part = stored.taken(rows).turned(images[chosen])
            positions = replayed(self._rules, part.paths, part.lengths)
            yield Batch(positions, part.policies, part.values)


class AlphaZeroLearner:
    """A `Learner` that alternates between self-play on workers and learning from it."""

    value_kind = "result"
    shares_out_its_work = False

    def __init__(self, config: AlphaZeroConfig, network: Network, workers: Workers) -> None:
        require_memory(config, network, config.batch_size, "a batch of batch_size")
        self.config = config
        self.network = network
        self.optimizer = new_optimizer(network, config.learning_rate, config.optimizer)
        self.window = ReplayWindow(config.rules, config.window)
        self.steps = 0
        self.generation = 0  # how many have been played
        self.worker_seconds = 0.0
        self._workers = workers
        self._next_player: bytes | None = None  # with overlap, it is chosen a generation ahead
        self._under_way: Iterator[Played] | None = None  # the games that it is playing
        self._graded: list[CriticalPosition] | None = None

    def learn(self, supervisor: Supervisor) -> None:
        """Make one update after another, until the supervisor says stop."""
        goes_on = True
        while goes_on:
            metrics = self.update(supervisor.schedule_progress)
            goes_on = supervisor.after_update(metrics)

    def update(self, progress: float) -> Metrics:
        """Play a generation, and learn from the window at the rate for this `progress`."""
        config = self.config
        played = list(self._under_way or self._begin_generation())
        self.generation += 1
        games = self._take_in(played)
        self._under_way = None
        self._next_player = None
        has_steps_left = config.steps is None or self.steps < config.steps
        if config.overlap and has_steps_left:
            self._next_player = self._exported_network()
            self._under_way = self._begin_generation()
        started = time.monotonic()
        rate = between(config.learning_rate, config.final_learning_rate, progress)
        policy_loss, value_loss, entropy = self._learn_from_window(rate)
        return {
            "generation": self.generation,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "learning_rate": rate,
            **games,
            "solver_accuracy": self._solver_accuracy(),
            "learning_seconds": time.monotonic() - started,
        }

    def _exported_network(self) -> bytes:
        """Return the present weights as an ONNX file, which workers can play without torch."""
        model = Model(self.network, self.config.rules, self.value_kind, {})
        content, _ = checked_onnx(model)
        return content

    def _begin_generation(self) -> Iterator[Played]:
        """Hand the next generation's games to the workers."""
        playing_seed, _ = derived_seeds(2, self.config.seed, self.generation + 1)
        player = self._next_player or self._exported_network()
        return self._workers.map(run_job, generation_jobs(self.config, player, playing_seed))

    def _take_in(self, played: list[Played]) -> dict[str, float]:
        """Add the games to the window, and describe them."""
        experience = Experience.joined([part.experience for part in played])
        self.window.generations.append(experience)
        self.steps += len(experience)
        described = _described(played)
        if not self._workers.in_this_process:
            self.worker_seconds += described["self_play_seconds"]
        return described

    def _learn_from_window(self, rate: float) -> list[float]:
        """Return the means of the policy's loss, the value's loss and the policy's entropy."""
        config = self.config
        _, learning_seed = derived_seeds(2, config.seed, self.generation)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        new_positions = len(self.window.generations[-1])
        batch_count = math.ceil(config.replays * new_positions / config.batch_size)
        rng = np.random.default_rng(learning_seed)
        batches = self.window.batches(batch_count, config.batch_size, rng)

        self.network.train()
        figures = [self._learn_from_batch(batch) for batch in batches]
        self.network.eval()
        means: list[float] = torch.stack(figures).mean(0).tolist()
        if not all(map(math.isfinite, means)):
            raise DivergedError
        return means

    def _learn_from_batch(self, batch: Batch) -> Tensor:
        """Make one gradient step, and return the two losses and the policy's entropy."""
        network = self.network
        inputs = network.read(self.config.rules, batch.positions)
        # The network scores only the legal moves, those of all the positions in one long row.
        legal_targets = batch.policies[inputs.legal.numpy()]
        policy_targets = torch.as_tensor(legal_targets).to(network.device).float()
        scores, values = network.on_moves(inputs)
        value_targets = torch.as_tensor(batch.values).to(values)

        log_policy = inputs.moves.log_softmax(scores)
        # A lost position has no policy target, and each other one's target sums to 1.
        positions_with_target = policy_targets.sum().clamp(min=1)
        policy_loss = -policy_targets.dot(log_policy) / positions_with_target
        value_loss = nn.functional.mse_loss(values, value_targets)
        loss = policy_loss + self.config.vf_coef * value_loss

        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), self.config.max_grad_norm)
        self.optimizer.step()
        with torch.no_grad():
            entropy = -log_policy.exp().dot(log_policy) / len(values)
            return torch.stack([policy_loss, value_loss, entropy])

    def _solver_accuracy(self) -> float | None:
        """Grade the network alone, on the same solved positions all through the run."""
        rules = self.config.rules
        if self._graded is None:
            try:
                self._graded = generate_positions(rules, GRADED_POSITIONS, self.config.seed)
            except NocrossError:  # under these rules no choice matters
                self._graded = []
        if not self._graded:
            return None
        agent = PolicyAgent(quickest_evaluator(self.network, rules))
        return grade_agent(agent, self._graded).overall.share

    def note_promotion(self, best: Network) -> None:
        """Do nothing, since the newest weights always play."""

    def model_entries(self) -> Entries:
        """Return the weights, as the entries of a model's zip."""
        return {WEIGHTS: tensor_bytes(self.network.state_dict())}

    def state_entries(self) -> Entries:
        """Return the counters, the optimizer, the next generation's player and the window."""
        window = self.window.generations
        state = {"steps": self.steps, "generation": self.generation, "window": len(window)}
        entries = {
            _STATE: json.dumps(state).encode(),
            _OPTIMIZER: tensor_bytes(self.optimizer.state_dict()),
            _NEXT_PLAYER: self._next_player or b"",
        }
        for index, experience in enumerate(window):
            entries[_WINDOW.format(index)] = experience.packed
        return entries

    def restore(self, entries: Entries) -> None:
        """Take back what `state_entries` gave."""
        state = json.loads(entries[_STATE])
        self.optimizer.load_state_dict(tensors_from(entries[_OPTIMIZER], _OPTIMIZER))
        self.steps = state["steps"]
        self.generation = state["generation"]
        self._next_player = entries.get(_NEXT_PLAYER) or None
        self.window.generations.clear()
        for index in range(state["window"]):
            data = entries[_WINDOW.format(index)]
            self.window.generations.append(Experience.unpacked(data, self.config.rules))


def _described(results: list[Played]) -> dict[str, float]:
    """Return the log's figures for a generation's games."""
    games = [game for part in results for game in part.games]
    second_player_wins = fmean(winner for part in results for winner in part.winners)
    cpu_seconds = sum(part.cpu_seconds for part in results)
    return {
        "game_length": fmean(map(len, games)),
        "first_player_wins": 1 - second_player_wins,
        "second_player_wins": second_player_wins,
        "distinct_games": len(set(games)),
        "games_per_core_hour": 3600 * len(games) / max(cpu_seconds, 1e-3),
        "self_play_seconds": cpu_seconds,
    }


def new_optimizer(network: nn.Module, rate: float, kind: str = "adam") -> torch.optim.Optimizer:
    """Make an optimizer that decays matrices and kernels, but no bias or normalisation's gain."""
    matrices = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    vectors = [parameter for parameter in network.parameters() if parameter.ndim <= 1]
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": vectors, "weight_decay": 0.0}]
    if kind == "soap":
        return Soap(groups, rate, _WEIGHT_DECAY)
    return torch.optim.AdamW(groups, rate, eps=ADAM_EPS, weight_decay=_WEIGHT_DECAY, fused=True)
