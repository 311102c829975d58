"""When a cell is precise enough. The rule reads summaries only, so no timing can affect it."""

import math
from collections.abc import Iterator

from simstudy.measures.performance import MEASURES
from simstudy.study.columns import Row
from simstudy.study.spec.schema import StudyFile

_MOST_GROWTH = 4  # early standard errors are too rough to aim further by
_LEAST_GROWTH = 1.05
_LEAST_USED = 100  # a standard error from fewer can be small by luck
_ROUND_TO = 100


def shortfall(rows: list[Row], file: StudyFile) -> float:
    """How many times the replications the worst standard error needs; at most 1 when precise."""
    targets = file.precision.targets if file.precision else {}
    errors = _method_errors if file.methods else _statistic_errors
    return max(
        (
            (error / targets[measure]) ** 2
            for row in rows
            for measure, error in errors(row, file)
            if measure in targets
        ),
        default=0,
    )


def _statistic_errors(row: Row, file: StudyFile) -> Iterator[tuple[str, float]]:
    used, tail = row["used"], row["tail_se"]
    if file.estimator == "plain":
        # Two more hits and two more misses keep a handful of either from looking precise.
        padded = (row["tail"] * used + 2) / (used + 4)
        tail = math.sqrt(padded * (1 - padded) / used) if used and row["tail"] else math.inf
    for measure, error in (
        ("mean", row["mean_se"]),
        ("variance", row["variance_se"]),
        ("tail", tail),
    ):
        yield measure, error if used >= _LEAST_USED else math.inf


def _method_errors(row: Row, file: StudyFile) -> Iterator[tuple[str, float]]:
    """More replications cannot help a measure that is never given, or that is infinite."""
    measure, used = str(row["measure"]).lower(), row["used"]
    if row["replications"] < _LEAST_USED or 0 < used < _LEAST_USED:
        yield measure, math.inf
    elif math.isfinite(row["estimate"]) and not math.isnan(row["se"]):
        # As for a tail: two unseen hits, or misses, must not matter.
        is_share = measure in MEASURES and MEASURES[measure].proportion
        yield measure, math.hypot(row["se"], is_share * math.sqrt(2) / used)


def next_count(rows: list[Row], file: StudyFile) -> int | None:
    """The number of replications at which to look again, or None to stop."""
    if not (file.precision and rows) or (short := shortfall(rows, file)) <= 1:
        return None
    count, cap = rows[0]["replications"], file.precision.cap
    growth = min(max(short * 1.01, _LEAST_GROWTH), _MOST_GROWTH)
    return min(cap, math.ceil(count * growth / _ROUND_TO) * _ROUND_TO) if count < cap else None
