"""Place published values in the sampling distribution of a study of their size."""

import csv
import logging
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from simstudy.core.records import side_by_side
from simstudy.core.scenario import Series, short_hash
from simstudy.measures.moments import statistic_tallies
from simstudy.measures.proportions import familywise
from simstudy.measures.tally import Tally, group_sums
from simstudy.study.columns import Row, after_keys
from simstudy.study.spec.published import Published
from simstudy.study.spec.schema import StudyFile
from simstudy.study.spec.study import Study
from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries.aggregate import draws_id, measures_of, method_tallies
from simstudy.study.summaries.results import Results
from simstudy.study.summaries.tables import read_rows

RESAMPLES = 10_000
_GROUPS = 20  # a resampled study is this many runs of consecutive draws
_MOST_RUNS = 400_000
_SINGLES = 65_536  # the fewest draws from which a study's remainder is resampled

_FOUND = ("simulated", "true_se", "lower", "upper", "percentile", "chance")

Law = tuple[Any, np.ndarray, Any]  # our estimate, resampled studies, and errors of our estimate


def audit_columns(study: Study) -> list[str]:
    about = [key for key in study.row_keys if key != "measure"]
    values = ["measure", "published", "printed_se", *_FOUND, "replications", "inputs"]
    return after_keys(study.keys, [*about, *values], "audit.csv")


def audit(results: Results, published: list[Published], rows: list[Row], saved: Path) -> list[Row]:
    """Audit the values that have a row of results. Those in `saved` are reused if still valid."""
    file = results.study.file
    if not file.published or file.estimator != "plain":  # only plain draws show a study's spread
        return []
    size, earlier = file.published.replications, read_audit(saved)
    counts = {(row["draws"], row["level"], row.get("measure")): row["replications"] for row in rows}
    found: list[Row] = []
    to_do: dict[tuple[CellStore, Series, Any, int], list[Row]] = defaultdict(list)
    for item in published:
        cell = results.cell(item.scenario)
        draws = draws_id(cell, item.series, file)
        place = draws, item.level, item.measure if file.methods else None
        if (count := counts.get(place, 0)) < size:
            continue
        inputs = "a" + short_hash([draws, item.level, item.measure, item.value, count, size], 15)
        row = item.scenario.settings() | item.series.columns()
        row |= {"level": item.level, "measure": item.measure, "published": item.value}
        row |= {"printed_se": item.printed_se, "replications": count, "inputs": inputs}
        if inputs in earlier and not cell.was_replaced:
            row |= earlier[inputs]
        elif cell.gaps(item.series, count):
            continue
        else:
            to_do[cell, item.series, item.level, count].append(row)
        found.append(row)
    for (cell, series, level, count), waiting in to_do.items():
        names = {row["measure"] for row in waiting}
        with np.errstate(all="ignore"):
            tallies = _tallies(cell, series, level, count, names, file)
            laws = _sampling_laws(cell, series, tallies, count, size)
        for row in waiting:
            row |= _place(row["published"], *laws[row["measure"]])
    if min(counts.values(), default=size) < size:
        logging.getLogger("simstudy").info(
            f"Cells with fewer than the published {size:,} replications are not audited."
        )
    return found


def read_audit(path: Path) -> dict[str, Row]:
    """Saved results by the hash of their inputs; none if the file is missing or was edited."""
    try:
        return {
            row["inputs"]: {key: float(row[key] or math.nan) for key in _FOUND}
            for row in read_rows(path)
        }
    except (OSError, KeyError, TypeError, ValueError, csv.Error):
        return {}


def _tallies(
    cell: CellStore, series: Series, level: Any, count: int, names: set[str], file: StudyFile
) -> list[Tally]:
    if not file.methods:
        return statistic_tallies(cell.scenario, series, [level])
    wanted = measures_of(cell, count, file)[series]
    chosen = [item for item in wanted if item[0].name in names and item[1] == level]
    return method_tallies(cell, [series], count, chosen)


def _sampling_laws(
    cell: CellStore, series: Series, tallies: list[Tally], count: int, size: int
) -> dict[str, Law]:
    """For each measure, from studies of `size` that are resampled from the stored draws."""
    run = max(1, size // _GROUPS)
    pooled = min(count // run, _MOST_RUNS) * run

    def sums(draws: int, each: int) -> list[np.ndarray]:
        parts = list(group_sums(tallies, side_by_side(cell.read(series, draws)), each))
        return [np.hstack(own) for own in zip(*parts, strict=True)]

    runs = sums(pooled, run)
    singles = sums(min(pooled, run * math.ceil(_SINGLES / run)), 1) if size % run else []
    rng = cell.scenario.stream(f"audit {cell.scenario.key(series)}")
    resampled = np.zeros((RESAMPLES, sum(map(len, runs))))
    for source, times in ((runs, size // run), (singles, size % run)):
        table = np.ascontiguousarray(np.vstack(source).T) if times else np.empty(0)
        for _ in range(times):
            resampled += table.take(rng.integers(len(table), size=RESAMPLES), axis=0)
    studies = np.split(resampled.T, np.cumsum([len(own) for own in runs])[:-1])
    laws: dict[str, Law] = {}
    for tally, own, theirs in zip(tallies, runs, studies, strict=True):
        ours = tally.of_whole(own.sum(axis=1, keepdims=True))
        # Our own estimate is uncertain too, which widens what chance can explain.
        blur = ours.se.item() * rng.standard_normal(RESAMPLES)
        laws[tally.name] = ours.value.item(), tally.estimate(theirs).value, blur
    if series.step and (level := tallies[-1].level):
        tail, _, blur = laws["tail"]
        rates = np.clip(familywise(np.nan_to_num(np.clip(tail + blur, 0, 1)), level), 0, 1)
        laws["familywise"] = familywise(tail, level), rng.binomial(size, rates) / size, 0
    return laws


def _place(published: float, ours: float, studies: np.ndarray, blur: np.ndarray) -> Row:
    blurred = (studies + blur)[np.isfinite(studies + blur)]
    if len(blurred) < RESAMPLES / 2:
        return dict.fromkeys(_FOUND, math.nan) | {"simulated": ours}
    below = np.mean(blurred < published) + np.mean(blurred == published) / 2
    lower, upper = np.quantile(blurred, [0.025, 0.975])
    return {
        "simulated": float(ours),
        "true_se": float(np.nanstd(studies)),
        "lower": float(lower),
        "upper": float(upper),
        "percentile": float(100 * below),
        "chance": float(max(2 * min(below, 1 - below), 1 / RESAMPLES)),
    }
