"""Draw what the store lacks, until each cell has its count or its precision."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import chain, islice
from typing import Any, TypeVar

from simstudy.errors import InputError
from simstudy.progress import Progress
from simstudy.study.running.planning import PendingWork
from simstudy.study.running.workers import Workers
from simstudy.study.store.cell_store import CellStore
from simstudy.study.store.draws_file import DamagedFile
from simstudy.study.store.folder import Store, read_json
from simstudy.text import counted

log = logging.getLogger("simstudy")

_TASKS_PER_JOB = 48  # in one wave, which bounds the results that wait to be written
_USUAL_BYTES = 9  # for a value and its status

Result = TypeVar("Result")


def run_cells(
    store: Store,
    cells: list[CellStore],
    count: int,
    digest: Callable[[CellStore, int], tuple[Result, int | None]],
    workers: Workers,
) -> list[Result]:
    """Store `count` replications of each cell and `digest` them, which may ask for more.

    The caller holds the store's lock.
    """
    if workers.options.force:
        _check_disk(store, count * sum(len(cell.scenario.series) for cell in cells))
        workers.pool(False)  # a cluster that does not answer must leave the store as it is
        store.replace(cell.folder for cell in cells)
        for cell in cells:
            cell.look_again()
    else:
        _explain_fresh_starts(store, cells)
    pending = [PendingWork(number, cell, count) for number, cell in enumerate(cells)]
    results: dict[int, Result] = {}
    name = store.folder.parent.name
    with Progress(name, shown=workers.options.progress) as progress:
        while pending:
            _draw(store, pending, workers, progress)
            pending = [work for work in pending if not _settle(work, digest, results)]
    drawn = f"drew {counted(progress.done, 'replication')}"
    log.info(f"{name}: {drawn if progress.done else 'every replication was already stored'}.")
    return [results[number] for number in range(len(cells))]


def _settle(
    work: PendingWork, digest: Callable[[CellStore, int], Any], results: dict[int, Any]
) -> bool:
    try:
        results[work.number], more = digest(work.cell, work.count)
    except DamagedFile:
        work.cell.set_aside_damaged(work.count)
        return False
    work.count = more or work.count
    return not more


def _draw(store: Store, pending: list[PendingWork], workers: Workers, progress: Progress) -> None:
    seconds = holding_gil = values = 0.0
    for work in pending:
        for start, stop, series in work.find_work():
            progress.total += stop - start
            seconds += (stop - start) * work.seconds
            holding_gil += (stop - start) * work.seconds * work.cell.scenario.holds_gil
            values += (stop - start) * len(series)
    if not values:
        return
    _check_disk(store, values)
    by_number = {work.number: work for work in pending}
    waiting = [work for work in pending if work.has_work]
    runs_python = any(work.cell.scenario.code for work in waiting)
    pool, jobs = workers.pool(runs_python, seconds, holding_gil)
    while waiting:
        # Longer tasks keep an overnight run from leaving a flood of files.
        left = (progress.total - progress.done) * waiting[0].seconds * waiting[0].is_timed
        length = min(max(left / (400 * jobs), 0.15), 2)
        if waiting[0].cell.scenario.code:  # it fills a file far more slowly than a kernel does
            length = max(length, min(left / (4 * jobs), 0.6))
        tasks = chain.from_iterable(work.tasks(length) for work in waiting)
        wave = list(islice(tasks, max(_TASKS_PER_JOB * jobs, len(waiting) // 20)))
        with closing(pool(wave)) as finished:
            for done in finished:
                work = by_number[done.number]
                for one_series, records in done.records.items():
                    work.cell.write(one_series, done.start, records, done.versions)
                work.record(done)
                progress.advance(done.stop - done.start)
        waiting = [work for work in waiting if work.has_work]


def _check_disk(store: Store, values: float) -> None:
    needed, free = values * _USUAL_BYTES, shutil.disk_usage(store.folder).free
    if needed > free:
        raise InputError(
            f"The draws need {needed / 1e6:,.0f} MB on disk, and {store.folder} has "
            f"{free / 1e6:,.0f} MB free. Lower the replications, or choose another --results."
        )


def _explain_fresh_starts(store: Store, cells: list[CellStore]) -> None:
    """Say why a cell that has stored draws cannot use them."""
    folders = {folder.name: folder for folder in store.cell_folders()}
    by_cell = {name.partition("-")[0]: folder for name, folder in folders.items()}
    causes, newcomers = Counter[str](), Counter[str]()
    for cell in cells:
        other = by_cell.get(cell.folder.name.partition("-")[0])
        if other and cell.folder.name not in folders:
            old = read_json(other / "cell.json")
            changed = [key for key, value in cell.identity.items() if old.get(key) != value]
            causes[", ".join(changed).replace("_", " ").replace("hash", "source or data")] += 1
        elif other and cell.scenario.code:
            keys = {cell.scenario.key(series) for series in cell.scenario.series}
            if any(key.startswith(("plugin-", "method-")) for key in cell.stored_keys() - keys):
                new = {series.name for series in cell.scenario.series if not cell.pieces(series)}
                newcomers.update(sorted(new))
    for cause, count in causes.items():
        log.warning(
            f"Drawing {counted(count, 'cell')} afresh, because of a change of {cause}. "
            "The earlier draws are kept."
        )
    for name, count in newcomers.items():
        log.info(f"{name} is new or edited, so it is drawn afresh in {counted(count, 'cell')}.")
