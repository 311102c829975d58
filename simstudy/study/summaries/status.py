"""How far each cell has come, from the names and sizes of its files alone."""

from pathlib import Path
from typing import NamedTuple

from simstudy.core.scenario import label
from simstudy.study.store.cell_store import CellStore
from simstudy.study.store.draws_file import least_bytes
from simstudy.study.store.folder import read_json
from simstudy.study.summaries.precision import next_count
from simstudy.study.summaries.results import Results


class CellStatus(NamedTuple):
    label: str
    stored: int
    wanted: int
    state: str
    size: int


class Unused(NamedTuple):
    path: Path
    what: str
    size: int


def cell_statuses(results: Results) -> list[CellStatus]:
    file = results.study.file
    rows = results.rows_by_cell() if file.precision else {}
    found = []
    for cell in results.cells:
        wanted, settled = file.replications, not file.precision
        if own := rows.get(cell):
            more = next_count(own, file)
            wanted, settled = max(wanted, more or own[0]["replications"]), not more
        found.append(_status(cell, wanted, settled))
    return found


def _status(cell: CellStore, wanted: int, settled: bool) -> CellStatus:
    all_series = cell.scenario.series
    missing = max(sum(b - a for a, b in cell.gaps(series, wanted)) for series in all_series)
    sizes = {piece: _size(piece.path) for series in all_series for piece in cell.pieces(series)}
    if any(size < least_bytes(all_series[0]) * (p.stop - p.start) for p, size in sizes.items()):
        state = "damaged"
    elif not sizes:
        state = "not started"
    else:
        state = "complete" if settled and not missing else "partial"
    stored = max(wanted - missing, cell.unbroken())
    return CellStatus(cell.scenario.label(), stored, wanted, state, sum(sizes.values()))


def unused_draws(results: Results) -> list[Unused]:
    """Stored draws that the study file, as it stands, does not read."""
    cells = {cell.folder: cell for cell in results.cells}
    found = []
    for folder in results.store.cell_folders():
        files = sorted(path for path in folder.iterdir() if path.name != "cell.json")
        if cell := cells.get(folder):
            used = {cell.scenario.key(series) for series in cell.scenario.series}
            sizes: dict[str, int] = {}
            for path in files:
                key = path.name.rsplit(".", 2)[0]
                if path.suffix == ".damaged" or key not in used:
                    pattern = "*.damaged" if path.suffix == ".damaged" else f"{key}.*"
                    sizes[pattern] = sizes.get(pattern, 0) + _size(path)
            what = cell.scenario.label()
            found += [Unused(folder / pattern, what, size) for pattern, size in sizes.items()]
        else:
            about = read_json(folder / "cell.json")
            settings = about.get("cell", {}) | {k: about.get(k) for k in ("seed", "deepest_step")}
            what = label(settings) or "unknown settings"
            found.append(Unused(folder, what, sum(map(_size, files))))
    if replaced := sum(map(_size, results.store.replaced.glob("*/*"))):
        found.append(Unused(results.store.replaced, "replaced by --force", replaced))
    return found


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # a run in progress set it aside
        return 0
