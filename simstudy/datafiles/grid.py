"""Rows of a text file or sheet into a table: the header, row labels and the data under them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simstudy.datafiles.cells import Cells
from simstudy.datafiles.header import Header, find_header
from simstudy.datafiles.options import ReadOptions
from simstudy.datafiles.summary_rows import refuse_summary_rows
from simstudy.datafiles.table import (
    LABEL_NAMES,
    Row,
    Table,
    make_table,
    quoted,
    require_distinct,
    require_within_limit,
)
from simstudy.errors import InputError

_BATCH_CELLS = 2**16
_FRACTION = re.compile(r"[+-]?\d*[.,]0*[1-9]\d*")


def read_grid(
    rows: Iterable[Row], sep: str | None, options: ReadOptions, notes: list[str]
) -> Table:
    """Read the rows of a text file, or of a sheet, which has no `sep`."""
    unit = "line" if sep else "row"
    filled = (row for row in rows if any(map(str.strip, row[1])))
    header, body = find_header(filled, unit, sep, is_first=options.skip_rows is not None)
    if header.has_title:
        notes.append(f"The text above the header on {header.place} is skipped.")
    width = len(header.names)
    corner = next(at for at, name in enumerate(header.names) if name) - 1
    labels: dict[int, list[str]] = {
        at: [] for at, name in enumerate(header.names) if at == corner or name in LABEL_NAMES
    }
    data_columns = np.array(
        [at for at, name in enumerate(header.names) if name and at not in labels]
    )
    names = [header.names[at] for at in data_columns.tolist()]
    require_distinct(names)
    if not names:
        raise InputError(f"{header.place} names no columns of data. Add their names.")

    verbatim: dict[int, list[str]] = {
        at: [] for at in options.text_columns(header.names) if at not in labels
    }
    store = Cells(len(names), options.missing, options.decimal, "," if sep == ";" else ".")
    numbers: list[int] = []
    body = _data_rows(body, header, labels, unit, notes)
    while batch := list(islice(body, _BATCH_CELLS // width + 1)):
        numbers += [number for number, _ in batch]
        require_within_limit(len(numbers) * width)
        for at, values in (labels | verbatim).items():
            values += [cells[at].strip() for _, cells in batch]
        flat = pa.array([cells for _, cells in batch], pa.list_(pa.large_string())).flatten()
        if len(names) < width:
            flat = flat.take((width * np.arange(len(batch))[:, None] + data_columns).ravel())
        store.add(flat)
    if not numbers:
        raise InputError(f"there are no data under the header on {header.place}. Add the rows.")

    texts = store.texts(lambda row, column: f"{unit} {numbers[row]}, column {names[column]!r}")
    if store.mark == "," and options.decimal is None and (store.numbers()[:100] % 1 > 0).any():
        notes.append("Commas in numbers are read as decimal marks.")
    named_labels = {header.names[at]: values for at, values in labels.items() if any(values)}
    if "" in named_labels:
        _require_labels(named_labels[""], header)
    frame = pd.DataFrame(store.numbers(), pd.Index(numbers, name=unit), names, copy=False)
    refuse_summary_rows([*named_labels.values(), *texts.values()], store.numbers(), frame.index)
    words: dict[str, Any] = {names[at]: texts[at] for at in texts}
    for at, values in verbatim.items():
        words[header.names[at]] = [None if v in options.missing.words else v for v in values]
    return make_table(frame, words, named_labels, notes)


def _data_rows(
    rows: Iterable[Row], header: Header, labels: Iterable[int], unit: str, notes: list[str]
) -> Iterator[Row]:
    """Rows with a cell for each name, less the repeats of the header that joined files have."""
    width = len(header.names)
    unnamed = [at for at, name in enumerate(header.names) if not name and at not in labels]
    for number, cells in rows:
        if cells == header.cells:
            note = "The header is repeated further down, and is skipped there."
            notes += [note] * (note not in notes)
            continue
        if unnamed or len(cells) != width:
            if len(cells) < width or (unit == "line" and any(map(str.strip, cells[width:]))):
                raise InputError(
                    f"{unit} {number} has {len(cells)} cell{'s' * (len(cells) > 1)} where the "
                    f"header calls for {width}: {quoted(' '.join(cells))}. Mend or delete the line "
                    "(NA marks a missing value, and quotes go round a cell that holds the "
                    "separator), or give --sep."
                )
            for at in chain(unnamed, range(width, len(cells))):
                if cells[at].strip():
                    raise InputError(
                        f"{unit} {number} has {quoted(cells[at])} in column {at + 1}, which has "
                        "no name. Name the column in the header, or delete it."
                    )
            cells = cells[:width]
        yield number, cells


def _require_labels(values: list[str], header: Header) -> None:
    """Refuse an unnamed first column that may be data, whose name was lost."""
    repeats = header.lacks_corner and len(set(values)) < len(values)  # R's row names never do
    fractions = sum(bool(_FRACTION.fullmatch(value)) for value in values)
    if repeats or 2 * fractions > len(values):
        raise InputError(
            f"the header on {header.place} is one name short, and the first column does not look "
            "like row labels. Name every column; call a column of labels row.names."
        )
