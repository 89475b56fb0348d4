"""The end of a run: the exported policy, its strength, its card and the curves."""

from nocross.agents.spec import make_agent
from nocross.arena.match import play_seeded_match
from nocross.export.card import write_card
from nocross.export.onnx_export import export_onnx
from nocross.networks.model_file import load_model, write_zip
from nocross.train.display import Display, command_line
from nocross.train.run import Run
from nocross.train.run_folder import RunFolder
from nocross.train.settings import TrainConfig
from nocross.viz.curves import save_curves

BASELINES = ("random", "lookahead:2", "lookahead:4")


def finish(run: Run, display: Display) -> None:
    folder, config = run.folder, run.config
    write_zip(folder.final_model, run.model_entries())
    promoted = folder.best_model.exists()
    model = load_model(folder.best_model if promoted else folder.final_model)
    export_onnx(model, folder.policy)
    source = (
        f"the best model, of step {model.origin['steps']:,}"
        if promoted
        else "the final model" + (", because none was promoted" if config.is_gated else "")
    )
    display.say(f"\nWrote {folder.policy} from {source}. With no search it wins:")
    policy, strength = make_agent(folder.policy), {}
    for name in BASELINES:
        strength[name] = play_seeded_match(
            policy, name, config.report_games, config.rules, config.seed
        )
        display.say(f"  against {name:<12} {strength[name]}")
    save_curves([folder.path], folder.curves)
    write_card(folder.policy, model, strength, config.seed)
    display.say("\nTry next:")
    player = f"{folder.policy}:200" if config.algorithm == "alphazero" else folder.policy
    for args in (
        ("play", "--vs", player),
        ("view", "--first", folder.policy, "--second", "lookahead:4", "--model", folder.policy),
        ("match", player, "uct:1000"),
    ):
        display.say(f"  {command_line(*args)}")
    display.say(f"  {further_training(folder, config)} --minutes 30")


def further_training(folder: RunFolder, config: TrainConfig) -> str:
    preset = ("--preset", "alphazero") if config.algorithm == "alphazero" else ()
    return command_line("train", *preset, "--init", folder.path)
