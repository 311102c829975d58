"""What a folder of results holds for a study as it stands. It may have come without its draws."""

from collections.abc import Callable

from simstudy.errors import InputError
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results


def current_rows(results: Results, note: Callable[[str], None]) -> list[Row]:
    """`note` hears of any way in which they fall short of the study."""
    study, rows = results.study, results.saved_rows()
    run = how_to_run(study)
    if not rows:
        raise InputError(
            f"{results.table_path} has no results for this study as it stands. Run {run} first."
        )
    found = {row["draws"] for row in rows}
    if len(found) < len(results.sources):
        note(
            f"Only {len(found):,} of {len(results.sources):,} results are in; {run} adds the rest."
        )
    levels = {row["level"] for row in rows} - {None}
    if levels and len(levels) < len(study.file.levels):
        note(f"Some of the study's levels are not in the results; {run} adds them.")
    if (least := min(row["replications"] for row in rows)) < study.file.replications:
        note(
            f"The results have as few as {least:,} replications, and the study asks for "
            f"{study.file.replications:,}; {run} adds the rest."
        )
    return rows


def has_draws(results: Results, row: Row) -> bool:
    cell, series = results.sources[row["draws"]]
    return not cell.gaps(series, row["replications"])


def how_to_run(study: Study) -> str:
    """It may go into a report, so it names none of the author's folders."""
    if study.path is None:
        return "`run_study`"
    return f"`simstudy run {study.path.name if study.path.is_absolute() else study.path}`"
