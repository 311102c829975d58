"""A study's progress and disk use, as text."""

from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries.results import Results
from simstudy.study.summaries.status import CellStatus, cell_statuses, unused_draws
from simstudy.text import aligned, counted, listed, one_line


def status_text(results: Results) -> str:
    cells, unused = cell_statuses(results), unused_draws(results)
    table = [["cell", "stored", "wanted", "state", "disk"]] + [
        [one_line(label), f"{stored:,}", f"{wanted:,}", state, _bytes(size)]
        for label, stored, wanted, state, size in cells
    ]
    if any(behind := [_behind(*pair) for pair in zip(results.cells, cells, strict=True)]):
        table = [[*row, names] for row, names in zip(table, ["to draw", *behind], strict=True)]
    done = sum(cell.state == "complete" for cell in cells)
    total = _bytes(sum(cell.size for cell in cells))
    lines = [
        aligned(table, left=(0, 3, 5)),
        "",
        f"{done:,} of {counted(len(cells), 'cell')} done, {total}.",
    ]
    if unused:
        total = _bytes(sum(item.size for item in unused))
        lines += ["", f"No longer used by the study file, and yours to delete ({total}):"]
        table = [[str(path), _bytes(size), one_line(what)] for path, what, size in unused]
        lines.append(aligned(table, left=(0, 2)))
    return "\n".join(lines)


def _behind(cell: CellStore, status: CellStatus) -> str:
    """The methods or statistics that lack draws, where others have them all."""
    names = [series.name for series in cell.scenario.series if cell.gaps(series, status.wanted)]
    return listed(list(dict.fromkeys(names)), 4) if len(names) < len(cell.scenario.series) else ""


def _bytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size / 1e3:.1f} kB"
