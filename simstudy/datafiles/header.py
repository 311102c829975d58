"""Which of a file's first rows names the columns."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple

from simstudy.datafiles.missing import MISSING
from simstudy.datafiles.spelling import ANY_NUMBER, is_number
from simstudy.datafiles.table import Row, quoted
from simstudy.errors import InputError

# So many rows, and so many cells at the start of each, are enough to tell names from data.
_ROWS_JUDGED, _CELLS_JUDGED = 100, 200
_CELLS_HELD = 2**17
# Several numbers share a cell where the separator was mistaken.
_NUMBERS = re.compile(rf"{ANY_NUMBER}|[-+.\d]*\d(?:\s+[-+.\d]*\d)+")


class Header(NamedTuple):
    place: str
    cells: list[str]  # as written
    names: list[str]  # up to the last that is not blank
    has_title: bool
    lacks_corner: bool  # as from R's write.table; `names` then starts with a blank


class _Shape:
    def __init__(self, row: Row) -> None:
        self.number, cells = row
        self.cells = [cell.strip() for cell in cells[:_CELLS_JUDGED]]
        self.filled = sum(map(bool, self.cells))
        self.numbers = sum(bool(_NUMBERS.fullmatch(cell)) for cell in self.cells)
        self.width = len(cells)
        self.extent = next(at + 1 for at in reversed(range(len(cells))) if cells[at].strip())


def find_header(
    rows: Iterator[Row], unit: str, sep: str | None, *, is_first: bool
) -> tuple[Header, Iterator[Row]]:
    """The header among `rows`, of which none is blank, and the rows under it."""
    head = list(islice(rows, 3))
    if not head:
        remedy = "Skip fewer rows" if is_first else "Save a table in it, with a header row"
        raise InputError(f"it is empty. {remedy}.")
    while len(head) < _ROWS_JUDGED and (row := next(rows, None)):
        head.append(row)
        if sum(len(cells) > _CELLS_JUDGED for _, cells in head) * len(row[1]) > _CELLS_HELD:
            break
    shapes = [_Shape(row) for row in head]
    position = 0 if is_first else _position(shapes, unit, sep)
    header, below, (number, cells) = shapes[position], shapes[position + 1 :], head[position]
    names = [" ".join(name.split()) for name in cells[: header.extent]]
    if sep and len(names) == 1 and re.search("[,;|]", names[0]):
        raise InputError(
            f"line {number} is one cell, {quoted(names[0])}. Name the separator with --sep."
        )
    lacks_corner = (
        bool(names[0] and below)
        and median_high(shape.width for shape in below) == header.width + 1
        and median_high(shape.extent for shape in below) == header.extent + 1
    )
    names = ["", *names] if lacks_corner else names
    found = Header(f"{unit} {number}", cells, names, position > 0, lacks_corner)
    return found, chain(head[position + 1 :], rows)


def _position(shapes: list[_Shape], unit: str, sep: str | None) -> int:
    body = shapes[len(shapes) // 2 :]
    filled = median_high(shape.filled for shape in body)
    width = median_high(shape.width for shape in body)
    numbers = median_high(shape.numbers for shape in body)

    # A title fills few columns or, split at its spaces, more than there are.
    wide = [at for at, shape in enumerate(shapes) if _spans_table(shape, filled)]
    full = (at for at in wide if filled <= shapes[at].filled <= width)
    first_data = next((at for at in full if 2 * shapes[at].numbers > numbers), 0)
    wordy = [at for at in wide if at < first_data and not shapes[at].numbers]
    # A row of data whose only number is a stray word still shares its categories with others.
    levels = {pair for shape in shapes[first_data:] for pair in enumerate(shape.cells) if pair[1]}
    wordy = [at for at in wordy if levels.isdisjoint(enumerate(shapes[at].cells))] or wordy[:1]
    if wordy and sep == " ":  # a title may have as many words as there are columns
        return max(wordy, key=lambda at: (_fits(shapes[at], width), at))
    if wordy:
        return max(wordy, key=lambda at: _likeness(shapes[at], width, shapes[at].number - at))
    first = shapes[wide[0]]
    if first.numbers and not _has_numbered_names(shapes[wide[0] :]):
        raise InputError(
            f"it has no header: {unit} {first.number} holds data ({quoted(' '.join(first.cells))}) "
            f"and no {unit} above it names the columns. Add a header row or, if there is one, give "
            f"--skip-rows with the number of {unit}s above it{', or --sep' if sep else ''}."
        )
    return wide[0]


def _spans_table(shape: _Shape, filled: int) -> bool:
    over_labels = not shape.cells[0] and shape.filled == filled - 1
    return 2 * shape.filled > filled or over_labels


def _fits(shape: _Shape, width: int) -> bool:
    return width - shape.width in (0, 1) and MISSING.isdisjoint(filter(None, shape.cells))


def _likeness(shape: _Shape, width: int, blanks_above: int) -> tuple[bool, bool, int, int]:
    """Rank rows of words. Of equals the first wins, as names stand above a row of units."""
    is_comment = shape.cells[0].startswith("#")
    names = sum(cell not in MISSING for cell in shape.cells) + (not shape.cells[0])
    return shape.extent <= width, not is_comment, names, blanks_above


def _has_numbered_names(shapes: list[_Shape]) -> bool:
    """Whether the first row is a header such as `y,400,402`, or pandas' `,0,1,2`."""
    first, *below = (shape.cells for shape in shapes)
    if len(first) > 2 and first == ["", *map(str, range(len(first) - 1))]:
        return True
    for at, cell in enumerate(first):
        if cell not in MISSING and not is_number(cell):
            column = [cells[at] for cells in below if at < len(cells) and cells[at] not in MISSING]
            if column and all(map(is_number, column)):
                return True
    return False
