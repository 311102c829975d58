"""The response as numbers, and the family of models that it belongs to."""

from typing import Any

import numpy as np
import pandas as pd

from simstudy.analysis import options
from simstudy.analysis.arguments import Columns, one_column
from simstudy.analysis.events import code_event, code_response, levels_of, split_event
from simstudy.datafiles.predictors import numeric_columns
from simstudy.datafiles.table import require_distinct
from simstudy.errors import InputError
from simstudy.text import counted, listed

MODELS = {"gaussian": "linear", "binomial": "logistic", "poisson": "Poisson", "cox": "Cox"}


class Response:
    """`values` has a column for each of `names`, with 0 and 1 for a binomial outcome.

    `events` is the column of events, if there is one, and `typed` the argument that gave it.
    """

    def __init__(
        self, given: Columns, name: Any, family: str | None, events: Columns | None, typed: Any
    ) -> None:
        self.family_given, count = family is not None, given.shape[1]
        self.names = pd.RangeIndex(count) if isinstance(given, np.ndarray) else given.columns
        if count > 1 and not self.names.is_unique:
            require_distinct(self.names.tolist())
        if family is not None:
            self.family = family_name(family)
        elif events is not None:
            self.family = "cox"
        else:
            two_valued = all(_is_two_valued(given, at) for at in range(count))
            self.family = "binomial" if two_valued else "gaussian"
        self._sentence = ""
        self.event = self._code_events(events, typed, count)
        if self.family == "binomial":
            frame = pd.DataFrame(given)
            if isinstance(given, np.ndarray) and count == 1:
                frame.columns = pd.Index([name], tupleize_cols=False)
            self.values = np.column_stack([self._code(column) for _, column in frame.items()])
        else:
            self.values = given if isinstance(given, np.ndarray) else _numbers(given)

    def _code_events(self, events: Columns | None, typed: Any, outcomes: int) -> np.ndarray | None:
        if events is None and self.family == "cox":
            raise InputError(
                "The cox family needs event (--event): a column that tells events from censored "
                "times. If no time is censored, give a column of ones."
            )
        if events is None:
            return None
        if self.family != "cox":
            raise InputError(f"event belongs to the cox family, not {self.family}. Leave one out.")
        if outcomes > 1:
            raise InputError("A Cox model takes one column of times. Call it for each outcome.")
        column, by_name = one_column(events, "event"), isinstance(typed, str)
        value = split_event(typed)[1] if by_name and typed != column.name else None
        indicator, self._sentence = code_event(column, value, by_name)
        return indicator

    def _code(self, column: pd.Series) -> np.ndarray:
        if len(levels := list(levels_of(column).values())) == 2:
            indicator, self._sentence = code_response(column)
            return indicator
        if len(levels) < 2 and len(self.names) > 1:
            return np.where(column.isna(), np.nan, 0)  # to be skipped, as a constant
        raise InputError(
            f"A binomial response needs two values, but {column.name or 'y'!r} has "
            f"{counted(len(levels), 'value')}: {listed(levels, 6)}. Recode it, or choose another "
            "family."
        )

    def describe(self, rows: np.ndarray) -> list[str]:
        if self.family == "gaussian":
            return []
        model = f"Model: {MODELS[self.family]} ({self.family})."
        if len(self.names) > 1 and self.family == "binomial":
            return [f"{model} Each event is the larger value, or the word that says so."]
        if self.family == "poisson":
            return [model]
        events = (self.values[:, 0] if self.event is None else self.event)[rows].sum()
        return [f"{model} {self._sentence}, in {counted(int(events), 'row')}."]


def family_name(typed: object) -> str:
    alias = {"logistic": "binomial", "linear": "gaussian"}.get(str(typed).strip().lower(), typed)
    return options.one_of("family", alias, tuple(MODELS))


def has_two_values(y: np.ndarray) -> bool:
    y = y[~np.isnan(y)].astype(float, copy=False)
    if len(y) < 3 or len(set(y[:8].tolist())) > 2:
        return False
    low, high = y.min(), y.max()
    return bool(np.isfinite(high - low) and low < high and ((y == low) | (y == high)).all())


def _is_two_valued(given: Columns, at: int) -> bool:
    if isinstance(given, np.ndarray):
        return has_two_values(given[:, at])
    return len(given) > 2 and len(levels_of(given.iloc[:, at])) == 2


def _numbers(given: pd.DataFrame) -> np.ndarray:
    try:
        return numeric_columns(given)
    except InputError:
        levels = list(levels_of(given.iloc[:, 0]).values())
        if given.shape[1] > 1 or any(character.isdigit() for character in "".join(levels)):
            raise
        raise InputError(
            f"The response {given.columns[0]!r} has {counted(len(levels), 'value')} in words: "
            f"{listed(levels, 6)}. It must be numbers, or two values for the binomial family."
        ) from None
