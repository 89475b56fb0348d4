"""The games by which a run judges its network: against a fixed opponent, and in a gate.

Their seeds follow from the run's seed and its step, so a resumed run plays the same games.
"""

from functools import partial

from nocross.agents.guided import GuidedAgent
from nocross.agents.make_agent import make_agent
from nocross.agents.players import as_agent
from nocross.agents.policy import PolicyAgent
from nocross.agents.protocol import Agent
from nocross.arena.games import MatchResult
from nocross.arena.gate import GateResult, run_gate, run_gate_against
from nocross.arena.match import match
from nocross.game.sampling import derived_seeds
from nocross.networks.model_file import Model
from nocross.networks.network import quickest_evaluator
from nocross.search.limit import Limit
from nocross.train.settings import PpoConfig, Settings

_ALPHAZERO_GATE_SIMULATIONS = 16  # at least; its network is trained to search, so it is judged so


def play_fixed_opponent(config: Settings, model: Model, step: int) -> MatchResult:
    """Play the match that gives the learning curve its point at this step."""
    _, _, seed = derived_seeds(3, config.seed, step)
    agent = _agent(model, config.strength_simulations, seed)
    opponent = config.strength_opponent
    return match(agent, opponent, config.strength_games, seed=seed, rules=config.rules)


def play_gate(config: Settings, newest: Model, best: Model | None, step: int) -> GateResult:
    """Play the newest model against the best so far, or against `random` if there is none yet.

    In a run that learns only against its baseline, each of the two plays that opponent instead.
    """
    best_seed, openings_seed, baseline_seed, newest_seed = derived_seeds(4, config.seed, step)
    simulations = config.strength_simulations
    if config.algorithm == "alphazero":
        simulations = max(simulations, _ALPHAZERO_GATE_SIMULATIONS)
    candidate = _agent(newest, simulations, newest_seed)
    if best is None:
        holder = make_agent("random", best_seed)
    else:
        holder = _agent(best, simulations, best_seed)

    if isinstance(config, PpoConfig) and config.baseline_share == 1:
        new_baseline = partial(as_agent, config.baseline, baseline_seed)
        return run_gate_against(
            new_baseline, candidate, holder, config.rules, openings_seed, config.gate_games
        )
    return run_gate(candidate, holder, config.rules, openings_seed, config.gate_games)


def _agent(model: Model, simulations: int, seed: int) -> Agent:
    """Return the model as a player, which searches unless `simulations` is 0."""
    evaluator = quickest_evaluator(model.network, model.rules, model.value_kind)
    if simulations:
        return GuidedAgent(evaluator, Limit(simulations), seed)
    return PolicyAgent(evaluator)
