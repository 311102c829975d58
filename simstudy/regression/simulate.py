"""Draw any range of a cell's replications."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simstudy.core import records as outcome
from simstudy.core.plugin import REQUIRED, Plugin, PluginFailure
from simstudy.core.records import Message, Records, first_of_each_kind, join, message
from simstudy.core.scenario import Series
from simstudy.lasso.records import DROP, ENDED, ENTER
from simstudy.regression.batch import Batch
from simstudy.regression.experiment import Experiment
from simstudy.regression.explicit_batch import ExplicitBatch
from simstudy.regression.family_batch import FamilyBatch
from simstudy.regression.fixed_batch import FixedBatch
from simstudy.regression.statistics import STATISTICS, Statistic
from simstudy.regression.tree_batch import TreeBatch

SAMPLERS: dict[str, type[Batch]] = {
    "tree": TreeBatch,
    "explicit": ExplicitBatch,
    "fixed": FixedBatch,
    "orthogonal": FixedBatch,
    "family": FamilyBatch,
}

_REASON_BY_ACTION = np.zeros(3, np.uint8)
_REASON_BY_ACTION[[ENDED, DROP]] = outcome.PATH_ENDED, outcome.DROP_STEP


def simulate(
    experiment: Experiment, wanted: Sequence[Series], start: int, stop: int, *, strict: bool = False
) -> dict[Series, Records]:
    """Draw replications start to stop - 1. A plug-in's failure is recorded, unless `strict`."""
    size = experiment.chunk_size
    parts: dict[Series, list[Records]] = {series: [] for series in wanted}
    for chunk in range(start // size, -(-stop // size)):
        first = chunk * size
        rows = range(max(start - first, 0), min(stop - first, size))
        try:
            batch = SAMPLERS[experiment.sampler](experiment, chunk, rows)
        except PluginFailure as failure:
            if strict:
                raise
            for series in wanted:
                parts[series].append(_all_failed(first + rows.start, len(rows), failure))
            continue
        for series in wanted:
            name, step = series.name, series.step or 1
            if plugin := experiment.plugin(name):
                found = _plugged_in(batch, plugin, step, rows, strict)
            elif experiment.estimator == "conditional":
                found = _conditional(batch, name, step)[rows.start : rows.stop]
            else:
                found = _built_in(batch, name, step)[rows.start : rows.stop]
            if batch.warnings:
                found.status |= outcome.WARNED
                found.messages.append(message(first + rows.start, "warned", batch.warnings[0]))
            parts[series].append(found)
    return {series: join(parts[series]) for series in wanted}


def _conditional(batch: Batch, name: str, step: int) -> Records:
    conditional = STATISTICS[name].conditional
    assert conditional is not None
    arrays = conditional.given(batch, step)
    given = np.logical_and.reduce([np.isfinite(array) for array in arrays.values()])
    return Records(arrays, np.where(given, np.uint8(outcome.GIVEN), np.uint8(outcome.UNDEFINED)))


def _built_in(batch: Batch, name: str, step: int) -> Records:
    statistic = STATISTICS[name]
    with np.errstate(divide="ignore", invalid="ignore"):
        value, p_value = statistic.compute(batch, step)
    status = np.where(np.isfinite(value), np.uint8(outcome.GIVEN), np.uint8(outcome.UNDEFINED))
    if statistic.path:
        steps = getattr(batch, statistic.path)
        reasons = _REASON_BY_ACTION[steps["action"][:, step - 1]]
        status = np.where(reasons, reasons, status)
    status[list(batch.untestable)] = outcome.UNDEFINED
    missing = status != outcome.GIVEN
    arrays = {"value": value} if p_value is None else {"value": value, "p_value": p_value}
    for array in arrays.values():
        array[missing] = np.nan
    if statistic.path and batch.cell.k0:
        status |= _wrong_first(steps, batch)
    return Records(arrays, status, _why_undefined(batch, statistic, status))


def _why_undefined(batch: Batch, statistic: Statistic, status: np.ndarray) -> list[Message]:
    rows = batch.rows
    undefined = np.flatnonzero(status[rows.start : rows.stop] & outcome.REASON == outcome.UNDEFINED)
    if not len(undefined):
        return []
    row = rows.start + int(undefined[0])
    why = batch.untestable.get(row, statistic.undefined)
    return [message(batch.chunk * batch.count + row, "undefined", why)] if why else []


def _wrong_first(steps: np.ndarray, batch: Batch) -> np.ndarray:
    first, support = steps[:, : batch.cell.k0], batch.coefficients.positions[:, None]
    true = (first["action"] == ENTER) & (first["variable"][..., None] == support).any(axis=2)
    return np.where(true.all(axis=1), np.uint8(0), np.uint8(outcome.WRONG_FIRST))


def _plugged_in(batch: Batch, plugin: Plugin, step: int, rows: range, strict: bool) -> Records:
    values, status = np.full((2, len(rows)), np.nan), np.zeros(len(rows), np.uint8)
    offered: dict[str, Any] = batch.cell.settings() | {"step": step}
    messages: list[Message] = []
    for i, row in enumerate(rows):
        replication, warnings = batch.chunk * batch.count + row, list[str]()
        if "rng" in plugin.keywords:
            offered["rng"] = batch.experiment.stream(plugin.name, replication)
        if (event := batch.event(row)) is not None:
            offered["event"] = event.copy()
        elif plugin.keywords.get("event") is REQUIRED:
            offered.setdefault("event", None)
        X, y = batch.data(row)
        try:
            pair = _value_and_p(plugin.call((X.copy(), y.copy()), offered, warnings))
        except PluginFailure as failure:
            if strict:
                raise
            status[i] = outcome.FAILED
            messages.append(message(replication, "failed", failure))
        else:
            if np.isfinite(pair).all():
                values[:, i] = pair
            else:
                status[i] = outcome.UNDEFINED
                messages.append(message(replication, "undefined", f"it returned {pair}"))
        if warnings:
            status[i] |= outcome.WARNED
            messages.append(message(replication, "warned", warnings[0]))
    if batch.cell.k0:
        status |= _wrong_first(batch.lasso, batch)[rows.start : rows.stop]
    return Records({"value": values[0], "p_value": values[1]}, status, first_of_each_kind(messages))


def _value_and_p(returned: Any) -> tuple[float, float]:
    """A lone p-value is its own value. True in its place rejects at every level, False at none."""
    try:
        first, second = (
            returned if isinstance(returned, tuple) or np.ndim(returned) else [returned] * 2
        )
        value, p_value = (
            float(first),
            float(not second if np.asarray(second).dtype == bool else second),
        )
    except (TypeError, ValueError):
        raise PluginFailure(f"it returned {returned!r}, not p or (value, p)") from None
    if p_value < 0 or p_value > 1:
        raise PluginFailure(f"it returned the p-value {p_value}, which is not between 0 and 1")
    return value, p_value


def _all_failed(first: int, count: int, failure: PluginFailure) -> Records:
    status = np.full(count, outcome.FAILED, np.uint8)
    return Records({"value": np.full(count, np.nan)}, status, [message(first, "failed", failure)])
