"""The performance measures of a method, after Morris, White and Crowther (2019).

Where a replication has several targets they are pooled, and the replication stays the unit.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from simstudy.core.measure import Measure, Median
from simstudy.core.outputs import STANDARD
from simstudy.core.records import Records
from simstudy.measures.tally import Terms


def pooled(reported: np.ndarray, *values: np.ndarray) -> Terms:
    """For each replication: the number of targets reported, and the sums of `values` over them."""
    if reported.shape[1] == 1:
        return [reported[:, 0], *(value[:, 0] for value in values)]
    # A running sum has the same bits however many blanks pad the row.
    sums = [np.where(reported, value, 0).cumsum(axis=1)[:, -1:].sum(axis=1) for value in values]
    return [reported.sum(axis=1), *sums]


def _root(square: np.ndarray) -> np.ndarray:
    return np.sqrt(np.where(square.real < 0, 0, square))


def _root_mean(count: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return _root(squares / count)


def _standard_deviation(count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return _root((squares - total * total / count) / (count - 1))


def _error(records: Records) -> np.ndarray:
    estimate, target = records.by_target("estimate", "target")
    return estimate - target if "target" in records.arrays else estimate


def _errors(powers: tuple[int, ...], records: Records, level: float, centre: float = 0) -> Terms:
    error = _error(records) - centre
    return pooled(~np.isnan(error), *(error if power == 1 else error * error for power in powers))


def _centred(pieces: Iterable[Records]) -> Measure:
    """Squares about the first error do not cancel, however large the bias is."""
    errors = (value for error in map(_error, pieces) for value in error[np.isfinite(error)][:1])
    terms = partial(_errors, (1, 2), centre=next(errors, 0))
    return replace(_EMPIRICAL_SE, terms=terms)


def _squared_se(records: Records, level: float) -> Terms:
    (se,) = records.by_target("se")
    return pooled(~np.isnan(se), se * se)


def _covers(records: Records, level: float) -> Terms:
    lower, upper, target = records.by_target("lower", "upper", "target")
    reported = ~(np.isnan(lower) | np.isnan(upper) | np.isnan(target))
    return pooled(reported, (lower <= target) & (target <= upper))


def _lengths(records: Records) -> np.ndarray:
    lower, upper = records.by_target("lower", "upper")
    return np.where(np.isinf(lower) & (lower == upper), np.inf, upper - lower)


def _is_infinite(records: Records, level: float) -> Terms:
    lengths = _lengths(records)
    return pooled(~np.isnan(lengths), np.isinf(lengths))


def _rejects(records: Records, level: float) -> Terms:
    (p_value,) = records.by_target("p_value")
    return pooled(~np.isnan(p_value), p_value <= level)


class _Selection:
    """Counts for each replication."""

    def __init__(self, records: Records) -> None:
        selected, relevant = records.by_target("selected", "relevant")
        self.reported = selected[:, 0] >= 0
        self.judged = self.reported & (relevant[:, 0] >= 0)
        self.size, self.true = (selected > 0).sum(axis=1), (relevant > 0).sum(axis=1)
        self.found = ((selected > 0) & (relevant > 0)).sum(axis=1)
        self.false = self.size - self.found


def _false_share(records: Records, level: float) -> Terms:
    own = _Selection(records)
    return [own.judged, own.false / np.maximum(own.size, 1)]


def _any_false(records: Records, level: float) -> Terms:
    own = _Selection(records)
    return [own.judged, own.false > 0]


def _found(records: Records, level: float) -> Terms:
    own = _Selection(records)
    return [own.true * own.judged, own.found]


def _is_exact(records: Records, level: float) -> Terms:
    own = _Selection(records)
    return [own.judged, (own.false == 0) & (own.found == own.true)]


def _size(records: Records, level: float) -> Terms:
    own = _Selection(records)
    return [own.reported, own.size]


_ERROR, _INTERVAL, _JUDGED = ("estimate", "target"), ("lower", "upper"), ("selected", "relevant")
_EMPIRICAL_SE = Measure(
    "empirical_se",
    "Empirical SE",
    ("estimate",),
    partial(_errors, (1, 2)),
    _standard_deviation,
    fitted=_centred,
)
_ALL: list[Measure | Median] = [
    Measure("bias", "Bias", _ERROR, partial(_errors, (1,))),
    _EMPIRICAL_SE,
    Measure("rmse", "RMSE", _ERROR, partial(_errors, (2,)), _root_mean),
    Measure("model_se", "Model SE", ("se",), _squared_se, _root_mean),
    Measure("coverage", "Coverage", (*_INTERVAL, "target"), _covers, proportion=True),
    Median("median_length", "Median length", _INTERVAL, _lengths),
    Measure("infinite", "Infinite intervals", _INTERVAL, _is_infinite, proportion=True),
    Measure(
        "rejection_rate", "Rejection rate", ("p_value",), _rejects, proportion=True, by_level=True
    ),
    Measure("fdr", "False discovery rate", _JUDGED, _false_share, proportion=True),
    Measure("fwer", "Family-wise error", _JUDGED, _any_false, proportion=True),
    Measure("power", "Power", _JUDGED, _found, proportion=True),
    Measure("exact_model", "Exact model", _JUDGED, _is_exact, proportion=True),
    Measure("model_size", "Model size", ("selected",), _size),
]
MEASURES = {measure.name: measure for measure in _ALL}


def _own_number(name: str, records: Records, level: float) -> Terms:
    (value,) = records.by_target(name)
    return pooled(~np.isnan(value), value)


def own_mean(name: str) -> Measure:
    return Measure(name, name, (name,), partial(_own_number, name))


def applicable(stored: Collection[str]) -> dict[str, Measure | Median]:
    """The measures that these arrays supply: the standard ones, then the means of any others."""
    found = {name: item for name, item in MEASURES.items() if set(item.needs) <= set(stored)}
    for name in sorted(set(stored) - set(STANDARD)):
        shown = f"{name}_returned" if name in found else name
        found[shown] = replace(own_mean(name), name=shown, label=shown)
    return found
