"""Compare replication counts: draw enough, then write the table and the figure."""

import logging
from pathlib import Path

from simstudy.errors import RunError
from simstudy.files import write_whole
from simstudy.report.compare_table import comparison_sheet
from simstudy.report.sheet import as_markdown
from simstudy.study.columns import Row
from simstudy.study.running.runner import run_cells
from simstudy.study.running.workers import RunOptions, Workers
from simstudy.study.spec.published import read_published
from simstudy.study.spec.study import CellChoice
from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries import comparison
from simstudy.study.summaries.aggregate import draws_id
from simstudy.study.summaries.comparison import Comparison
from simstudy.study.summaries.results import Results
from simstudy.study.summaries.tables import write_rows
from simstudy.workflow.rehearsal import rehearse

log = logging.getLogger("simstudy")


def compare_and_publish(
    results: Results, choice: CellChoice, typed: object, options: RunOptions, figures: Path | None
) -> list[Row]:
    """A study with a conditional estimator is compared with the plain one too."""
    study, file = results.study, results.study.file
    counts, selection = comparison.parse_counts(typed), study.select(choice)
    columns = comparison.comparison_columns(study)
    cells = [results.cell(scenario) for scenario in selection.scenarios]
    own = dict(zip(cells, cells, strict=True))
    if file.estimator != "plain":
        plain = map(results.cell, study.changed(estimator="plain").select(choice).scenarios)
        own = {
            one: cell
            for pair in zip(plain, cells, strict=True)
            for one in pair
            for cell in pair[1:]
        }
    published = {
        (
            draws_id(results.cell(item.scenario), item.series, file),
            item.level,
            item.measure,
        ): item.value
        for item in read_published(study)
    }

    def digest(cell: CellStore, pool: int) -> tuple[list[Comparison], None]:
        found = comparison.compare_counts(cell, pool, counts, file)
        # Rows of either estimator go by the study's own draws.
        ids = {draws_id(cell, s, file): draws_id(own[cell], s, file) for s in cell.scenario.series}
        for row, _ in found:
            row["draws"] = ids[row["draws"]]
            row["published"] = published.get((row["draws"], row["level"], row["measure"]))
        return found, None

    with Workers(options) as workers:
        rehearse(results, cells, workers)
        with results.locked():
            pool = comparison.LEAST_REPEATS * counts[-1]
            by_cell = run_cells(results.store, list(own), pool, digest, workers)
            found = [item for cell in by_cell for item in cell]
            if not (rows := [item.row for item in found]):
                raise RunError("Every replication failed. `simstudy run` says why.")
            write_rows(results.folder / "compare.csv", columns, rows)
            write_whole(results.folder / "compare.md", as_markdown(comparison_sheet(rows, study)))
    log.info(f"Wrote {results.folder / 'compare.csv'} and compare.md.")
    if not selection.in_grid:
        log.warning("--cell names a value outside the grid.")
    if figures is not None:
        from simstudy.report.compare_figure import comparison_figure
        from simstudy.report.figures import save_figure

        save_figure(comparison_figure(found, study), figures, study, "compare")
    return rows
