"""One training run: updates, gates, logs and checkpoints."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from torch import nn

from nocross.agents.guided import GuidedAgent
from nocross.agents.make_agent import make_agent
from nocross.agents.players import as_agent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.arena.games import MatchResult
from nocross.arena.gate import GateResult, run_gate, run_gate_against
from nocross.arena.match import match
from nocross.export.onnx_writing import write_onnx
from nocross.game.sampling import derived_seeds
from nocross.networks.model_file import (
    DESCRIPTION,
    Entries,
    Model,
    is_finite,
    model_in,
    read_zip,
    write_zip,
)
from nocross.networks.network import Network, quickest_evaluator
from nocross.networks.own_network import OwnNetwork
from nocross.search.limit import Limit
from nocross.support.errors import NocrossError
from nocross.support.run_layout import read_log
from nocross.train.clock import cpu_clock
from nocross.train.event_log import EventLog
from nocross.train.learner import DivergedError, Learner, Metrics
from nocross.train.results import Progress
from nocross.train.run_folder import RunFolder, append_to_log
from nocross.train.schedule import Restart, progress_of
from nocross.train.settings import PpoConfig, Settings

_GATES = 4  # in a run that sets no interval
_ALPHAZERO_GATE_SIMULATIONS = 16  # its network is trained to search, so it is judged so
_RUN_STATE = "run.json"
_BEST = "best/"

Draws = Callable[[int], AbstractContextManager[None]]  # seeds the user's code at a step


@dataclass
class RunState:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    best_step: int | None = None  # 0 for a parent model
    parents: list[dict[str, Any]] = field(default_factory=list)


class Run:
    def __init__(
        self,
        folder: RunFolder,
        config: Settings,
        learner: Learner,
        opponent_names: Mapping[str, str],
        draws: Draws,
        restart: Restart,
    ) -> None:
        """`opponent_names` are for the logs, by the settings that hold the players."""
        self.folder, self.config, self.learner = folder, config, learner
        self._opponent_names = opponent_names
        self._draws = draws
        self._restart = restart
        self.state = RunState()
        self._best: Model | None = None
        self._best_entries: Entries = {}
        self._timing_an_update = ExitStack()  # it ends inside a call from the learner

    @property
    def progress(self) -> float:
        """The share used of the budget."""
        return progress_of(self.config, self.learner.steps, self.state.seconds)

    @property
    def schedule_progress(self) -> float:
        return self._restart.schedule_progress(self.progress)

    @property
    def is_gated(self) -> bool:
        """A search keeps AlphaZero improving, so there only a parent needs guarding."""
        return self.config.algorithm == "ppo" or bool(self.state.parents)

    @property
    def best(self) -> Model:
        """The present model, if none was promoted."""
        return self._best or self._model()

    def inherit(self, parent: Model, name: str) -> None:
        """The learner has a parent's weights. That is the best so far, and has to be beaten."""
        origin = dict(parent.origin)
        ancestors = origin.pop("parents", [])
        self.state.parents = [{"name": name, **origin}, *ancestors]
        self._promote(self._model(parent.value_kind))

    @contextmanager
    def logging(self) -> Iterator[None]:
        """Open the logs for `learn`. A new run's begin with its strength before training."""
        steps = self.learner.steps
        self._write_best()
        with closing(EventLog(self.folder.tensorboard, steps + 1, self.config)) as self.events:
            if steps == 0 and not read_log(self.folder.strength):
                with self._draws(steps):
                    self._measure_strength()
            self._looked_at = self.progress
            yield

    def learn(self, goes_on: Callable[[Progress], bool]) -> None:
        """Learn until the budget is spent, or until `goes_on`, asked after each update, says no."""
        self._goes_on = goes_on
        with self._timing_an_update:
            self._begin_update()
            self.learner.learn(self)

    def _begin_update(self) -> None:
        self._update_began_at_step = self.learner.steps
        self._timing_an_update.enter_context(self._on_the_clock())

    def after_update(self, metrics: Metrics) -> bool:
        """The learner's call: play the games and save the checkpoint that are due."""
        before = self._update_began_at_step
        started = self.state.seconds
        self._timing_an_update.close()
        seconds = max(self.state.seconds - started, 1e-9)  # Windows' clock ticks every 16 ms
        metrics["steps_per_second"] = (self.learner.steps - before) / seconds
        progress = self._do_what_is_due(before, metrics)
        if not self._goes_on(progress) or self.progress == 1:
            return False
        self._begin_update()
        return True

    def _do_what_is_due(self, before: int, metrics: Metrics) -> Progress:
        """`before` is the step at which the update began."""
        config, steps, state = self.config, self.learner.steps, self.state
        if not is_finite(self.learner.network):
            raise DivergedError
        gate, baselines = None, {}
        gate_is_due = self._gate_is_due(before)
        if gate_is_due or self._passed_multiple(config.strength_every, before):
            with self._on_the_clock():
                baselines = self._measure_strength()
        if self.is_gated and (gate_is_due or self.progress == 1):  # those games take time too
            with self._on_the_clock():
                gate = self._gate(baselines)
        # After the games, so that the log's last line has the run's whole cost.
        cost = {"step": steps, "seconds": state.seconds, "cpu_seconds": state.cpu_seconds}
        append_to_log(self.folder.metrics, cost | metrics)
        self.events.add(steps, {f"train/{name}": value for name, value in metrics.items()})
        if self._passed_multiple(config.checkpoint_every, before):
            self.save_checkpoint()
        strength = {name: games["win_rate"] for name, games in baselines.items()}
        return Progress(steps, self.progress, metrics, gate, strength, config.seed)

    def keep_progress(self) -> None:
        if not self.folder.checkpoint(self.learner.steps).exists():
            self.save_checkpoint()

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        """The work in the block counts as the run's, and what it draws follows from the step."""
        with self._draws(self.learner.steps):
            own_cpu_seconds = cpu_clock()
            started = time.monotonic()
            cpu_started = own_cpu_seconds() + self.learner.worker_seconds
            yield
            self.state.seconds += time.monotonic() - started
            self.state.cpu_seconds += own_cpu_seconds() + self.learner.worker_seconds - cpu_started

    def _passed_multiple(self, interval: int | None, before: int) -> bool:
        return interval is not None and self.learner.steps // interval > before // interval

    def _gate_is_due(self, before: int) -> bool:
        earlier, self._looked_at = self._looked_at, self.progress
        if self.config.gate_every is None:
            return int(_GATES * self.progress) > int(_GATES * earlier)
        return self.progress == 1 or self._passed_multiple(self.config.gate_every, before)

    def _measure_strength(self) -> dict[str, dict[str, Any]]:
        config, step = self.config, self.learner.steps
        opponent, seed = config.strength_opponent, derived_seeds(3, config.seed, step)[2]
        agent = self._agent(self.learner.network, self.learner.value_kind, seed)
        played = match(agent, opponent, config.strength_games, seed=seed, rules=config.rules)
        name = self._opponent_names["strength_opponent"]
        baselines = {name: MatchResult.summary(played)}
        if config.keep_snapshots:
            write_zip(self.folder.snapshot(step), self.model_entries())
        entry = {"step": step, "cpu_seconds": self.state.cpu_seconds, "baselines": baselines}
        append_to_log(self.folder.strength, entry)
        self.events.add(step, {f"gate/{name}": played.win_rate})
        return baselines

    def _agent(self, network: Network, value_kind: str, seed: int, least: int = 0) -> Agent:
        evaluator = quickest_evaluator(network, self.config.rules, value_kind)
        if simulations := max(self.config.strength_simulations, least):
            return GuidedAgent(evaluator, Limit(simulations), seed)
        return PolicyAgent(evaluator)

    def _gate(self, baselines: dict[str, dict[str, Any]]) -> dict[str, Any]:
        step, model = self.learner.steps, self._model()
        gate = self._play_gate(model)
        # A parent is presumed better until that is disproved. Later weights of a run that began
        # with nothing are presumed better too, or a few unlucky games would export older ones.
        is_better = gate.promoted if self.state.parents else gate.holds_its_own
        entry: dict[str, Any] = {"step": step, "promoted": is_better, "p_value": gate.p_value}
        entry |= {"best_step": self.state.best_step, **gate.match.summary(), "baselines": baselines}
        if gate.best_match is None:
            self.events.add(step, {"gate/best": gate.match.win_rate})
        else:
            entry["opponent"] = self._opponent_names["baseline"]
            entry["best_win_rate"] = gate.best_match.win_rate
            self.events.add(step, {"gate/baseline": gate.match.win_rate})
        if is_better:
            self._promote(model)
            self._write_best()
        append_to_log(self.folder.gates, entry)
        return entry

    def _play_gate(self, model: Model) -> GateResult:
        """A run that learns only against its baseline is judged by that opponent."""
        config, best = self.config, self._best
        best_seed, openings, opponent_seed, own_seed = derived_seeds(
            4, config.seed, self.learner.steps
        )
        least = _ALPHAZERO_GATE_SIMULATIONS if config.algorithm == "alphazero" else 0
        candidate = self._agent(model.network, model.value_kind, own_seed, least)
        if best is None:
            holder = make_agent("random", best_seed)
        else:
            holder = self._agent(best.network, best.value_kind, best_seed, least)
        if isinstance(config, PpoConfig) and config.baseline_share == 1:
            opponent = partial(as_agent, config.baseline, opponent_seed)
            return run_gate_against(
                opponent, candidate, holder, config.rules, openings, config.gate_games
            )
        return run_gate(candidate, holder, config.rules, openings, config.gate_games)

    def _promote(self, model: Model) -> None:
        self._best, self._best_entries = deepcopy(model), self.model_entries(model)
        self.state.best_step = self.learner.steps
        self.learner.note_promotion(self._best.network)

    def _write_best(self) -> None:
        if self._best_entries:
            write_zip(self.folder.best_model, self._best_entries)
        else:
            self.folder.best_model.unlink(missing_ok=True)

    def _model(self, value_kind: str | None = None) -> Model:
        origin = {
            "config": self.config.model_dump(),
            "steps": self.learner.steps,
            "cpu_seconds": round(self.state.cpu_seconds, 1),
            "parents": self.state.parents,
        }
        learner = self.learner
        return Model(learner.network, self.config.rules, value_kind or learner.value_kind, origin)

    def model_entries(self, model: Model | None = None) -> Entries:
        description = (model or self._model()).description()
        return {**self.learner.model_entries(), DESCRIPTION: description.encode()}

    def export(self) -> None:
        """Write the best model as `policy.onnx`.

        `compare` rates a fine-tune as it ended, and the zip of a user's network cannot play. So
        such a run writes its last weights too, unless they are too wild to pass the export's check.
        """
        write_onnx(self.best, self.folder.policy)
        self.folder.note_own_policy()
        is_own = isinstance(self.learner.network, OwnNetwork)
        if is_own and self.state.parents and self.progress == 1:
            self.folder.final_policy.unlink(missing_ok=True)
            with suppress(NocrossError):
                write_onnx(self._model(), self.folder.final_policy)

    def save_checkpoint(self) -> None:
        entries = self.model_entries() | self.learner.state_entries()
        entries[_RUN_STATE] = json.dumps(asdict(self.state)).encode()
        entries |= {_BEST + name: data for name, data in self._best_entries.items()}
        write_zip(self.folder.checkpoint(self.learner.steps), entries)
        self.folder.prune_checkpoints()

    def restore(self, entries: Entries, name: str) -> None:
        """Go back to a checkpoint, and put the folder as it was then."""
        network = self.learner.network
        own = network.module if isinstance(network, OwnNetwork) else None
        best = {key.removeprefix(_BEST): entries[key] for key in entries if key.startswith(_BEST)}
        self._best_entries = best
        self._best = model_in(best, name, own) if best else None
        if self._best is not None:
            self._best.network.design = network.design  # which has the user's features function
        try:
            self.state = RunState(**json.loads(entries[_RUN_STATE]))
            self.learner.restore(entries)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise NocrossError(f"{name} is not a checkpoint of this run ({error})") from None
        self.folder.rewind(self.learner.steps)


class Checkpoint(NamedTuple):
    path: Path
    entries: Entries
    model: Model
    damaged: dict[Path, NocrossError]  # the newer ones, each with what is wrong


def newest_checkpoint(folder: RunFolder, own: nn.Module | None) -> Checkpoint:
    """The newest whole one."""
    damaged: dict[Path, NocrossError] = {}
    for path in folder.checkpoints():
        try:
            entries = read_zip(path)
            return Checkpoint(path, entries, model_in(entries, path, own), damaged)
        except NocrossError as error:
            damaged[path] = error
    cause = f" ({next(iter(damaged.values()))})" if damaged else ""
    raise NocrossError(f"{folder.path} has no usable checkpoint{cause}; nothing was changed")
