"""One study's folder of results: its store, and the rows that were saved from it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from simstudy.core.records import Records
from simstudy.core.scenario import Scenario, Series, short_hash
from simstudy.errors import InputError
from simstudy.study.columns import Row
from simstudy.study.spec.finding import BUNDLED
from simstudy.study.spec.study import Study
from simstudy.study.store.cell_store import CellStore
from simstudy.study.store.draws_file import DamagedFile
from simstudy.study.store.folder import Store
from simstudy.study.store.owner import Owner
from simstudy.study.summaries.aggregate import draws_id
from simstudy.study.summaries.tables import read_table, table_path


class Results:
    def __init__(self, study: Study, root: Path) -> None:
        self.study, self.folder = study, root / study.name
        self.store = Store(root, study.name)
        self.table_path = table_path(self.folder, study)
        self._cells: dict[Scenario, CellStore] = {}
        bundled = study.path is not None and study.path.resolve().parent == BUNDLED.resolve()
        self._owner = Owner(self.store, study.path, short_hash(list(self.sources), 16), bundled)
        self._owner.check()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder, to draw or to write tables."""
        with self.store.locked():
            self._owner.claim()
            for cell in self._cells.values():
                cell.look_again()
            yield

    def cell(self, scenario: Scenario) -> CellStore:
        if scenario not in self._cells:
            self._cells[scenario] = CellStore(self.store, scenario)
        return self._cells[scenario]

    @cached_property
    def cells(self) -> list[CellStore]:
        return [self.cell(scenario) for scenario in self.study.scenarios]

    @cached_property
    def sources(self) -> dict[str, tuple[CellStore, Series]]:
        """What each value of a row's `draws` stands for."""
        return {
            draws_id(cell, series, self.study.file): (cell, series)
            for cell in self.cells
            for series in cell.scenario.series
        }

    def saved_rows(self) -> list[Row]:
        return read_table(self.folder, self.study, self.sources)

    def rows_by_cell(self) -> dict[CellStore, list[Row]]:
        found = defaultdict(list)
        for row in self.saved_rows():
            found[self.sources[row["draws"]][0]].append(row)
        return dict(found)

    def read(self, cell: CellStore, series: Series, count: int) -> Iterator[Records]:
        """For readers that do not draw, and so cannot repair."""
        try:
            yield from cell.read(series, count)
        except DamagedFile as damage:
            raise InputError(f"{damage}. `simstudy run` redraws it.") from None
