"""X, y and the covariates as users pass them: checked, lined up, and without missing rows."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from simstudy.analysis.arguments import (
    Columns,
    as_columns,
    is_names,
    line_up,
    one_column,
    split_off,
)
from simstudy.analysis.design import Design
from simstudy.analysis.events import refuse_unstated_censoring, split_event
from simstudy.analysis.family import Response
from simstudy.datafiles.columns import leave_out
from simstudy.datafiles.predictors import (
    encode,
    encode_if_plain,
    missing_cells,
    missing_rows,
    reference_levels,
)
from simstudy.errors import InputError
from simstudy.text import counted, listed

_MOST_BLAMED = 100


class Data:
    """`Y` has a column for each outcome and every row; `rows` marks those that are complete.

    `event` (0 or 1) and `clusters` (codes) have every row too, or are None.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        covariates: Any,
        intercept: bool,
        scale: bool,
        *,
        family: str | None = None,
        event: Any = None,
        clusters: Any = None,
        ridge: float = 0.0,
    ) -> None:
        self._X = as_columns(X, "X")
        given = {"covariates": covariates, "event": event, "clusters": clusters}
        named = self._take_named(given)
        given = {role: found for role, found in given.items() if role not in named}
        # A frame of one column is slow to make, and a lone numeric response has no use for one.
        numeric = isinstance(y, pd.Series) and y.dtype in (np.float64, np.int64)
        responses = as_columns(y.to_numpy() if numeric else y, "y")
        others = named | {role: as_columns(c, role) for role, c in given.items() if c is not None}
        line_up({"X": X, "y": y} | given)
        for role in {"event", "clusters"} & others.keys() - named.keys():
            self._drop_from_predictors(one_column(others[role], role))
        self._covariates = others.get("covariates")
        self._plain = encode_if_plain(self._X) if isinstance(self._X, pd.DataFrame) else None
        self.many = responses.shape[1] > 1
        self.response = response = Response(
            responses, getattr(y, "name", None), family, others.get("event"), event
        )
        self.outcomes, self.Y, self.family = response.names, response.values, response.family
        self.event = response.event
        if family is None and self.family == "gaussian" and not self.many:
            for beside in (self._X, self._covariates):
                if isinstance(beside, pd.DataFrame):
                    refuse_unstated_censoring(beside, self.Y)
        self.scale, self._intercept = scale, intercept or self.family == "cox"
        self._keep_copies = ridge > 0
        self.rows = np.ones(len(X), bool) if self._plain else ~_missing(self._X, "X")
        if self._covariates is not None:
            self.rows &= ~_missing(self._covariates, "covariates")
        if not self.many:
            self.Y = self.Y.copy()
            self.rows &= ~np.isnan(self.Y[:, 0])
        self._refuse_sparse_columns()
        if self.event is not None:
            self.rows &= ~np.isnan(self.event)
        self.clusters: np.ndarray | None = None
        if clusters is not None:
            self.clusters = pd.factorize(one_column(others["clusters"], "clusters"))[0]
            self.rows &= self.clusters >= 0
        self.covariate_names: list[Hashable] = []
        with self.blaming_missing_values():
            self.design = self.design_for(self.rows)

    def _take_named(self, given: dict[str, Any]) -> dict[str, Any]:
        """Move the columns that are given by name or position out of X."""
        named = {}
        for role, value in given.items():
            if is_names(value, len(self._X)) and (role == "covariates" or np.ndim(value) == 0):
                if role == "event" and value not in getattr(self._X, "columns", ()):
                    value = split_event(value)[0]
                self._X, named[role] = split_off(self._X, value, role)
        return named

    def _drop_from_predictors(self, column: pd.Series) -> None:
        """In `covariance_test(frame, time, event=frame.status)`, status is no predictor."""
        if isinstance(column.name, str) and column.name in getattr(self._X, "columns", ()):
            self._X = split_off(self._X, column.name, "X")[0]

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
        counts["the events"] = 0 if self.event is None else np.isnan(self.event).sum()
        counts["the clusters"] = 0 if self.clusters is None else np.sum(self.clusters < 0)
        worst = max(counts, key=counts.__getitem__)
        return f"{np.sum(~self.rows):,} left out for missing values, most often in {worst}"

    def design_for(self, rows: np.ndarray) -> Design:
        if np.count_nonzero(rows) < 2:
            raise InputError("At least 2 complete rows are needed.")
        if self.clusters is not None and not np.ptp(self.clusters[rows]):
            raise InputError("All rows are in one cluster, which leaves nothing to test against.")
        covariates = None
        if self._covariates is not None:
            covariates, names = _encoded(self._covariates, rows)
            self.covariate_names = self.covariate_names or names
        whole = self._plain if np.count_nonzero(rows) == len(rows) else None
        X, names = whole or _encoded(self._X, rows)
        linear = self.family == "gaussian"
        return Design(X, names, covariates, self._intercept, self.scale, linear, self._keep_copies)

    def describe(self) -> list[str]:
        design = self.design
        lines = self.response.describe(self.rows)
        lines.append(f"Predictors ({len(design.names):,}): {listed(design.names)}.")
        may_have_words = isinstance(self._X, pd.DataFrame) and not self._plain
        if may_have_words and (levels := reference_levels(self._X[self.rows])):
            lines.append(f"Categories are measured against {listed(levels)}.")
        if self.covariate_names:
            lines.append(f"Covariates, always in the model: {listed(self.covariate_names)}.")
        if design.set_aside:
            lines.append(design.set_aside_note())
        missing = "" if self.rows.all() else f"; {self._left_out()}"
        if self.clusters is not None:
            missing = f", in {len(np.unique(self.clusters[self.rows])):,} clusters{missing}"
        return [*lines, f"Rows: {design.n:,} used{missing}."]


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
