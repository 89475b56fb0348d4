"""The end of a run: the exported policy, its strength, its card and the curves."""

from nocross.agents.spec import make_agent
from nocross.arena.head_to_head import match
from nocross.export.card import win_rates, write_card
from nocross.export.onnx_export import write_onnx
from nocross.networks.model_file import Model, load_model, model_in, write_zip
from nocross.support.files import read_log
from nocross.train.display import Display
from nocross.train.results import TrainResult
from nocross.train.run import Run
from nocross.train.run_folder import RunFolder
from nocross.train.settings import TrainConfig
from nocross.viz.curves import save_curves

BASELINES = ("random", "lookahead:2", "lookahead:4")


def export_policy(run: Run) -> Model:
    """The best model, or the present one if none was promoted."""
    folder = run.folder
    if folder.best_model.exists():
        model = load_model(folder.best_model, run.own_module)
    else:
        model = model_in(run.model_entries(), "the final model", run.own_module)
    write_onnx(model, folder.policy)
    return model


def finish(run: Run, display: Display) -> None:
    folder, config = run.folder, run.config
    write_zip(folder.final_model, run.model_entries())
    model = export_policy(run)
    source = (
        f"the best model, of step {model.origin['steps']:,}"
        if folder.best_model.exists()
        else "the final model" + (", because none was promoted" if config.is_gated else "")
    )
    display.say(f"\nWrote {folder.policy} from {source}. With no search it wins:")
    policy, strength = make_agent(folder.policy), {}
    for name in BASELINES:
        strength[name] = match(policy, name, config.report_games, seed=config.seed)
        display.say(f"  against {name:<12} {strength[name]}")
    save_curves([folder.path], folder.curves)
    write_card(folder.policy, model, strength, config.seed)
    display.next_steps(folder.path, folder.policy, config)


def result_in(folder: RunFolder, config: TrainConfig) -> TrainResult:
    steps = max((entry["step"] for entry in read_log(folder.metrics)), default=0)
    strength = win_rates(folder.policy) if folder.is_finished else {}
    return TrainResult(folder.path, folder.policy, config, steps, folder.is_finished, strength)
