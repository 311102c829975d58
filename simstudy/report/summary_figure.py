"""Mean, variance and tail probability against one key, with 95% intervals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simstudy import style
from simstudy.core.outputs import Z95
from simstudy.measures.proportions import wilson
from simstudy.regression.statistics import reference_law
from simstudy.report import labels
from simstudy.report.panels import MEASURE_NAMES, REFERENCE, Plan, axis_name, finish
from simstudy.study.columns import Row

_LAWS = {
    "exponential": ("Exp(1)", {"mean": 1, "variance": 1}),
    "chi-squared": ("Chi-squared(1)", {"mean": 1, "variance": 2}),
}


def summary_figure(plan: Plan) -> style.Figure:
    panels, x = plan.panels(), plan.x or "statistic"
    height = 1.85 if len(plan.measures) > 1 else 2.7
    figure = style.new_figure(max(5.5, 0.7 + 2.3 * len(panels)), 1.3 + height * len(plan.measures))
    grid = figure.subplots(
        len(plan.measures), len(panels), sharex=True, sharey="row", squeeze=False
    )
    scale = _Scale(x, labels.distinct(plan.rows, x))
    legend: dict[str, Any] = {}
    guides: dict[str, Any] = {}
    for measure, row_of_axes in zip(plan.measures, grid, strict=True):
        for (_, rows), axes in zip(panels, row_of_axes, strict=True):
            for name, index, look, curve in plan.curves(rows):
                shift = scale.spread * (index - (plan.colours - 1) / 2) / plan.colours
                legend[name] = _draw_curve(axes, curve, measure, scale, shift, look, guides)
                _draw_published(axes, plan, curve, measure, scale, shift, look, guides)
            _draw_reference(axes, rows, measure, guides)
        power = measure == "tail" and not plan.study.discards
        row_of_axes[0].set_ylabel("Rejection rate" if power else MEASURE_NAMES[measure])
    for (title, _), top, bottom in zip(panels, grid[0], grid[-1], strict=True):
        top.set_title(title)
        scale.label(bottom)
    title = f"{plan.study.file.title or plan.study.name}, with 95% intervals"
    finish(figure, title, plan.setting(), legend | guides)
    return figure


class _Scale:
    """Evenly spaced numbers sit at their values; words, and uneven lists, side by side."""

    def __init__(self, key: str, values: list[Any]) -> None:
        self.key = key
        self.ordered = all(isinstance(value, int | float) for value in values)
        self.values = sorted(values) if self.ordered else values
        gaps = np.diff(self.values) if self.ordered else np.empty(0)
        self.to_scale = len(gaps) > 0 and gaps.max() <= 2.5 * gaps.min()
        self.spread = 0.55 * (gaps.min() if self.to_scale else 1)
        self._places = {v: v if self.to_scale else i for i, v in enumerate(self.values)}

    def place(self, rows: list[Row]) -> np.ndarray:
        return np.array([self._places[row[self.key]] for row in rows], float)

    def label(self, axes: Axes) -> None:
        axes.set_xlabel(axis_name(self.key))
        if not self.to_scale:
            axes.set_xlim(-0.5, max(len(self.values), 1) - 0.5)
        if len(self.values) <= 9 or not self.to_scale:
            marked = self.values[:: 1 + len(self.values) // 10 if self.ordered else 1]
            names = [style.plain(labels.value_label(self.key, value)) for value in marked]
            crowded = len(names) * max(map(len, names), default=0) > 32
            slanted: Any = {"rotation": 30, "ha": "right"} if crowded else {}
            axes.set_xticks([self._places[value] for value in marked], names, **slanted)


def _estimate(rows: list[Row], measure: str, size: int | None = None) -> np.ndarray:
    """The estimates and their intervals; or, with `size`, those of a study that large."""

    def column(key: str) -> np.ndarray:
        return np.array([row[key] for row in rows], float)

    used, drawn = column("used"), column("replications")
    shrink = 1 if size is None else size / drawn
    if measure == "discarded":
        return np.array([1 - used / drawn, *wilson(1 - used / drawn, drawn)])
    value = column(measure)
    if measure == "tail" and size is None:
        return np.array([value, *wilson(value, used)])
    half = Z95 * column(f"{measure}_se") / np.sqrt(shrink)
    return np.array([value, value - half, value + half])


def _draw_curve(
    axes: Axes,
    rows: list[Row],
    measure: str,
    scale: _Scale,
    shift: float,
    look: dict[str, Any],
    guides: dict[str, Any],
) -> Any:
    placed = [row for row in rows if row.get(scale.key) is not None]
    for row in rows:
        # A cell without this key holds for all its values. No signal gives the test's true size.
        is_size = scale.key == "signal" and measure == "tail" and not row["signal"]
        if row.get(scale.key) is None or is_size:
            value, low, high = _estimate([row], measure)[:, 0]
            line = axes.axhline(value, color=look["color"], linestyle=":", linewidth=0.9)
            axes.axhspan(low, high, color=look["color"], alpha=0.1, linewidth=0)
            if is_size:
                (guides["True size"],) = axes.plot([], [], ":", color=style.GREY)
    if not placed:
        return line
    placed = [placed[i] for i in np.argsort(scale.place(placed))]
    value, low, high = _estimate(placed, measure)
    errors = np.abs([value - low, high - value])
    joined = "-" if scale.ordered else ""
    at = scale.place(placed) + shift * (1 if "published" in placed[0] or not joined else 0.3)
    return axes.errorbar(at, value, errors, linestyle=joined, zorder=3, **look)


def _draw_published(
    axes: Axes,
    plan: Plan,
    rows: list[Row],
    measure: str,
    scale: _Scale,
    shift: float,
    look: dict[str, Any],
    guides: dict[str, Any],
) -> None:
    source = plan.study.file.published
    rows = [r for r in rows if measure in r.get("published", {}) and r.get(scale.key) is not None]
    if source and rows:
        value, _, high = _estimate(rows, measure, source.replications)
        hollow: Any = {"linestyle": "", "markerfacecolor": "white", "elinewidth": 0.6, "alpha": 0.7}
        values = [row["published"][measure] for row in rows]
        axes.errorbar(scale.place(rows) + shift, values, high - value, **hollow, **look)
        name = f"Published, with the error of {source.replications:,} replications"
        guides[name] = axes.errorbar([], [], [], color=style.GREY, marker="o", **hollow)


def _draw_reference(axes: Axes, rows: list[Row], measure: str, guides: dict[str, Any]) -> None:
    laws = {reference_law(row["statistic"], row["sigma"]) for row in rows}
    law, moments = _LAWS.get(laws.pop() or "", ("", {})) if len(laws) == 1 else ("", {})
    if measure == "tail":
        for level in labels.distinct(rows, "level"):
            line = axes.axhline(level, **REFERENCE)
        if law not in guides:
            guides["Nominal level"] = line
    elif measure in moments:
        guides[law] = axes.axhline(moments[measure], **REFERENCE)
