"""The end of a run: the exported policy, its strength, its card and the curves."""

from nocross.agents.make_agent import make_agent
from nocross.arena.benchmark import LEAST_EFFORT, SHORT, benchmark
from nocross.export.card import write_card
from nocross.networks.model_file import write_zip
from nocross.train.display import Display
from nocross.train.run import Run
from nocross.viz.curves import save_curves

_SHORT_REPORT_GAMES = 130


def finish(run: Run, display: Display) -> None:
    folder, model = run.folder, run.best
    write_zip(folder.final_model, run.model_entries())
    run.export()
    if run.state.best_step == 0:
        source = f"the parent, {run.config.init}, which no gate showed to be beaten"
    elif run.state.best_step is None:
        source = "the final model" + ", because none was promoted" * run.is_gated
    else:
        source = f"the best model, of step {run.state.best_step:,}"
    display.say(f"\nWrote {folder.policy} from {source}.")
    effort = max(SHORT * run.config.report_games / _SHORT_REPORT_GAMES, LEAST_EFFORT)
    features = model.network.design.features
    player = make_agent(folder.policy, features=features.function if features else None)
    result = benchmark(player, effort=effort)
    games = sum(len(match.games) for match in result.matches.values())
    display.say(f"With no search it rates {result} on {result.scale}, from {games:,} games.")
    run.events.add(run.learner.steps, {"benchmark/rating": result.rating})
    save_curves([folder.path], folder.curves)
    write_card(folder.policy, model, result)
