"""`nocross compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nocross.cli import options
from nocross.cli.long_work import run_and_report
from nocross.cli.outputs import noting_replacement
from nocross.cli.reporting import Csv, Plot, Workers, print_table

if TYPE_CHECKING:
    from nocross.experiments.results import Comparison


def compare(
    groups: Annotated[list[Path], typer.Argument(help="Groups or runs, the baseline first.")],
    effort: Annotated[float, typer.Option(help="Multiplies each run's benchmark games.")] = 1.0,
    workers: Workers = None,
    plot: Plot = None,
    csv: Csv = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate groups of runs, and say whether they really differ."""
    from nocross.experiments import comparison
    from nocross.support.files import require_writable, write_csv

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
            _describe(result)

    if csv:
        require_writable(csv)
    if plot:
        from nocross.experiments.picture import save_comparison
        from nocross.viz.pictures import require_picture_path

        require_picture_path(plot)
    run_and_report(
        lambda bar: comparison.compare(*groups, effort=effort, workers=workers, on_progress=bar),
        show,
    )


def _describe(result: "Comparison") -> None:
    groups = result.groups
    seconds = [[run.cpu_seconds or 0 for run in group.runs] for group in groups]
    rows = [[key, *(str(group.settings[key]) for group in groups)] for key in groups[0].settings]
    rows += [
        ["seeds", *(str(len(group.runs)) for group in groups)],
        ["CPU seconds a run", *(f"{sum(each) / len(each):,.0f}" for each in seconds)],
        ["rating", *(f"{group.rating:z.0f}" for group in groups)],
        ["95% over seeds", *(_span(group.interval, "") for group in groups)],
    ]
    print_table([f"On {result.scale}", *(group.name for group in groups)], rows)
    if len(groups) > 1 and not groups[0].settings:
        print("No setting differs, apart from any seeds.")
    for each in result.differences:
        gap = f"{each.difference:+z.0f} (95%: {_span(each.interval, '+')})"
        print(f"\n{each.name} against {each.against}: {gap}\n{each.verdict}")
    for note in result.notes:
        print(note)


def _span(interval: tuple[float, float], sign: str) -> str:
    low, high = interval
    return f"{low:{sign}z.0f} to {high:{sign}z.0f}" if high < float("inf") else "unknown"
