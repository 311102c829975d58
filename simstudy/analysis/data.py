"""X, y and the covariates as users pass them: checked, lined up, and without missing rows."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simstudy.analysis.design import Design
from simstudy.datafiles.columns import leave_out
from simstudy.datafiles.predictors import (
    encode,
    encode_if_plain,
    missing_cells,
    missing_rows,
    numeric_columns,
    reference_levels,
)
from simstudy.datafiles.table import require_distinct
from simstudy.datafiles.typed import as_pandas
from simstudy.errors import InputError, nearest
from simstudy.text import counted, listed

GAUSSIAN = "the test assumes a Gaussian (numeric, continuous) response"

_MOST_BLAMED = 100

Columns: TypeAlias = pd.DataFrame | np.ndarray


class Data:
    """`Y` has a column for each outcome and every row; `rows` marks those with complete X."""

    def __init__(self, X: Any, y: Any, covariates: Any, intercept: bool, scale: bool) -> None:
        self._X, adjusting = _columns(X, "X"), covariates
        if _is_names(covariates, len(self._X)):
            tested, adjusting = _split_off(pd.DataFrame(self._X), covariates)
            self._X, covariates = _columns(tested, "X"), None  # its rows are X's own
        self._plain = encode_if_plain(self._X) if isinstance(self._X, pd.DataFrame) else None
        self._covariates = None if adjusting is None else _columns(adjusting, "covariates")
        # A frame of one column is slow to make, and a lone numeric response has no use for one.
        numeric = isinstance(y, pd.Series) and y.dtype in (np.float64, np.int64)
        responses = _columns(y.to_numpy() if numeric else y, "y")
        self.many = responses.shape[1] > 1
        _line_up({"X": X, "y": y, "covariates": covariates})
        self.outcomes, self.Y = _responses(responses)
        self._options = intercept, scale
        self.rows = np.ones(len(X), bool) if self._plain else ~_missing(self._X, "X")
        if self._covariates is not None:
            self.rows &= ~_missing(self._covariates, "covariates")
        if not self.many:
            self.Y = self.Y.copy()
            self.rows &= ~np.isnan(self.Y[:, 0])
        self._refuse_sparse_columns()
        self.covariate_names: list[Hashable] = []
        with self.blaming_missing_values():
            self.design = self.design_for(self.rows)

    def _refuse_sparse_columns(self) -> None:
        """Refuse to lose most rows that have a response, and name the columns to blame."""
        if 2 * np.count_nonzero(self.rows) >= len(self.rows):
            return
        answered = np.ones(len(self.rows), bool) if self.many else ~np.isnan(self.Y[:, 0])
        total, sources = answered.sum(), (self._X, self._covariates)
        if 2 * self.rows.sum() >= total:
            return
        blank = pd.concat(
            [
                pd.DataFrame(missing_cells(frame), columns=frame.columns)[answered]
                for frame in (pd.DataFrame(source) for source in sources if source is not None)
            ],
            axis=1,
        )
        # Keep the fullest columns for as long as half of the rows are complete.
        blank = blank.iloc[:, np.argsort(blank.sum().to_numpy(), kind="stable")]
        lost = np.logical_or.accumulate(blank.to_numpy(), axis=1).sum(axis=0)
        blamed = blank.loc[:, 2 * lost > total].sum()[::-1]
        counts = [f"{name!r} ({count:,})" for name, count in blamed.items()]
        advice = f" {leave_out(blamed.index)}" if len(blamed) <= _MOST_BLAMED else ""
        raise InputError(
            f"Missing values would cost {total - self.rows.sum():,} of {counted(total, 'row')}. "
            f"The columns to blame, with their counts: {listed(counts, _MOST_BLAMED)}. If NA is a "
            "category there, give --missing none. To test the complete rows alone, give "
            f"--complete-rows, or in Python drop the others.{advice}"
        )

    @contextmanager
    def blaming_missing_values(self) -> Iterator[None]:
        """Where most rows were left out, that is the likely cause of any refusal."""
        try:
            yield
        except InputError as error:
            if 2 * self.rows.sum() >= len(self.rows):
                raise
            raise InputError(
                f"{counted(len(self.rows), 'row')}; {self._left_out()}. {error}"
            ) from None

    def _left_out(self) -> str:
        sources = [item for item in (self._X, self._covariates) if item is not None]
        counts = {
            f"column {name!r}": count
            for source in sources
            for name, count in pd.DataFrame(source).isna().sum().nlargest(1).items()
        }
        counts["the response"] = 0 if self.many else np.isnan(self.Y).sum()
        worst = max(counts, key=counts.__getitem__)
        return f"{np.sum(~self.rows):,} left out for missing values, most often in {worst}"

    def design_for(self, rows: np.ndarray) -> Design:
        if np.count_nonzero(rows) < 2:
            raise InputError("At least 2 complete rows are needed.")
        covariates = None
        if self._covariates is not None:
            covariates, names = _encoded(self._covariates, rows)
            self.covariate_names = self.covariate_names or names
        whole = self._plain if np.count_nonzero(rows) == len(rows) else None
        return Design(*(whole or _encoded(self._X, rows)), covariates, *self._options)

    def describe(self) -> list[str]:
        design = self.design
        lines = [f"Predictors ({len(design.names):,}): {listed(design.names)}."]
        may_have_words = isinstance(self._X, pd.DataFrame) and not self._plain
        if may_have_words and (levels := reference_levels(self._X[self.rows])):
            lines.append(f"Categories are measured against {listed(levels)}.")
        if self.covariate_names:
            lines.append(f"Covariates, regressed out: {listed(self.covariate_names)}.")
        if design.set_aside:
            lines.append(design.set_aside_note())
        missing = "" if self.rows.all() else f"; {self._left_out()}"
        return [*lines, f"Rows: {design.n:,} used{missing}."]


def _line_up(arguments: dict[str, Any]) -> None:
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


def _is_names(given: object, rows: int) -> bool:
    """Names or positions of columns of X, rather than a covariate's value in each row."""
    if isinstance(given, list | tuple | pd.Index):
        return len(given) != rows and all(isinstance(name, str | Integral) for name in given)
    return isinstance(given, str | Integral)


def _split_off(X: pd.DataFrame, given: Any) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    names = [given] if isinstance(given, str | Integral) else list(given)
    for at, name in enumerate(names):
        if name in X.columns:
            continue
        if isinstance(name, Integral) and 0 <= int(name) < X.shape[1]:
            names[at] = X.columns[name]
        else:
            raise InputError(
                f"covariates: X has no column {name!r}.{nearest(str(name), X.columns)}"
            )
    return X.drop(columns=names), X[names] if names else None


def _columns(given: Any, name: str) -> Columns:
    """A frame, or a two-dimensional array of numbers."""
    found: Columns
    given = as_pandas(given)
    if isinstance(given, pd.DataFrame):
        found = given
    elif isinstance(given, pd.Series):
        found = given.to_frame()
    else:
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        try:
            found = np.asarray(given)
        except ValueError:
            raise InputError(f"The rows of {name} have different lengths.") from None
        if found.ndim not in (1, 2) or found.dtype.kind == "c":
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


def _responses(given: Columns) -> tuple[pd.Index, np.ndarray]:
    if isinstance(given, np.ndarray):
        return pd.RangeIndex(given.shape[1]), given
    if given.shape[1] > 1 and not given.columns.is_unique:
        require_distinct(given.columns.tolist())
    return given.columns, numeric_columns(given)


def _missing(columns: Columns, name: str) -> np.ndarray:
    if isinstance(columns, pd.DataFrame):
        return missing_rows(columns)
    finite = np.isfinite(columns)
    if finite.all():
        return np.zeros(len(columns), bool)
    for row, column in np.argwhere(np.isinf(columns))[:1]:
        raise InputError(
            f"{name} is infinite in row {row}, column {column}. Correct it, or leave the row out."
        )
    return np.logical_not(finite.all(axis=1))


def _encoded(columns: Columns, rows: np.ndarray) -> tuple[np.ndarray, list[Hashable]]:
    complete = columns if rows.all() else columns[rows]
    if isinstance(complete, pd.DataFrame):
        return encode(complete, chosen=True)
    return complete.astype(float, copy=False), list(range(complete.shape[1]))
