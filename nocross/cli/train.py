"""`nocross train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nocross.cli import options
from nocross.support.errors import require_extra


def train(
    preset: Annotated[
        str | None,
        typer.Option(help="quick (the default), flat, large or alphazero."),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any setting. It can be given many times."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The run folder, normally a new one in saved_models/."),
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many steps in all.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Stop after this long in all.")] = None,
    seed: options.OptionalSeed = None,
    seeds: Annotated[
        int | None, typer.Option(help="Train a group of so many runs, with seeds from --seed up.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="What the network sees: planes, compact, flat or relative.")
    ] = None,
    network: Annotated[
        str | None,
        typer.Option(metavar="MODULE:ATTR", help="Your own torch module, or its class."),
    ] = None,
    reward: Annotated[str | None, typer.Option(help="shaped or sparse.")] = None,
    reward_fn: Annotated[
        str | None,
        typer.Option(metavar="MODULE:ATTR", help="Your function of a game, added to the reward."),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="MODULE:ATTR", help="Your function of a game that gives more planes."),
    ] = None,
    checkpoint_every: Annotated[
        int | None, typer.Option(metavar="STEPS", help="Steps between checkpoints.")
    ] = None,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="FROM", help="Fine-tune a run, group, zip, ONNX file or shipped model."
        ),
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Continue this run or group, to its end or to a new one."),
    ] = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    *,
    rules: options.GivenRules,
) -> None:
    """Train a policy by self-play, and export it as policy.onnx."""
    require_extra("train")
    from nocross.train import GroupResult
    from nocross.train import train as train_policy
    from nocross.train.settings import OPPONENTS
    from nocross.train.sources import parse_settings

    own_options = {
        "preset": preset,
        "steps": steps,
        "minutes": minutes,
        "seed": seed,
        "device": device,
        "reward": reward,
        "checkpoint_every": checkpoint_every,
        "init": init,
        "encoding": encoding,
    }
    settings = options.without_none(own_options)
    settings |= rules
    settings |= parse_settings(assignments or [], settings)
    for name in settings.keys() & OPPONENTS:
        settings[name] = options.typed_player(str(settings[name]))

    # These are arguments of the call, and only their own options can set them.
    arguments = {
        "network": network,
        "reward_fn": reward_fn,
        "features": features,
        "out": out,
        "resume": resume,
        "seeds": seeds,
    }
    keywords: dict[str, Any] = settings | arguments
    result: object = train_policy(config, verbose=True, workers=workers, ray=ray, **keywords)
    if isinstance(result, GroupResult) and result.failures:
        raise typer.Exit(1)
