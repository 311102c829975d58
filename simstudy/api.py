"""Studies from Python. Each function is one command, and returns what that command shows."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from simstudy.core.plugin import PluginFailure
from simstudy.errors import InputError
from simstudy.study.running.workers import RunOptions
from simstudy.study.spec.loading import StudyChoice, load_study
from simstudy.study.spec.study import CellChoice
from simstudy.study.summaries.frames import draws_frame, frame_of
from simstudy.study.summaries.results import Results
from simstudy.study.summaries.tables import table_columns
from simstudy.workflow.run import run_and_publish

if TYPE_CHECKING:
    from simstudy.style import Figure

PrecisionChoice = str | dict[str, float] | None


def run_study(
    study: StudyChoice,
    results: str | Path = "results",
    *,
    cell: CellChoice = None,
    replications: int | None = None,
    precision: PrecisionChoice = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Draw the replications that are not yet stored, and write and return the results.

    Parameters
    ----------
    study : str, Path or dict
        A study file or its name; or a dict with a file's keys and a ``name``, whose plug-ins may
        be functions.
    results : str or Path
        The folder that holds a folder for each study.
    cell : str or dict, optional
        Only the cells that match, as in ``{"n": 10}`` or ``"n=10"``.
    replications : int, optional
        For each cell, in place of the study's count and precision.
    precision : str or dict, optional
        Standard errors to reach, by measure, as in ``{"coverage": 0.002}``. It may have a ``cap``.
    jobs : int, optional
        Cores to use; by default all. It never changes a result.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    force : bool
        Draw again what is stored, as after a change to a file that a plug-in reads.
    progress : bool
        Show a progress bar.

    Returns
    -------
    DataFrame
        For the cells that were run: the rows of ``performance.csv`` for a study of methods, or of
        ``summary.csv`` for a study of statistics.

    Raises
    ------
    InputError
        Before any work, if the study or an option is wrong.
    RunError
        If the work cannot go on. What was finished is stored.

    Examples
    --------
    >>> def sample(rng, n):
    ...     return {"x": rng.normal(size=n), "truth": 0.0}
    >>> def mean(x):
    ...     return {"estimate": x.mean(), "se": x.std(ddof=1) / len(x) ** 0.5}
    >>> grid = {"data": sample, "n": [5, 50]}
    >>> table = run_study({"name": "means", "replications": 2000, "grid": grid, "methods": [mean]})
    >>> table.query("measure == 'coverage'").estimate.round(1).tolist()
    [0.9, 0.9]
    """
    options = RunOptions(jobs, scheduler, force, progress)
    loaded = load_study(study).overridden(replications, precision)
    rows = run_and_publish(Results(loaded, Path(results)), loaded.select(cell), options)
    return frame_of(rows, table_columns(loaded), loaded)


def load_draws(
    study: StudyChoice,
    results: str | Path = "results",
    *,
    cell: CellChoice = None,
    replications: int | None = None,
    unused: bool = False,
) -> pd.DataFrame:
    """Return the stored replications behind a study's results.

    Parameters
    ----------
    study, results, cell
        As for `run_study`.
    replications : int, optional
        The first so many, in place of those that the results summarise.
    unused : bool
        Add those that failed or were discarded, and a column ``used`` that marks the rest.

    Returns
    -------
    DataFrame
        The grid's keys and ``replication``, from 0. A study of statistics then has ``statistic``,
        ``step``, ``value`` and ``p_value``. A study of methods has ``method``, what it returned and
        the ``target``; where those are vectors, there is a row for each ``position`` in them.
    """
    loaded = load_study(study).overridden(replications)
    count = None if replications is None else loaded.file.replications
    return draws_frame(Results(loaded, Path(results)), loaded.select(cell).scenarios, count, unused)


def plot_study(
    study: StudyChoice, results: str | Path = "results", figures: str | Path | None = None
) -> dict[str, "Figure"]:
    """Draw the figures of a study that has been run.

    Parameters
    ----------
    study, results
        As for `run_study`.
    figures : str or Path, optional
        A folder to save them in, as PNG and PDF. Without it nothing is saved.

    Returns
    -------
    dict of matplotlib.figure.Figure
        By name.
    """
    from simstudy.report.figures import draw_figures, save_figures

    found = Results(load_study(study), Path(results))
    drawn = dict(draw_figures(found))
    if figures is not None:
        save_figures(drawn.items(), Path(figures), found.study)
    return drawn


def compare_study(
    study: StudyChoice,
    replications: Iterable[int] | str,
    results: str | Path = "results",
    figures: str | Path | None = None,
    *,
    cell: CellChoice = None,
    precision: PrecisionChoice = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Show how the estimates vary between independent studies of each size.

    Parameters
    ----------
    study, results, cell, jobs, scheduler, progress
        As for `run_study`.
    replications : iterable of int, or str
        The sizes, as in ``[100, 500]``. A hundred times the largest are drawn for each cell.
    figures : str or Path, optional
        A folder to save the figure in.
    precision : str or dict, optional
        The standard errors for which the ``needed`` replications are given.

    Returns
    -------
    DataFrame
        The rows of ``compare.csv``: for each measure and size, the ``observed_sd`` over the
        repeats beside the ``formula_se``.
    """
    from simstudy.study.summaries.comparison import comparison_columns
    from simstudy.workflow.compare import compare_and_publish

    options = RunOptions(jobs, scheduler, progress=progress)
    loaded = load_study(study).overridden(precision=precision)
    folder = None if figures is None else Path(figures)
    rows = compare_and_publish(Results(loaded, Path(results)), cell, replications, options, folder)
    return frame_of(rows, comparison_columns(loaded), loaded)


def replay_study(
    study: StudyChoice, replication: int, *, cell: CellChoice = None
) -> dict[str, dict[str, object]]:
    """Draw one replication again in this process, raising any plug-in's own exception.

    Parameters
    ----------
    study
        As for `run_study`. Nothing is read from the store, or written to it.
    replication : int
        Its number, from 0.
    cell : str or dict, optional
        It must match one cell.

    Returns
    -------
    dict
        What each method or statistic gave, by name.
    """
    from simstudy.workflow.replay import replay, values_of

    try:
        found = replay(load_study(study), cell, replication)
    except PluginFailure as failure:
        error = failure.__cause__ or InputError(str(failure))
    else:
        return {series.label(): values_of(series, records) for series, records in found.items()}
    raise error
