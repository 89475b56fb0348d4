"""One training run: updates, gates, logs and checkpoints."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import nn

from nocross.agents.guided import GuidedAgent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.agents.spec import make_agent
from nocross.arena.gate import run_gate
from nocross.arena.head_to_head import match
from nocross.arena.match import MatchResult
from nocross.export.onnx_export import onnx_bytes
from nocross.game.sampling import derived_seeds
from nocross.inference.onnx_policy import OnnxPolicy
from nocross.networks.model_file import (
    DESCRIPTION,
    Entries,
    Model,
    is_finite,
    model_in,
    read_zip,
    write_zip,
)
from nocross.networks.network import Network, TorchEvaluator
from nocross.networks.own_network import OwnNetwork
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError
from nocross.support.files import read_log
from nocross.train.event_log import EventLog
from nocross.train.learner import DivergedError, Learner
from nocross.train.results import Progress
from nocross.train.run_folder import RunFolder, append_to_log
from nocross.train.settings import TrainConfig

_RUN_STATE = "run.json"
_BEST = "best/"


@dataclass
class RunState:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    best_step: int | None = None  # 0 for a parent model
    parents: list[dict[str, Any]] = field(default_factory=list)


class Run:
    def __init__(self, folder: RunFolder, config: TrainConfig, learner: Learner) -> None:
        self.folder, self.config, self.learner = folder, config, learner
        self.state = RunState()
        self._best: Network | None = None
        self._best_entries: Entries = {}

    @property
    def progress(self) -> float:
        """The larger share used of the two budgets."""
        steps, minutes = self.config.steps, self.config.minutes
        by_steps = self.learner.steps / steps if steps else 0.0
        return min(1.0, max(by_steps, self.state.seconds / (60 * minutes) if minutes else 0.0))

    @property
    def own_module(self) -> nn.Module | None:
        network = self.learner.network
        return network.module if isinstance(network, OwnNetwork) else None

    def inherit(self, parent: Model, name: str) -> None:
        """Start from a parent's weights. It is the best so far, and has to be beaten."""
        self.learner.network.load_state_dict(parent.network.state_dict())
        origin = dict(parent.origin)
        ancestors = origin.pop("parents", [])
        self.state.parents = [{"name": name, **origin}, *ancestors]
        self._promote()

    @contextmanager
    def logging(self) -> Iterator[None]:
        """Open the logs for `advance`. A new run's begin with its strength before training."""
        steps = self.learner.steps
        with closing(EventLog(self.folder.tensorboard, steps + 1)) as self._events:
            if steps == 0 and not read_log(self.folder.strength):
                self._measure_strength()
            yield

    def advance(self) -> Progress:
        """One update, with the games and the checkpoint that are then due."""
        config, learner = self.config, self.learner
        before, started = learner.steps, self.state.seconds
        with self._on_the_clock():
            metrics = learner.update(self.progress)
        if not is_finite(learner.network):
            raise DivergedError
        metrics["steps_per_second"] = (learner.steps - before) / (self.state.seconds - started)
        entry = {"step": learner.steps, "seconds": self.state.seconds, **metrics}
        append_to_log(self.folder.metrics, entry)
        self._events.add(learner.steps, {f"train/{name}": x for name, x in metrics.items()})
        gate, baselines = None, {}
        gate_is_due = self.progress == 1 or self._passed_multiple(config.gate_every, before)
        if gate_is_due or self._passed_multiple(config.strength_every or config.gate_every, before):
            with self._on_the_clock():
                baselines = self._measure_strength()
        if config.is_gated and (gate_is_due or self.progress == 1):  # those games take time too
            with self._on_the_clock():
                gate = self._gate(baselines)
        if self._passed_multiple(config.checkpoint_every, before):
            self.save_checkpoint()
        strength = {name: games["win_rate"] for name, games in baselines.items()}
        return Progress(learner.steps, self.progress, metrics, gate, strength)

    def keep_progress(self) -> None:
        if not self.folder.checkpoint(self.learner.steps).exists():
            self.save_checkpoint()

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        started, cpu_started = time.monotonic(), self._cpu_seconds()
        yield
        self.state.seconds += time.monotonic() - started
        self.state.cpu_seconds += self._cpu_seconds() - cpu_started

    def _cpu_seconds(self) -> float:
        return time.process_time() + self.learner.worker_seconds

    def _passed_multiple(self, interval: int, before: int) -> bool:
        return self.learner.steps // interval > before // interval

    def _measure_strength(self) -> dict[str, dict[str, Any]]:
        config, step = self.config, self.learner.steps
        opponent, seed = config.strength_opponent, derived_seeds(3, config.seed, step)[2]
        games = config.strength_games or config.gate_games // 2
        played = match(self._measured_agent(seed), opponent, games, seed=seed, rules=config.rules)
        baselines = {opponent: MatchResult.summary(played)}
        entry = {"step": step, "cpu_seconds": self.state.cpu_seconds, "baselines": baselines}
        append_to_log(self.folder.strength, entry)
        self._events.add(step, {f"gate/{opponent}": played.win_rate})
        return baselines

    def _measured_agent(self, seed: int) -> Agent:
        network, simulations = self.learner.network, self.config.strength_simulations
        if not simulations:
            return PolicyAgent(TorchEvaluator(network))
        exported = onnx_bytes(Model(network, self.learner.value_kind, {}))
        return GuidedAgent(OnnxPolicy(exported, "the network"), Limit(simulations), seed)

    def _gate(self, baselines: dict[str, dict[str, Any]]) -> dict[str, Any]:
        config, step = self.config, self.learner.steps
        seeds = derived_seeds(3, config.seed, step)
        candidate = PolicyAgent(TorchEvaluator(self.learner.network))
        best = (
            PolicyAgent(TorchEvaluator(self._best))
            if self._best is not None
            else make_agent("random", seeds[0])
        )
        gate = run_gate(candidate, best, config.rules, seeds[1], config.gate_games)
        entry = {
            "step": step,
            "promoted": gate.promoted,
            "p_value": gate.p_value,
            "best_step": self.state.best_step,
            **gate.match.summary(),
            "baselines": baselines,
        }
        if gate.promoted:
            self._promote()
            write_zip(self.folder.best_model, self._best_entries)
        append_to_log(self.folder.gates, entry)
        self._events.add(step, {"gate/best": gate.match.win_rate})
        return entry

    def _promote(self) -> None:
        self._best, self._best_entries = deepcopy(self.learner.network), self.model_entries()
        self.state.best_step = self.learner.steps
        self.learner.note_promotion(self._best)

    def model_entries(self) -> Entries:
        origin = {
            "config": self.config.model_dump(),
            "steps": self.learner.steps,
            "cpu_seconds": round(self.state.cpu_seconds, 1),
            "parents": self.state.parents,
        }
        model = Model(self.learner.network, self.learner.value_kind, origin)
        return {**self.learner.model_entries(), DESCRIPTION: model.description().encode()}

    def save_checkpoint(self) -> None:
        entries = self.model_entries() | self.learner.state_entries()
        entries[_RUN_STATE] = json.dumps(asdict(self.state)).encode()
        entries |= {_BEST + name: data for name, data in self._best_entries.items()}
        write_zip(self.folder.checkpoint(self.learner.steps), entries)
        self.folder.prune_checkpoints()

    def restore(self, say: Callable[[str], None]) -> None:
        """Go back to the newest whole checkpoint, and put the folder as it was then."""
        damaged: dict[Path, NocrossError] = {}
        for path in self.folder.checkpoints():
            try:
                self._load(read_zip(path), str(path))
                break
            except NocrossError as error:
                damaged[path] = error
        else:
            cause = f" ({next(iter(damaged.values()))})" if damaged else ""
            raise NocrossError(
                f"{self.folder.path} has no usable checkpoint{cause}; nothing was changed"
            )
        for path, trouble in damaged.items():
            say(f"{trouble}; falling back to the checkpoint before it")
            path.replace(path.with_suffix(".damaged"))
        if self.state.best_step:
            write_zip(self.folder.best_model, self._best_entries)
        self.folder.rewind(self.learner.steps)

    def _load(self, entries: Entries, name: str) -> None:
        model_in(entries, name, self.own_module)  # checks the format's version and the weights
        best = {key.removeprefix(_BEST): entries[key] for key in entries if key.startswith(_BEST)}
        device = next(self.learner.network.parameters()).device
        self._best = model_in(best, name, self.own_module).network.to(device) if best else None
        self._best_entries = best
        try:
            self.state = RunState(**json.loads(entries[_RUN_STATE]))
            self.learner.restore(entries)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise NocrossError(f"{name} is not a checkpoint of this run ({error})") from None
