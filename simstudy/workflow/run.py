"""Run a study, and write its table of results, provenance and audit."""

import logging

from simstudy.files import write_whole
from simstudy.report.audit_table import audit_sheet, verdict
from simstudy.report.sheet import as_markdown
from simstudy.report.tables import write_tables
from simstudy.study.columns import Row
from simstudy.study.running.runner import run_cells
from simstudy.study.running.workers import RunOptions, Workers
from simstudy.study.spec.published import Published, read_published
from simstudy.study.spec.study import Selection
from simstudy.study.store.cell_store import CellStore
from simstudy.study.store.draws_file import DamagedFile
from simstudy.study.summaries.aggregate import CellSummary, summarise
from simstudy.study.summaries.audit import audit, audit_columns
from simstudy.study.summaries.precision import next_count
from simstudy.study.summaries.provenance import provenance
from simstudy.study.summaries.results import Results
from simstudy.study.summaries.tables import saved_ids, write_rows, write_table
from simstudy.workflow.rehearsal import rehearse
from simstudy.workflow.trouble import report_trouble

log = logging.getLogger("simstudy")


def run_and_publish(results: Results, selection: Selection, options: RunOptions) -> list[Row]:
    """Return the rows of the selected cells. Nothing is published until all of them are done."""
    study, file = results.study, results.study.file
    published = read_published(study)
    if published:
        audit_columns(study)  # it may refuse a key, which must come before any work
    cells = [results.cell(scenario) for scenario in selection.scenarios]
    first_count = min(file.replications, file.precision.cap if file.precision else 2**63)

    def digest(cell: CellStore, count: int) -> tuple[CellSummary, int | None]:
        summary = summarise(cell, count, file)
        return summary, next_count(summary.rows, file)

    with Workers(options) as workers:
        rehearse(results, cells, workers)
        with results.locked():
            is_partial = selection.in_grid and len(cells) < len(results.cells)
            earlier = _rows_to_keep(results, cells) if is_partial else {}
            summaries = run_cells(results.store, cells, first_count, digest, workers)
            if selection.in_grid:
                fresh = {cell: item.rows for cell, item in zip(cells, summaries, strict=True)}
                _publish(results, earlier | fresh, cells, published)
            else:
                log.warning("--cell names a value outside the grid, so the summary is left alone.")
            for cell in cells if results.store.replaced.is_dir() else ():
                cell.drop_replaced()
    report_trouble(study, cells, summaries)
    return [row for summary in summaries for row in summary.rows]


def _rows_to_keep(results: Results, running: list[CellStore]) -> dict[CellStore, list[Row]]:
    """The other cells' saved rows. Those from draws since replaced are found anew, or dropped."""
    kept = results.rows_by_cell()
    for cell in kept.keys() - set(running):
        if cell.was_replaced:
            count = kept.pop(cell)[0]["replications"]
            try:
                if cell.unbroken() >= count:
                    kept[cell] = summarise(cell, count, results.study.file).rows
            except DamagedFile:
                continue
    return kept


def _publish(
    results: Results,
    found: dict[CellStore, list[Row]],
    read: list[CellStore],
    published: list[Published],
) -> None:
    by_cell = {cell: found[cell] for cell in results.cells if found.get(cell)}
    rows = [row for own in by_cell.values() for row in own]
    _remove_stale_comparison(results)
    write_table(results.folder, results.study, rows)
    write_tables(results.folder, rows, results.study)
    write_whole(results.folder / "provenance.yaml", provenance(results, by_cell, read))
    _write_audit(results, published, rows)
    log.info(f"Wrote {results.table_path}, and the tables beside it.")


def _remove_stale_comparison(results: Results) -> None:
    """One that does not name its draws is taken to be of the same as the summary beside it."""
    path = results.folder / "compare.csv"
    if not path.exists():
        return
    ids = saved_ids(path) or saved_ids(results.table_path)
    if any(draws not in results.sources or results.sources[draws][0].was_replaced for draws in ids):
        log.warning(f"{path} and .md were of other draws, and are removed. `compare` renews them.")
        for stale in (path, path.with_suffix(".md")):
            stale.unlink(missing_ok=True)


def _write_audit(results: Results, published: list[Published], rows: list[Row]) -> None:
    study, path = results.study, results.folder / "audit.csv"
    size = study.file.published.replications if study.file.published else 0
    if found := audit(results, published, rows, path):
        write_rows(path, audit_columns(study), found)
        write_whole(path.with_suffix(".md"), as_markdown(audit_sheet(found, study, size)))
        log.info(f"{verdict(found, size)} See {path.with_suffix('.md')}.")
        return
    for stale in (path, path.with_suffix(".md")):
        stale.unlink(missing_ok=True)
