"""One way to read an estimate and its interval, from a study of statistics or of methods."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstudy.core.outputs import Z95
from simstudy.measures.performance import MEASURES
from simstudy.measures.proportions import wilson
from simstudy.report.keys import distinct, grouped
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.text import with_error

# Measures that are read together, by what a method must return for them.
FAMILIES = {
    "estimates": ("bias", "empirical_se", "model_se", "rmse"),
    "intervals": ("coverage", "median_length", "infinite"),
    "tests": ("rejection_rate",),
    "selection": ("fdr", "fwer", "power", "exact_model", "model_size"),
}
_ROUNDING = 1e-7  # an error is the root of a sum of squares, so has half a float's digits
_MOST_OWN = 4  # of a method's own numbers in one family
_PROPORTIONS = {"tail", *(name for name, measure in MEASURES.items() if measure.proportion)}


class ShownEstimate(NamedTuple):
    value: float = math.nan
    se: float = math.nan
    used: int = 0
    is_proportion: bool = False

    def interval(self) -> tuple[float, float]:
        """At 95%. A proportion's is Wilson's, at the count of trials that its error stands for."""
        value, se = self.value, self.se
        if self.is_proportion and self.used and (se > 0 or value in (0, 1)):
            trials = self.used if value in (0, 1) else value * (1 - value) / se**2
            low, high = wilson(np.array(value), np.array(trials))
            return float(low), float(high)
        return value - Z95 * se, value + Z95 * se

    def rounded(self) -> tuple[str, str]:
        """With its error; or, where none or all were hits, as a 95% limit."""
        if not self.is_limit:
            return with_error(self.value, self.se)
        limit = self._replace(value=0).interval()[1]
        digits = 1 - math.floor(math.log10(limit))
        return f">{1 - limit:.{digits}f}" if self.value else f"<{limit:.{digits}f}", ""

    @property
    def is_limit(self) -> bool:
        return self.is_proportion and self.used > 0 and self.value in (0, 1)


def side_by_side(rows: Sequence[Row], study: Study) -> list[Row]:
    """A row for each cell, method and level, as statistics have, with its rows under "measures"."""
    found = []
    for own in grouped(rows, ["draws"]).values():
        about = {key: own[0].get(key) for key in (*study.keys, "method", "draws")}
        about |= {key: own[0][key] for key in ("replications", "failed")}
        for level in distinct(own, "level") or [None]:
            measures = {row["measure"]: row for row in own if row["level"] in (None, level)}
            found.append(about | {"level": level, "measures": measures})
    return found


def estimate_of(row: Row, measure: str) -> ShownEstimate:
    """From a statistic's row, or from one of `side_by_side`; blank if the method lacks it."""
    count = row["replications"]
    if measure in row.get("measures", ()):
        return own_estimate(row["measures"][measure])
    if measure == ("failed" if "measures" in row else "discarded"):
        share = row["failed"] / count if measure == "failed" else 1 - row["used"] / count
        return ShownEstimate(share, math.sqrt(share * (1 - share) / count), count, True)
    if "measures" in row:
        return ShownEstimate()
    return ShownEstimate(row[measure], row[f"{measure}_se"], row["used"], measure in _PROPORTIONS)


def own_estimate(row: Row) -> ShownEstimate:
    """From a row of performance.csv."""
    is_proportion = row["measure"] in _PROPORTIONS and row["measure"] in MEASURES
    return ShownEstimate(row["estimate"], row["se"], row["used"], is_proportion)


def difference_of(row: Row, measure: str) -> ShownEstimate:
    own = row["measures"].get(measure)
    return own_difference(own) if own else ShownEstimate()


def own_difference(row: Row) -> ShownEstimate:
    """Two methods that agree differ by rounding alone, and that is shown as 0."""
    found = ShownEstimate(row["difference"], row["difference_se"], row["used"])
    noise = _ROUNDING * math.hypot(row["estimate"], row["se"])
    if found.se < noise < math.inf:
        return found._replace(value=0 if abs(found.value) < noise else found.value, se=0)
    return found


def by_family(measures: Sequence[str]) -> dict[str, list[str]]:
    found = {name: [m for m in family if m in measures] for name, family in FAMILIES.items()}
    own = [name for name in measures if not any(name in family for family in FAMILIES.values())]
    for start in range(0, len(own), _MOST_OWN):
        found[f"own_{start // _MOST_OWN + 1}" if start else "own"] = own[start : start + _MOST_OWN]
    return {name: family for name, family in found.items() if family}


def has_signal(row: Row) -> bool:
    return bool(row.get("signal") or row.get("r2") or np.any(row.get("beta") or 0))


def is_about_power(rows: Sequence[Row], study: Study) -> bool:
    """Whether some statistic is seen where its null fails, so that its moments say little."""
    return not study.has_methods and not study.discards and any(map(has_signal, rows))
