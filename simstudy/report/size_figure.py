"""True against nominal size, far into the tail, and the family-wise error that follows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from simstudy import style
from simstudy.inference.theory import orthogonal_size
from simstudy.measures.proportions import FAMILY_LEVEL, familywise, wilson
from simstudy.report import labels
from simstudy.report.panels import REFERENCE, Plan, finish
from simstudy.report.summary_table import shows_familywise
from simstudy.study.columns import Row

_HAS_THEORY = {"design": "orthogonal", "k0": 0, "sigma": "known", "noise": "normal", "step": 1}


def size_figure(plan: Plan) -> style.Figure:
    panels = plan.panels()
    lines = 1 + shows_familywise(plan.rows, plan.study)
    figure = style.new_figure(max(5.5, 0.7 + 2.5 * len(panels)), 1.3 + 2.2 * lines)
    grid = figure.subplots(lines, len(panels), sharex=True, sharey="row", squeeze=False)
    levels = sorted(labels.distinct(plan.rows, "level"), reverse=True)
    legend: dict[str, Any] = {}
    guides: dict[str, Any] = {}
    for (title, rows), column in zip(panels, grid.T, strict=True):
        for name, _, look, curve in plan.curves(rows):
            curve = sorted(curve, key=lambda row: row["level"])
            legend[name] = _draw_curve(column, curve, look)
            guides |= _draw_theory(column, curve)
            if lines == 2:
                guides |= _draw_published(column[1], curve, plan)
        for axes, nominal in zip(column, (1, FAMILY_LEVEL), strict=False):
            guides["Nominal"] = axes.axhline(nominal, **REFERENCE)
        column[0].set_title(title)
        column[-1].set(xscale="log", xlabel="Nominal level", xlim=(levels[0] * 2, levels[-1] / 2))
        column[-1].set_xticks(levels, [f"{level:g}" for level in levels])
        column[-1].xaxis.set_minor_locator(NullLocator())
    names = ["Rejection rate / level", f"Family-wise error of\n{FAMILY_LEVEL} / level tests"]
    for axes, name in zip(grid[:, 0], names, strict=False):
        axes.set(ylabel=name, ylim=(0, None))
    title = f"{plan.study.file.title or plan.study.name}, with 95% intervals"
    finish(figure, title, plan.setting(), legend | guides)
    return figure


def _views(size: np.ndarray, level: np.ndarray) -> list[np.ndarray]:
    return [size / level, np.where(level <= FAMILY_LEVEL, familywise(size, level), np.nan)]


def _draw_curve(column: np.ndarray, rows: list[Row], look: dict[str, Any]) -> Any:
    level, tail, used = np.array([[row[k] for row in rows] for k in ("level", "tail", "used")])
    views = _views(np.array([tail, *wilson(tail, used)]), level)
    for axes, (value, low, high) in zip(column, views, strict=False):
        handle = axes.errorbar(level, value, np.abs([value - low, high - value]), **look)
    return handle


def _draw_theory(column: np.ndarray, rows: list[Row]) -> dict[str, Any]:
    if not (_HAS_THEORY | {"statistic": "covariance"}).items() <= rows[0].items():
        return {}
    level = np.array([row["level"] for row in rows])
    size = np.array([orthogonal_size(rows[0]["p"], one) for one in level])
    for axes, value in zip(column, _views(size, level), strict=False):
        (line,) = axes.plot(level, value, "_", color="black", markersize=13, zorder=1)
    return {"Theory": line}


def _draw_published(axes: Axes, rows: list[Row], plan: Plan) -> dict[str, Any]:
    source = plan.study.file.published
    rows = [row for row in rows if "familywise" in row.get("published", {})]
    if not (source and rows):
        return {}
    value = np.array([row["published"]["familywise"] for row in rows])
    errors = np.abs(np.array(wilson(value, np.array(source.replications))) - value)
    level = np.array([row["level"] for row in rows]) / 1.35  # beside ours, not on top
    handle = axes.errorbar(level, value, errors, fmt="o", color=style.GREY, mfc="white", lw=0.7)
    return {"Published": handle}
