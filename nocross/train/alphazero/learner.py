"""AlphaZero as the training loop's learner: an update is one generation."""

import json
import math
from statistics import fmean
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nocross.agents.policy import PolicyAgent
from nocross.agents.shipped import shipped_model
from nocross.arena.critical import CriticalPosition, generate_positions
from nocross.arena.grading import grade_agent
from nocross.encoding.compact import move_rows
from nocross.export.onnx_export import onnx_bytes
from nocross.game.engine import Positions
from nocross.game.sampling import derived_seeds
from nocross.inference.evaluator import MASKED_LOGIT
from nocross.inference.onnx_file import read_model
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks.compact_extractor import CompactExtractor, LegalMoves
from nocross.networks.model_file import WEIGHTS, Entries, Model, tensor_bytes, tensors_from
from nocross.networks.network import Network, TorchEvaluator
from nocross.search.self_play.experience import Experience
from nocross.support.errors import NocrossError
from nocross.support.workers.protocol import Workers
from nocross.train.alphazero.replay import Batch, ReplayWindow
from nocross.train.alphazero.self_play import Job, run_job
from nocross.train.learner import DivergedError, between, network_spec, set_up_torch
from nocross.train.settings import TrainConfig

_STATE = "learner.json"
_OPTIMIZER = "optimizer.pth"
_PROMOTED = "self_play.onnx"
_WINDOW = "window/{}.npz"


class AlphaZeroLearner:
    value_kind = "result"

    def __init__(self, config: TrainConfig, workers: Workers, own: Network | None = None) -> None:
        self.config, self._workers = config, workers
        self._device = set_up_torch(config, config.batch_size, "a batch of batch_size")
        torch.manual_seed(config.seed)
        self.network = (own or Network(network_spec(config))).to(self._device)
        self.optimizer = new_optimizer(self.network, config)
        self.window = ReplayWindow(config.rules, config.window)
        self.steps, self.generation, self.worker_seconds = 0, 0, 0.0
        self._teacher = _teacher_of(config)
        self._promoted: bytes | None = None
        self._graded: list[CriticalPosition] | None = None

    def update(self, progress: float) -> dict[str, float | None]:
        config = self.config
        self.generation += 1
        play_seed, batch_seed = derived_seeds(2, config.seed, self.generation)
        games = self._self_play(play_seed)
        rate = between(config.learning_rate, config.final_learning_rate, progress)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        count = math.ceil(config.replays * len(self.window.generations[-1]) / config.batch_size)
        batches = self.window.batches(count, config.batch_size, np.random.default_rng(batch_seed))
        torch.manual_seed(batch_seed)  # for a user's dropout, so that a resumed run is the same
        self.network.train()
        policy_loss, value_loss, entropy = np.mean([self._learn(b) for b in batches], 0).tolist()
        self.network.eval()
        return {
            "generation": self.generation,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "learning_rate": rate,
            **games,
            "solver_accuracy": self._solver_accuracy(),
        }

    def _self_play(self, seed: int) -> dict[str, float]:
        config = self.config
        if self._teacher and self.steps < config.teacher_steps:
            policy = self._teacher
            config = config.model_copy(update={"simulations": config.teacher_simulations})
        else:
            policy = self._promoted or self._exported(self.network)
        starts = range(0, config.generation_games, config.n_envs)
        jobs = [
            Job(policy, config, min(config.n_envs, config.generation_games - start), job_seed)
            for start, job_seed in zip(starts, derived_seeds(len(starts), seed), strict=True)
        ]
        results = list(self._workers.map(run_job, jobs))
        self.window.generations.append(Experience.joined([part.experience for part in results]))
        self.steps += len(self.window.generations[-1])
        cpu_seconds = sum(part.cpu_seconds for part in results)
        if not self._workers.in_this_process:
            self.worker_seconds += cpu_seconds
        games = [game for part in results for game in part.games]
        second_player_wins = fmean(winner for part in results for winner in part.winners)
        return {
            "game_length": fmean(map(len, games)),
            "first_player_wins": 1 - second_player_wins,
            "second_player_wins": second_player_wins,
            "distinct_games": len(set(games)),
            "games_per_core_hour": 3600 * len(games) / max(cpu_seconds, 1e-3),
        }

    def _learn(self, batch: Batch) -> list[float]:
        """One gradient step. Returns the two losses and the policy's entropy."""
        logits, values = self._outputs(batch.positions)
        policies, targets = self._tensors(batch.policies, batch.values)
        log_policy = logits.log_softmax(1)
        policy_loss = -(policies * log_policy).sum() / policies.sum().clamp(min=1)
        value_loss = nn.functional.mse_loss(values[:, 0], targets)
        loss = policy_loss + self.config.vf_coef * value_loss
        if not loss.isfinite():
            raise DivergedError
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.network.parameters(), self.config.max_grad_norm)
        self.optimizer.step()
        entropy = torch.special.entr(log_policy.detach().exp()).sum(1).mean()
        return [policy_loss.item(), value_loss.item(), entropy.item()]

    def _outputs(self, positions: Positions) -> tuple[Tensor, Tensor]:
        """Masked logits by point, and values."""
        network, rules = self.network, self.config.rules
        extractor = dict(network.named_children()).get("features_extractor")
        if isinstance(extractor, CompactExtractor):  # it needs nothing but the legal moves
            rows, masks = self._tensors(*move_rows(rules, positions))
            features = extractor.from_moves(rows, LegalMoves(masks))
            logits = network.action_net(features).masked_fill(~masks, MASKED_LOGIT)
            return logits, network.value_net(features)
        logits, values = network(*self._tensors(*network.spec.encoding.observe(rules, positions)))
        return logits, values

    def _tensors(self, *arrays: NDArray[Any]) -> list[Tensor]:
        return [torch.as_tensor(array, device=self._device) for array in arrays]

    def _solver_accuracy(self) -> float | None:
        """Of the network alone, on the same positions all through the run."""
        if self._graded is None:
            try:
                self._graded = generate_positions(
                    self.config.rules, self.config.graded_positions, self.config.seed
                )
            except NocrossError:  # under these rules no choice matters
                self._graded = []
        agent = PolicyAgent(TorchEvaluator(self.network))
        return grade_agent(agent, self._graded).overall.share if self._graded else None

    def _exported(self, network: Network) -> bytes:
        return onnx_bytes(Model(network, self.value_kind, {}))

    def note_promotion(self, best: Network) -> None:
        if self.config.gate:
            self._promoted = self._exported(best)

    def model_entries(self) -> Entries:
        return {WEIGHTS: tensor_bytes(self.network.state_dict())}

    def state_entries(self) -> Entries:
        window = self.window.generations
        state = {"steps": self.steps, "generation": self.generation, "window": len(window)}
        return {
            _STATE: json.dumps(state).encode(),
            _OPTIMIZER: tensor_bytes(self.optimizer.state_dict()),
            _PROMOTED: self._promoted or b"",
            **{_WINDOW.format(index): part.packed for index, part in enumerate(window)},
        }

    def restore(self, entries: Entries) -> None:
        state = json.loads(entries[_STATE])
        self.network.load_state_dict(tensors_from(entries[WEIGHTS], WEIGHTS))
        self.optimizer.load_state_dict(tensors_from(entries[_OPTIMIZER], _OPTIMIZER))
        self.steps, self.generation = state["steps"], state["generation"]
        self._promoted = entries[_PROMOTED] or None
        self.window.generations.clear()
        for index in range(state["window"]):
            data = entries[_WINDOW.format(index)]
            self.window.generations.append(Experience.unpacked(data, self.config.rules))


def _teacher_of(config: TrainConfig) -> bytes | None:
    if not config.teacher_steps or (path := shipped_model(config.teacher)) is None:
        return None
    model = read_model(path)
    OnnxPolicy(model, f"the teacher {config.teacher}").require_board(config.rules)
    return model


def new_optimizer(network: nn.Module, config: TrainConfig) -> torch.optim.AdamW:
    """Weight decay is for matrices and kernels, never for biases or a normalisation's gains."""
    groups: list[dict[str, Any]] = [
        {"params": [p for p in network.parameters() if p.ndim > 1]},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(
        groups, config.learning_rate, eps=config.adam_eps, weight_decay=config.weight_decay
    )
