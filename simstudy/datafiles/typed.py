"""Columns that have types: in Parquet, Feather and Stata files, and Arrow and Polars tables."""

import struct
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from simstudy.datafiles.columns import level_key
from simstudy.datafiles.missing import Missing
from simstudy.datafiles.options import ReadOptions
from simstudy.datafiles.table import (
    LABEL_NAMES,
    Table,
    make_table,
    require_distinct,
    require_within_limit,
)
from simstudy.errors import InputError

# Arrow's default limits on the size of the footer are too low for very wide tables.
_FOOTER_LIMIT = 2**31 - 1
# Arrow holds buffers for each column that it is reading, beside the values.
_COLUMNS_AT_ONCE = 5000
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def read_typed(file: IO[bytes], format: str, options: ReadOptions) -> Table:
    missing = options.missing
    try:
        frame, saved_index = _READERS[format](file)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, struct.error) as error:
        raise InputError(
            f"it cannot be read as {format} ({str(error).strip()}). Copy or save it again."
        ) from None
    require_distinct([name.strip() for name in frame.columns.tolist()])
    label_names = frame.columns.intersection([*LABEL_NAMES, "", *saved_index])
    labels = {name: _text(frame.pop(name), Missing()) for name in label_names}
    if frame.empty:
        raise InputError("it holds no data. Save the table again.")
    frame.index, frame.columns = (
        pd.RangeIndex(1, len(frame) + 1, name="row"),
        frame.columns.str.strip(),
    )
    texts = {
        name: _text(frame[name], missing)
        for name in (
            *frame.select_dtypes(exclude=["floating", *_INTEGERS]),
            *frame.columns[options.text_columns(frame.columns)],
        )
    }
    numbers = frame.assign(**dict.fromkeys(texts, np.nan)).to_numpy(
        float, copy=bool(missing.numbers)
    )
    if missing.numbers:
        numbers[np.isin(numbers, missing.numbers)] = np.nan
    texts = {name: cells for name, cells in texts.items() if pd.notna(cells).any()}
    return make_table(
        pd.DataFrame(numbers, frame.index, frame.columns, copy=False), texts, labels, []
    )


def as_pandas(given: Any) -> Any:
    """A table or column of Arrow or Polars as a frame, and anything else as it is."""
    if type(given).__module__.partition(".")[0] not in ("polars", "pyarrow"):
        return given
    if hasattr(given, "to_frame"):
        given = given.to_frame()
    if hasattr(given, "to_arrow"):
        given = given.to_arrow()
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return as_pandas(pa.table([given], [""])).set_axis([0], axis=1)
    if isinstance(given, pa.Table | pa.RecordBatch):
        frame, saved_index = _from_arrow(given.columns, given.schema)
        return frame.drop(columns=saved_index, errors="ignore")
    return given


def _from_arrow(columns: list[Any], schema: pa.Schema) -> tuple[pd.DataFrame, list[str]]:
    """A frame, and its columns that were a pandas index."""
    saved, names = schema.pandas_metadata or {}, schema.names
    described = saved.get("columns", [])
    factors = {item["field_name"] for item in described if item["pandas_type"] == "categorical"}
    kinds = {
        at: column.type
        for at, column in enumerate(columns)
        if names[at] in factors or not pa.types.is_floating(column.type)
    }
    for at, kind in kinds.items():
        if pa.types.is_date(kind):  # Python's dates have a narrower range
            columns[at] = columns[at].cast(pa.string())
        elif pa.types.is_timestamp(kind):  # and so do its time zones
            columns[at] = columns[at].cast(pa.timestamp(kind.unit))
        elif pa.types.is_dictionary(kind):  # older Arrow cannot convert Polars' unsigned codes
            columns[at] = columns[at].cast(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
        elif pa.types.is_decimal(kind):
            columns[at] = columns[at].cast(pa.string()).cast(pa.float64())
    frame = pa.table(columns, names).to_pandas(use_threads=False)
    for at, kind in kinds.items():
        if pa.types.is_dictionary(kind):
            if not (kind.ordered or names[at] in factors):  # the order is an accident
                levels = frame.iloc[:, at].cat
                frame.isetitem(
                    at, levels.reorder_categories(sorted(levels.categories, key=level_key))
                )
        elif names[at] in factors:  # Parquet restores a categorical of words, not one of numbers
            frame.isetitem(at, frame.iloc[:, at].convert_dtypes().astype("category"))
    # A RangeIndex is described by a dict, and has no column.
    return frame, [name for name in saved.get("index_columns", []) if isinstance(name, str)]


def _parquet(file: IO[bytes]) -> tuple[pd.DataFrame, list[str]]:
    from pyarrow.parquet import ParquetFile

    source = ParquetFile(
        file,
        thrift_string_size_limit=_FOOTER_LIMIT,
        thrift_container_size_limit=_FOOTER_LIMIT,
    )
    require_within_limit(source.metadata.num_rows * source.metadata.num_columns)
    schema, columns = source.schema_arrow, []
    require_distinct(names := schema.names)
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        columns += source.read(names[start : start + _COLUMNS_AT_ONCE], use_threads=False).columns
    return _from_arrow(columns, schema)


def _feather(file: IO[bytes]) -> tuple[pd.DataFrame, list[str]]:
    table = pa.ipc.open_file(file).read_all()
    return _from_arrow(table.columns, table.schema)


def _stata(file: IO[bytes]) -> tuple[pd.DataFrame, list[str]]:
    """A variable is categorical if each of its values has a label; "1 low, 5 high" is a scale."""
    frame = pd.read_stata(file, convert_categoricals=False)
    file.seek(0)
    for name, column in pd.read_stata(file).select_dtypes("category").items():
        if all(isinstance(level, str) for level in column.cat.categories):
            frame[name] = column
    return frame, []


_READERS = {"Parquet": _parquet, "Feather": _feather, "Stata": _stata}


def _text(column: pd.Series, missing: Missing) -> Any:
    try:
        codes, values = pd.factorize(column, sort=column.dtype == "category")
    except TypeError:
        raise InputError(
            f"column {column.name!r} holds lists or records. Save the table with one value a cell."
        ) from None
    levels = [None if (text := str(value).strip()) in missing.words else text for value in values]
    cells = np.array([*levels, None], dtype=object)[codes]
    # A factor stays one, with its own order, even if its levels are digits.
    known = list(dict.fromkeys(filter(None, levels)))
    return pd.Categorical(cells, known) if column.dtype == "category" else cells
