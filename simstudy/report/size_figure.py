"""True against nominal size, far into the tail, and the family-wise error that follows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from simstudy import style
from simstudy.measures.proportions import FAMILY_LEVEL, familywise, wilson
from simstudy.report.estimates import estimate_of
from simstudy.report.keys import distinct
from simstudy.report.panels import REFERENCE, Plan, Trend, nudge
from simstudy.report.summary_table import shows_familywise
from simstudy.study.columns import Row

_HAS_THEORY = {"design": "orthogonal", "k0": 0, "sigma": "known", "noise": "normal", "step": 1}
_LOG_RATIO = 30  # beyond it, a linear scale would hide the larger levels


def size_figure(plan: Plan) -> style.Figure:
    panels = plan.panels()
    lines = 1 + shows_familywise(plan.rows, plan.study)
    figure = plan.new_figure(max(5.5, 0.7 + 2.5 * len(panels)), 1.4 + 2.2 * lines)
    grid = figure.subplots(lines, len(panels), sharex=True, sharey="row", squeeze=False)
    levels = sorted(distinct(plan.rows, "level"), reverse=True)
    measure = "rejection_rate" if plan.study.has_methods else "tail"
    legend: dict[str, Any] = {}
    guides: dict[str, Any] = {}
    for (title, rows), column in zip(panels, grid.T, strict=True):
        for curve in plan.curves(rows):
            curve.rows.sort(key=lambda row: row["level"])
            legend[curve.name] = _draw_curve(column, curve, measure)
            guides |= _draw_theory(column, curve.rows)
            if lines == 2:
                guides |= _draw_published(column[1], curve.rows, plan)
        for axes, nominal in zip(column, (1, FAMILY_LEVEL), strict=False):
            guides["Nominal"] = axes.axhline(nominal, **REFERENCE)
        column[0].set_title(title)
        column[-1].set(xscale="log", xlim=(levels[0] * 2, levels[-1] / 2))
        column[-1].set_xlabel(style.plain(plan.axis_label("x") or "Nominal level"))
        ticks = levels[:: 1 + len(levels) // 6]
        column[-1].set_xticks(ticks, [plan.labels.value("level", level) for level in ticks])
        column[-1].xaxis.set_minor_locator(NullLocator())
    names = [
        style.plain(plan.axis_label("y") or "Rejection rate / level"),
        f"Family-wise error of\n{FAMILY_LEVEL} / level tests",
    ]
    for axes, name in zip(grid[:, 0], names, strict=False):
        axes.set(ylabel=name, ylim=(0, None))
    ratios = [estimate_of(row, measure).value / row["level"] for row in plan.rows]
    if all(ratio > 0 for ratio in ratios) and max(ratios) > _LOG_RATIO:
        grid[0, 0].set(ylim=(min(*ratios, 1) / 1.5, 1.5 * max(ratios)), yscale="log")
    plan.finish(figure, legend | guides, *plan.caption())
    return figure


def _views(size: np.ndarray, level: np.ndarray) -> list[np.ndarray]:
    return [size / level, np.where(level <= FAMILY_LEVEL, familywise(size, level), np.nan)]


def _draw_curve(column: np.ndarray, curve: Trend, measure: str) -> Any:
    level = np.array([row["level"] for row in curve.rows])
    found = [estimate_of(row, measure) for row in curve.rows]
    views = _views(np.array([(item.value, *item.interval()) for item in found]).T, level)
    for axes, (value, low, high) in zip(column, views, strict=False):
        handle = axes.errorbar(level, value, np.abs([value - low, high - value]), **curve.look)
        nudge(axes, handle.get_children(), curve.offset)
    return handle


def _draw_theory(column: np.ndarray, rows: list[Row]) -> dict[str, Any]:
    wanted = _HAS_THEORY | {"statistic": "covariance"}
    is_lasso = rows[0].get("family") in (None, "gaussian") and not rows[0].get("ridge")
    if not (is_lasso and wanted.items() <= rows[0].items()):
        return {}
    from simstudy.inference.theory import orthogonal_size

    level = np.array([row["level"] for row in rows])
    size = np.array([orthogonal_size(rows[0]["p"], one) for one in level])
    for axes, value in zip(column, _views(size, level), strict=False):
        (line,) = axes.plot(level, value, "_", color="black", markersize=13, zorder=1)
    return {"Theory": line}


def _draw_published(axes: Axes, rows: list[Row], plan: Plan) -> dict[str, Any]:
    source = plan.study.file.published
    rows = [row for row in rows if "familywise" in row["published"]]
    if not (source and rows):
        return {}
    value = np.array([row["published"]["familywise"] for row in rows])
    errors = np.abs(np.array(wilson(value, np.array(source.replications))) - value)
    level = np.array([row["level"] for row in rows]) / 1.35  # beside ours, not on top
    handle = axes.errorbar(level, value, errors, fmt="o", color=style.GREY, mfc="white", lw=0.7)
    return {"Published": handle}
