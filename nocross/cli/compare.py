"""`nocross compare`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nocross
from nocross.cli import options
from nocross.cli.long_work import run_and_report
from nocross.cli.reporting import noting_replacement, print_report
from nocross.support.files import require_writable, write_csv
from nocross.support.imports import import_named

if TYPE_CHECKING:
    from nocross.experiments.results import Comparison


def compare(
    groups: Annotated[
        list[str],
        typer.Argument(help="Groups, runs, folders of ONNX files or players; the baseline first."),
    ],
    effort: Annotated[float, typer.Option(help="Multiplies each run's benchmark games.")] = 1.0,
    features: Annotated[
        list[str] | None,
        typer.Option(metavar="MODULE:ATTR", help="Each features function that a model needs."),
    ] = None,
    workers: options.Workers = None,
    plot: options.Plot = None,
    csv: options.Csv = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate groups of runs or players, and say whether they really differ."""
    options.refuse_unmatched_patterns(groups)
    if csv:
        require_writable(csv)
    if plot:
        from nocross.viz.pictures import require_picture_path

        require_picture_path(plot)

    def show(result: "Comparison") -> None:
        if csv:
            with noting_replacement(csv):
                write_csv(csv, result.table())
        if plot:
            _draw(result, plot)
        if as_json:
            print(json.dumps(result.summary()))
        else:
            print_report(result.report())

    players = [options.typed_player(group) for group in groups]
    functions = [import_named(name) for name in features or []]
    call = partial(nocross.compare, *players, effort=effort, workers=workers, features=functions)
    run_and_report(call, show)


def _draw(result: "Comparison", path: Path) -> None:
    from nocross.experiments.picture import save_comparison

    with noting_replacement(path):
        save_comparison(result, path)
