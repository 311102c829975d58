"""The commands that work on a study file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from simstudy.errors import InputError, RunError

if TYPE_CHECKING:
    from simstudy.study.spec.study import Study

_STUDY = "A YAML file, or a name to look for here, in configs/ and among the bundled studies."
One = Annotated[str, Argument(metavar="STUDY", help=_STUDY)]
Several = Annotated[list[str], Argument(metavar="STUDY...", help=_STUDY)]
Cell = Annotated[
    str | None,
    Option(metavar="KEY=VALUE,...", help="Only the cells that match, as in p=50,rho=0.4."),
]
Precision = Annotated[
    str | None,
    Option(metavar="tail=0.0005", help="A standard error to reach, for any measure."),
]
Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
ResultsFolder = Annotated[Path, Option(metavar="DIR", help="The folder of results.")]
FiguresFolder = Annotated[Path, Option(metavar="DIR", help="The folder of figures.")]


def load_all(names: list[str]) -> list["Study"]:
    """Check every study before the first one runs."""
    from simstudy.study.spec.loading import load_study
    from simstudy.study.spec.published import read_published

    by_name: dict[str, Study] = {}
    for study in map(load_study, names):
        other = by_name.setdefault(study.name, study)
        if other.path and study.path and not other.path.samefile(study.path):
            raise InputError(f"{other.path} and {study.path} would share results. Rename one.")
    for study in list(by_name.values())[1:]:
        read_published(study, quiet=True)
    return list(by_name.values())


def run(
    studies: Several,
    cell: Cell = None,
    replications: Annotated[
        str | None, Option(metavar="N", help="Replications a cell, in place of the file's.")
    ] = None,
    precision: Precision = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Annotated[bool, Option("--force", help="Draw again what is stored.")] = False,
    results: ResultsFolder = Path("results"),
) -> None:
    """Draw what is missing, and print and write the tables."""
    from simstudy.report.sheet import as_text
    from simstudy.report.tables import results_sheet
    from simstudy.study.running.workers import RunOptions
    from simstudy.study.summaries.results import Results
    from simstudy.workflow.run import run_and_publish
    from simstudy.workflow.trouble import all_failed

    options = RunOptions(jobs, scheduler, force)
    loaded = [study.overridden(replications, precision) for study in load_all(studies)]
    hopeless = []
    for found, selection in [(Results(study, results), study.select(cell)) for study in loaded]:
        rows = run_and_publish(found, selection, options)
        print(as_text(results_sheet(rows, found.study)), flush=True)
        if all_failed(rows):
            hopeless.append(found.study.name)
    if hopeless:
        raise RunError(
            f"Every replication of {', '.join(hopeless)} failed. The notes above say why."
        )


def plot(
    studies: Several,
    results: ResultsFolder = Path("results"),
    figures: FiguresFolder = Path("figures"),
) -> None:
    """Draw the figures of studies that have been run, as PNG and PDF."""
    from simstudy.report.figures import draw_figures, save_figures
    from simstudy.study.summaries.results import Results

    for study in load_all(studies):
        save_figures(draw_figures(Results(study, results)), figures, study)


def compare(
    study: One,
    replications: Annotated[
        str, Option(metavar="N,N,...", help="The counts to compare.")
    ] = "100,500,5000",
    cell: Cell = None,
    precision: Precision = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    results: ResultsFolder = Path("results"),
    figures: FiguresFolder = Path("figures"),
) -> None:
    """Show how estimates vary between studies of different sizes."""
    from simstudy.report.compare_table import comparison_sheet
    from simstudy.report.sheet import as_text
    from simstudy.study.running.workers import RunOptions
    from simstudy.study.spec.loading import load_study
    from simstudy.study.summaries.results import Results
    from simstudy.workflow.compare import compare_and_publish

    options = RunOptions(jobs, scheduler)
    loaded = load_study(study).overridden(precision=precision)
    found = Results(loaded, results)
    rows = compare_and_publish(found, cell, replications, options, figures)
    print(as_text(comparison_sheet(rows, loaded)), end="")


def status(study: One, results: ResultsFolder = Path("results")) -> None:
    """Show each cell's progress and disk use, and draws no longer used."""
    from simstudy.report.status_table import status_text
    from simstudy.study.spec.loading import load_study
    from simstudy.study.summaries.results import Results

    print(status_text(Results(load_study(study), results)))


def replay(
    study: One,
    replication: Annotated[int, Option(min=0, metavar="I", help="Its number, from 0.")],
    cell: Cell = None,
) -> None:
    """Draw one replication again, with any plug-in's traceback."""
    import faulthandler
    import sys
    import traceback

    from simstudy.core.plugin import PluginFailure
    from simstudy.study.spec.loading import load_study
    from simstudy.workflow.replay import replay, values_of

    faulthandler.enable()  # so that even a crash shows the plug-in's line
    try:
        found = replay(load_study(study), cell, replication)
    except PluginFailure as failure:
        traceback.print_exception(failure.__cause__ or failure)
        sys.exit(1)
    for series, records in found.items():
        shown = (f"{name} {value}" for name, value in values_of(series, records).items())
        print(f"{series.label()}: {', '.join(shown).replace('p_value', 'p-value')}")
        for message in records.messages:
            print(f"  {message.kind}: {message.text}")
