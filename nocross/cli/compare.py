"""`nocross compare`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.long_work import run_and_report
from nocross.cli.outputs import noting_replacement
from nocross.cli.reporting import Csv, Plot, Workers, print_report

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
    workers: Workers = None,
    plot: Plot = None,
    csv: Csv = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate groups of runs or players, and say whether they really differ."""
    from nocross.experiments.compare import compare as compare_sides
    from nocross.support.files import require_writable, write_csv
    from nocross.support.imports import import_named

    def show(result: "Comparison") -> None:
        if csv:
            with noting_replacement(csv):
                write_csv(csv, result.table())
        if plot:
            with noting_replacement(plot):
                save_comparison(result, plot)
        if as_json:
            print(json.dumps(result.summary()))
        else:
            print_report(result.report())

    if csv:
        require_writable(csv)
    if plot:
        from nocross.experiments.picture import save_comparison
        from nocross.viz.pictures import require_picture_path

        require_picture_path(plot)
    sides = [options.typed_player(group) for group in groups]
    functions = [import_named(name) for name in features or []]
    run_and_report(
        lambda bar: compare_sides(
            *sides, effort=effort, workers=workers, features=functions, on_progress=bar
        ),
        show,
    )
