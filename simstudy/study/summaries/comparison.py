"""How estimates vary between independent studies of a given number of replications."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simstudy.core import values
from simstudy.core.measure import Median
from simstudy.core.records import Records, even_runs, side_by_side
from simstudy.core.scenario import Series
from simstudy.errors import InputError
from simstudy.measures.medians import tally_for
from simstudy.measures.moments import statistic_tallies
from simstudy.measures.tally import Estimate, Sides, Tally, group_sums, whole_estimates
from simstudy.study.columns import Row, after_keys
from simstudy.study.spec.schema import StudyFile
from simstudy.study.spec.study import Study
from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries.aggregate import draws_id, measures_of, method_tallies

LEAST_REPEATS, MOST_REPEATS = 100, 1000
MOST_COUNTS = 20
DEFAULT_TARGETS = {"mean": 0.01, "variance": 0.05, "tail": 0.001}
PROPORTION_TARGET = 0.005  # a method's other measures have units, so they have no default

_FOUND = ("average", "observed_sd", "formula_se", "lower", "upper")


class Comparison(NamedTuple):
    row: Row
    repeats: np.ndarray  # the estimate from each repeat


def comparison_columns(study: Study) -> list[str]:
    about = ["method", "measure", "level"] if study.has_methods else [*study.row_keys, "measure"]
    if study.file.estimator != "plain":
        about.append("estimator")
    goals = ["published", "target_se", "needed", "draws"]
    return after_keys(
        study.keys, [*about, "replications", "repeats", *_FOUND, *goals], "compare.csv"
    )


def parse_counts(typed: object) -> list[int]:
    parts = (
        typed.split(",") if isinstance(typed, str) else np.array(typed, object, ndmin=1).tolist()
    )
    try:
        most = values.MOST_REPLICATIONS // LEAST_REPEATS
        counts = sorted(values.several(values.whole(2, most), parts))
    except ValueError as error:
        raise InputError(f"--replications {error} Give counts such as 100,500,5000.") from None
    if len(counts) > MOST_COUNTS:
        raise InputError(f"--replications takes at most {MOST_COUNTS} counts.")
    return counts


def compare_counts(
    cell: CellStore, pool: int, counts: list[int], file: StudyFile
) -> list[Comparison]:
    """Cut the first `pool` draws into disjoint, so independent, studies of each count."""
    scenario, found = cell.scenario, []
    wanted = measures_of(cell, pool, file) if file.methods else {}
    for series in scenario.series:
        if file.methods:
            tallies = method_tallies(cell, [series], pool, wanted[series])
        else:
            tallies = statistic_tallies(scenario, series, file.levels)
        medians = {
            item.name: item for item, _ in wanted.get(series, ()) if isinstance(item, Median)
        }
        wholes = whole_estimates(tallies, side_by_side(cell.read(series, pool)))
        by_count = {
            count: _repeats(cell, series, tallies, medians, count, min(pool // count, MOST_REPEATS))
            for count in counts
        }
        about = scenario.settings() | series.columns() | {"draws": draws_id(cell, series, file)}
        if not file.methods:
            about["estimator"] = "conditional" if scenario.expectations(series) else "plain"
        for i, (tally, whole) in enumerate(zip(tallies, wholes, strict=True)):
            level = tally.level or (None if file.methods else file.levels[0])
            target = _target(tally, file)
            needed = _round_up(pool * (float(whole.se[0]) / target) ** 2) if target else None
            row = about | {"measure": tally.name, "level": level}
            row |= {"target_se": target, "needed": needed}
            found += [_spread(row | {"replications": n}, own[i]) for n, own in by_count.items()]
    return found


def _target(tally: Tally, file: StudyFile) -> float | None:
    if file.precision and tally.name.lower() in file.precision.targets:
        return file.precision.targets[tally.name.lower()]
    if file.methods:
        return PROPORTION_TARGET if tally.proportion else None
    return DEFAULT_TARGETS[tally.name]


def _repeats(
    cell: CellStore,
    series: Series,
    tallies: list[Tally],
    medians: dict[str, Median],
    count: int,
    repeats: int,
) -> list[Estimate]:
    with np.errstate(all="ignore"):
        parts = list(group_sums(tallies, side_by_side(cell.read(series, count * repeats)), count))
        found = [
            tally.estimate(np.hstack([part[i] for part in parts]))
            for i, tally in enumerate(tallies)
        ]
    for i, tally in enumerate(tallies):
        if median := medians.get(tally.name):  # which no sums give
            runs = even_runs(cell.read(series, count * repeats, median.needs), count)
            found[i] = Estimate(*np.hstack([_median_of(median, run) for run in runs]))
    return found


def _median_of(median: Median, run: Records) -> Estimate:
    def read(only: Collection[str] | None) -> list[Sides]:
        return [(run,)]

    return whole_estimates([tally_for(median, None, read, 1)], [(run,)])[0]


def _spread(row: Row, repeats: Estimate) -> Comparison:
    kept = np.isfinite(repeats.value) & np.isfinite(repeats.se)
    estimate, error = repeats.value[kept], repeats.se[kept]
    found = [math.nan] * len(_FOUND)
    if len(estimate) > 1:
        found = [estimate.mean(), estimate.std(ddof=1), np.sqrt(np.mean(error**2))]
        found += list(np.quantile(estimate, [0.025, 0.975]))
    spread = {"repeats": len(estimate)} | dict(zip(_FOUND, map(float, found), strict=True))
    return Comparison(row | spread, estimate)


def _round_up(needed: float) -> int | None:
    """To two digits; unknown where the draws show no spread to go by."""
    if not 0 < needed < math.inf:
        return None
    unit = 10 ** max(0, math.floor(math.log10(needed)) - 1)
    return math.ceil(needed / unit) * unit
