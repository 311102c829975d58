"""Turn what users pass for X, y and the other columns into frames and arrays that line up."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simstudy.datafiles.typed import as_pandas
from simstudy.errors import InputError, nearest
from simstudy.text import counted

Columns: TypeAlias = pd.DataFrame | np.ndarray


def as_columns(given: Any, name: str) -> Columns:
    """A frame, or a two-dimensional array of numbers."""
    found: Columns
    given = as_pandas(given)
    if isinstance(given, pd.DataFrame):
        found = given
    elif isinstance(given, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        found = pd.Series(given).to_frame()
    else:
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        try:
            found = np.asarray(given)
        except ValueError:
            raise InputError(f"The rows of {name} have different lengths.") from None
        if found.ndim not in (1, 2) or found.dtype.kind in "cV":
            raise InputError(
                f"{name} must be a dense array of real numbers, or a DataFrame, with a row for "
                f"each observation; this {type(given).__name__} has {found.ndim} dimensions of "
                f"{found.dtype}."
            )
        found = found[:, None] if found.ndim == 1 else found
        if found.dtype.kind not in "biuf":
            found = pd.DataFrame(found).infer_objects()
    if 0 in found.shape:
        raise InputError(
            f"{name} is empty: it has {found.shape[0]} rows and {found.shape[1]} columns."
        )
    return found


def line_up(arguments: dict[str, Any]) -> None:
    rows, indexed = len(arguments["X"]), None
    for name, given in arguments.items():
        if given is not None and len(given) != rows:
            raise InputError(
                f"X has {counted(rows, 'row')} and {name} has {len(given):,}; their lengths must "
                "be equal, with a row for each observation."
            )
        if isinstance(given, pd.DataFrame | pd.Series):
            indexed = indexed or name
            if not arguments[indexed].index.equals(given.index):
                raise InputError(
                    f"{indexed} and {name} have different pandas indexes, so their rows may not "
                    f"match. Align them, as with {name}.loc[{indexed}.index], or pass arrays."
                )


def is_names(given: object, rows: int) -> bool:
    """Names or positions of columns of X, rather than a covariate's value in each row."""
    if isinstance(given, list | tuple | pd.Index):
        return len(given) != rows and all(isinstance(name, str | Integral) for name in given)
    return isinstance(given, str | Integral)


def split_off(X: Columns, given: Any, role: str) -> tuple[Columns, pd.DataFrame | None]:
    """Take the columns with these names or positions out of X."""
    X = pd.DataFrame(X)
    names = [given] if isinstance(given, str | Integral) else list(given)
    for at, name in enumerate(names):
        if name in X.columns:
            continue
        if isinstance(name, Integral) and 0 <= int(name) < X.shape[1]:
            names[at] = X.columns[name]
        else:
            raise InputError(f"{role}: X has no column {name!r}.{nearest(str(name), X.columns)}")
    return as_columns(X.drop(columns=names), "X"), X[names] if names else None


def one_column(given: Any, role: str) -> pd.Series:
    found = pd.DataFrame(as_columns(given, role))
    if found.shape[1] > 1:
        raise InputError(f"{role} must be one column, not {found.shape[1]}.")
    return found.iloc[:, 0]
