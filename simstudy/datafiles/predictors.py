"""A frame, from a file or from a Python user, as a matrix of numbers."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from simstudy.datafiles.columns import TextColumn, cell_place, leave_out
from simstudy.datafiles.table import MAX_CELLS, quoted, require_distinct
from simstudy.errors import InputError

# "ID", "idnum", "patient_id", "PatientID" and "subject no", but not "lipid" or "URIC_ACID".
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id([\W_]?(no\.?|nr|num|number|code))?|id[\W_].*|mrn|seqn|[ep]id|subj"
    r"|(study|pat|u?subj|person|respondent|serial)[\W_]?(id|no\.?|nr|num|number)"
    r"|(patient|subject|participant|sample|record|case)[\W_]?(id|no\.?|nr|num|number)?)"
    r"|.*[a-z]I[Dd]"
)
# These name an ID only over a count of the rows. R calls a saved column of row numbers X.
_COUNTER_NAME = re.compile(r"(?i:n[or]\.?|num(ber)?|#|index|idx|obs|row|unnamed: .*)|X(\.\d)?")
_FEW_IDS = 10
_PROBLEMS_SHOWN = 12


def has_id_name(name: Hashable) -> bool:
    return bool(_ID_NAME.fullmatch(str(name)))


def missing_cells(frame: pd.DataFrame) -> np.ndarray:
    """Whether each cell is missing. Blank text is."""
    missing = frame.isna().to_numpy(dtype=bool, copy=True)
    for at in _positions_outside(frame, "biufmM"):
        missing[:, at] = TextColumn(frame.iloc[:, at]).codes < 0
    return missing


def missing_rows(frame: pd.DataFrame) -> np.ndarray:
    return np.asarray(missing_cells(frame).any(axis=1))


def encode(frame: pd.DataFrame, *, chosen: bool = False) -> tuple[np.ndarray, list[Hashable]]:
    """The predictors and their names, with indicators named `column=level` for categories.

    The frame has no missing values. The matrix may be a read-only view of it. Where the user has
    `chosen` the columns, none is refused for its name.
    """
    if not chosen:
        refuse_numeric_ids(frame)
    matrix, categories = _predictors(frame, {})
    _refuse_cells(~np.isfinite(matrix), matrix, frame)
    names = _distinct_names(frame)
    if not categories:
        return matrix, names

    blocks: list[np.ndarray] = []
    encoded: list[Hashable] = []
    start = 0
    for at, column in categories.items():
        indicators, indicator_names = column.indicators()
        blocks += [matrix[:, start:at], indicators]
        encoded += names[start:at] + indicator_names
        start = at + 1
    encoded += names[start:]
    require_distinct(encoded)
    return np.hstack([*blocks, matrix[:, start:]]), encoded


def encode_if_plain(frame: pd.DataFrame) -> tuple[np.ndarray, list[Hashable]] | None:
    """`encode` with one look at the chosen columns, if they hold finite numbers throughout."""
    if _positions_outside(frame, "biuf"):
        return None
    matrix = frame.to_numpy(dtype=float)
    return (matrix, _distinct_names(frame)) if np.isfinite(matrix).all() else None


def _distinct_names(frame: pd.DataFrame) -> list[Hashable]:
    names = frame.columns.tolist()
    if not frame.columns.is_unique:
        require_distinct(names)
    return names


def reference_levels(frame: pd.DataFrame) -> list[str]:
    """What the indicators of `encode` are measured against."""
    _, categories = _predictors(frame, {})
    varied = [column for column in categories.values() if len(column.levels) > 1]
    return [f"{column.name}={column.levels[column.order()[0]]}" for column in varied]


def numeric_columns(frame: pd.DataFrame) -> np.ndarray:
    """The responses, with NaN for missing values. The matrix may be a read-only view."""
    matrix, others = _split(frame, "iuf")
    for at, column in others.items():
        if (values := column.numbers(as_predictor=False)) is None:
            raise InputError(
                f"Column {column.name!r} holds values such as {quoted(column.levels[0])}, but the "
                "response must be numbers. Give times as a number of days, and test a yes-or-no "
                "outcome apart from measurements."
            )
        matrix[:, at] = values
    _refuse_cells(np.isinf(matrix), matrix, frame)
    return matrix


def _positions_outside(frame: pd.DataFrame, kinds: str) -> list[int]:
    """The columns whose dtype is of none of NumPy's `kinds`."""
    dtypes = frame.dtypes.tolist()
    other = {dtype for dtype in set(dtypes) if dtype.kind not in kinds}
    return [at for at, dtype in enumerate(dtypes) if dtype in other] if other else []


def _split(frame: pd.DataFrame, kinds: str) -> tuple[np.ndarray, dict[int, TextColumn]]:
    """The columns of NumPy's `kinds` in a matrix, and the others, which are NaN in the matrix."""
    others = _positions_outside(frame, kinds)
    if not others:
        return frame.to_numpy(dtype=float), {}
    numeric = np.delete(np.arange(frame.shape[1]), others)
    matrix = np.full(frame.shape, np.nan)
    matrix[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
    columns = {at: TextColumn(frame.iloc[:, at]) for at in others}
    return matrix, {at: column for at, column in columns.items() if column.levels}


def _predictors(
    frame: pd.DataFrame, problems: dict[Hashable, str]
) -> tuple[np.ndarray, dict[int, TextColumn]]:
    """The frame as numbers, and its categories. One error names every column that is neither."""
    matrix, others = _split(frame, "biuf")
    categories = {}
    for at, column in others.items():
        try:
            if (values := column.numbers(as_predictor=True)) is None:
                column.require_categories()
                categories[at], values = column, np.where(column.codes < 0, np.nan, 0)
            matrix[:, at] = values
        except InputError as error:
            problems[column.name] = str(error)
    if problems:
        raise InputError(
            "\n".join([*list(problems.values())[:_PROBLEMS_SHOWN], leave_out(problems)])
        )
    if len(frame) * sum(len(column.levels) - 1 for column in categories.values()) > MAX_CELLS:
        largest = max(categories.values(), key=lambda column: len(column.levels))
        raise InputError(
            f"The categories need more than {MAX_CELLS:,} cells of indicators; column "
            f"{largest.name!r} has the most. {leave_out([largest.name])}"
        )
    return matrix, categories


def _refuse_cells(bad: np.ndarray, matrix: np.ndarray, frame: pd.DataFrame) -> None:
    if bad.any():
        row, at = np.unravel_index(bad.argmax(), bad.shape)
        value = "missing" if np.isnan(matrix[row, at]) else "infinite"
        raise InputError(
            f"{cell_place(frame.index, int(row), frame.columns.tolist()[at])}: the value is "
            f"{value}. Correct it, or leave the row out."
        )


def refuse_numeric_ids(frame: pd.DataFrame) -> None:
    """Refuse many whole numbers under the name of an ID. Either alone may be a predictor."""
    problems: dict[Hashable, str] = {}
    numbers = frame.select_dtypes("number", exclude="timedelta")
    first = numbers.iloc[:1].to_numpy(dtype=float, na_value=np.nan).ravel()
    names = numbers.columns.tolist()
    for at in np.flatnonzero((first == np.rint(first)) | np.isnan(first)).tolist():
        is_counter = frame.shape[1] > 1 and _COUNTER_NAME.fullmatch(str(names[at]))
        if not (is_counter or has_id_name(names[at])):
            continue
        column = numbers.iloc[:, at].dropna().to_numpy(dtype=float)
        values, rows = np.unique(column), len(column)
        if rows < 3 or (values != np.rint(values)).any():
            continue
        # A count has gaps where rows were left out, but still rises.
        span = 1.5 * rows if rows > _FEW_IDS and (np.diff(column) > 0).all() else rows
        counts_rows = len(values) == rows and np.ptp(values) < span
        if counts_rows if is_counter else len(values) > min(rows - 1, _FEW_IDS):
            problems[names[at]] = (
                f"Column {names[at]!r} looks like an ID: it has {len(values):,} different whole "
                f"numbers in {rows:,} rows. If it is a measurement, rename it, or list it in "
                "--predictors."
            )
    if problems:
        _predictors(frame, problems)  # raises, with what else is wrong
