"""AlphaZero as the training loop's learner: an update is one generation."""

import json
import math
import time
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nocross.agents.policy import PolicyAgent
from nocross.arena.critical import CriticalPosition, generate_positions
from nocross.arena.marking import grade_agent
from nocross.export.onnx_writing import checked_onnx
from nocross.game.sampling import derived_seeds
from nocross.networks.model_file import WEIGHTS, Entries, Model, tensor_bytes, tensors_from
from nocross.networks.network import Network, quickest_evaluator
from nocross.networks.soap import Soap
from nocross.search.self_play.experience import Experience
from nocross.search.self_play.games import Played
from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import Workers
from nocross.train.alphazero.replay import Batch, ReplayWindow
from nocross.train.alphazero.self_play import generation_jobs, run_job
from nocross.train.devices import require_memory
from nocross.train.learner import ADAM_EPS, DivergedError, Metrics, Supervisor, between
from nocross.train.settings import AlphaZeroConfig

GRADED_POSITIONS = 300
_WEIGHT_DECAY = 0.01

_STATE = "learner.json"
_OPTIMIZER = "optimizer.pth"
_NEXT_PLAYER = "next_player.onnx"
_WINDOW = "window/{}.npz"


class AlphaZeroLearner:
    value_kind = "result"
    shares_out_its_work = False

    def __init__(self, config: AlphaZeroConfig, network: Network, workers: Workers) -> None:
        require_memory(config, network, config.batch_size, "a batch of batch_size")
        self.config, self.network, self._workers = config, network, workers
        self.optimizer = new_optimizer(network, config.learning_rate, config.optimizer)
        self.window = ReplayWindow(config.rules, config.window)
        self.steps, self.generation, self.worker_seconds = 0, 0, 0.0
        self._next_player: bytes | None = None  # with overlap, it is chosen a generation ahead
        self._under_way: Iterator[Played] | None = None
        self._graded: list[CriticalPosition] | None = None

    def learn(self, supervisor: Supervisor) -> None:
        goes_on = True
        while goes_on:
            metrics = self.update(supervisor.schedule_progress)
            goes_on = supervisor.after_update(metrics)

    def update(self, progress: float) -> Metrics:
        """Play a generation of games, and learn from the window."""
        config = self.config
        played = list(self._under_way or self._begin_generation())
        self.generation += 1
        games = self._take_in(played)
        self._under_way = None
        self._next_player = None
        if config.overlap and self.steps < (config.steps or math.inf):
            self._next_player = self._player()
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

    def _player(self) -> bytes:
        return checked_onnx(Model(self.network, self.config.rules, self.value_kind, {}))[0]

    def _begin_generation(self) -> Iterator[Played]:
        seed = derived_seeds(2, self.config.seed, self.generation + 1)[0]
        jobs = generation_jobs(self.config, self._next_player or self._player(), seed)
        return self._workers.map(run_job, jobs)

    def _take_in(self, played: list[Played]) -> dict[str, float]:
        """Add the games to the window, and describe them."""
        self.window.generations.append(Experience.joined([part.experience for part in played]))
        self.steps += len(self.window.generations[-1])
        described = _described(played)
        if not self._workers.in_this_process:
            self.worker_seconds += described["self_play_seconds"]
        return described

    def _learn_from_window(self, rate: float) -> list[float]:
        config = self.config
        seed = derived_seeds(2, config.seed, self.generation)[1]
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        count = math.ceil(config.replays * len(self.window.generations[-1]) / config.batch_size)
        batches = self.window.batches(count, config.batch_size, np.random.default_rng(seed))
        self.network.train()
        means: list[float] = torch.stack([self._learn(batch) for batch in batches]).mean(0).tolist()
        self.network.eval()
        if not all(map(math.isfinite, means)):
            raise DivergedError
        return means

    def _learn(self, batch: Batch) -> Tensor:
        """One gradient step on the legal moves. Returns the two losses and the policy's entropy."""
        network = self.network
        inputs = network.read(self.config.rules, batch.positions)
        policies = torch.as_tensor(batch.policies[inputs.legal.numpy()]).to(network.device).float()
        scores, values = network.on_moves(inputs)
        log_policy = inputs.moves.log_softmax(scores)
        policy_loss = -policies.dot(log_policy) / policies.sum().clamp(min=1)
        value_loss = nn.functional.mse_loss(values, torch.as_tensor(batch.values).to(values))
        self.optimizer.zero_grad()
        (policy_loss + self.config.vf_coef * value_loss).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), self.config.max_grad_norm)
        self.optimizer.step()
        with torch.no_grad():
            entropy = -log_policy.exp().dot(log_policy) / len(values)
            return torch.stack([policy_loss, value_loss, entropy])

    def _solver_accuracy(self) -> float | None:
        """Of the network alone, on the same positions all through the run."""
        if self._graded is None:
            try:
                self._graded = generate_positions(
                    self.config.rules, GRADED_POSITIONS, self.config.seed
                )
            except NocrossError:  # under these rules no choice matters
                self._graded = []
        agent = PolicyAgent(quickest_evaluator(self.network, self.config.rules))
        return grade_agent(agent, self._graded).overall.share if self._graded else None

    def note_promotion(self, best: Network) -> None:
        """The newest weights always play."""

    def model_entries(self) -> Entries:
        return {WEIGHTS: tensor_bytes(self.network.state_dict())}

    def state_entries(self) -> Entries:
        window = self.window.generations
        state = {"steps": self.steps, "generation": self.generation, "window": len(window)}
        return {
            _STATE: json.dumps(state).encode(),
            _OPTIMIZER: tensor_bytes(self.optimizer.state_dict()),
            _NEXT_PLAYER: self._next_player or b"",
            **{_WINDOW.format(index): part.packed for index, part in enumerate(window)},
        }

    def restore(self, entries: Entries) -> None:
        state = json.loads(entries[_STATE])
        self.optimizer.load_state_dict(tensors_from(entries[_OPTIMIZER], _OPTIMIZER))
        self.steps, self.generation = state["steps"], state["generation"]
        self._next_player = entries.get(_NEXT_PLAYER) or None
        self.window.generations.clear()
        for index in range(state["window"]):
            data = entries[_WINDOW.format(index)]
            self.window.generations.append(Experience.unpacked(data, self.config.rules))


def _described(results: list[Played]) -> dict[str, float]:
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
    """Weight decay is for matrices and kernels, never for biases or a normalisation's gains."""
    groups: list[dict[str, Any]] = [
        {"params": [p for p in network.parameters() if p.ndim > 1]},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if kind == "soap":
        return Soap(groups, rate, _WEIGHT_DECAY)
    return torch.optim.AdamW(groups, rate, eps=ADAM_EPS, weight_decay=_WEIGHT_DECAY, fused=True)
