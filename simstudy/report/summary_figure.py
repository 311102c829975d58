"""Measures, or their paired differences, against one key, with 95% intervals."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from simstudy import style
from simstudy.core.outputs import Z95
from simstudy.report.axis import NumberAxis, WordAxis, axis_for
from simstudy.report.estimates import ShownEstimate, difference_of, estimate_of, has_signal
from simstudy.report.keys import distinct
from simstudy.report.panels import REFERENCE, Legend, Plan, Trend, nudge
from simstudy.report.references import reference
from simstudy.study.columns import Row

_HOLLOW: Any = {"linestyle": "", "markerfacecolor": "white", "elinewidth": 0.6, "alpha": 0.7}
_MOST_ACROSS = 3  # measures side by side, where there is one panel of each
_LOG_RATIO = 100  # positive values that span more go on a log scale


def summary_figure(plan: Plan) -> style.Figure:
    axis, panels = axis_for(plan), plan.panels()
    figure, grid = _layout(plan, axis, len(panels))
    drawing = _Drawing(plan, axis)
    for measure, own in zip(plan.measures, grid, strict=True):
        for (title, rows), axes in zip(panels, own, strict=True):
            drawing.panel(axes, rows, measure)
            if axis.turned and measure == plan.measures[0]:
                axes.set_title(title.replace("\n", " "), loc="left")
            elif measure == plan.measures[0]:
                axes.set_title(title)
        drawing.label(own, measure)
    for axes in figure.axes if len(panels) == 1 else grid[-1]:
        axis.label(axes)
    has_level = {"tail", "rejection_rate"} & set(plan.measures)
    plan.finish(figure, drawing.legend(), *plan.caption(but=() if has_level else ("level",)))
    return figure


def _layout(plan: Plan, axis: NumberAxis | WordAxis, panels: int) -> tuple[style.Figure, Any]:
    """The figure, and its axes by measure and then by panel."""
    measures = len(plan.measures)
    if isinstance(axis, WordAxis) and axis.turned:
        lines = [line for name in axis.names for line in name.splitlines()]
        deepest = max(name.count("\n") + 1 for name in axis.names)
        each = max(0.08 + 0.14 * deepest, 0.1 + 0.055 * len(plan.colours))
        width = 0.4 + 0.068 * max(map(len, lines)) + (3.4 if measures == 1 else 1.75 * measures)
        figure = plan.new_figure(max(5.5, width), 1.5 + panels * (0.3 + each * len(axis.names)))
        return figure, figure.subplots(panels, measures, sharex="col", sharey=True, squeeze=False).T
    if panels == 1 and measures > 1:
        down = math.ceil(measures / _MOST_ACROSS)
        across = math.ceil(measures / down)
        figure = plan.new_figure(max(5.8, 2.5 * across), 1.2 + 2.2 * down)
        first = figure.add_subplot(down, across, 1)
        rest = [figure.add_subplot(down, across, i + 1, sharex=first) for i in range(1, measures)]
        return figure, [[axes] for axes in [first, *rest]]
    height = 1.75 if measures > 1 else 2.6
    figure = plan.new_figure(max(5.5, 0.7 + 2.3 * panels), 1.4 + height * measures)
    return figure, figure.subplots(measures, panels, sharex=True, sharey="row", squeeze=False)


class _Drawing:
    """Draws the panels, along x and across it, and gathers the legend."""

    def __init__(self, plan: Plan, axis: NumberAxis | WordAxis) -> None:
        self._plan, self._axis = plan, axis
        self._is_difference = plan.spec.kind == "difference"
        self._read = difference_of if self._is_difference else estimate_of
        self._curves: Legend = {}
        self._guides: Legend = {}
        self._references: dict[str, None] = {}
        spacious = isinstance(axis, WordAxis) or any(row["published"] for row in plan.rows)
        self._step = min(4, 26 / len(plan.colours)) if spacious else min(1.4, 6 / len(plan.colours))

    def legend(self) -> Legend:
        order = [curve.name for curve in self._plan.colours.values()]
        curves = {name: self._curves[name] for name in order if name in self._curves}
        names = list(self._references)
        if sum(name.startswith("F(") for name in names) > 1:
            names = list(dict.fromkeys("F law" if name[:2] == "F(" else name for name in names))
        return curves | self._guides | {" / ".join(names): Line2D([], [], **REFERENCE)}

    def panel(self, axes: Axes, rows: list[Row], measure: str) -> None:
        curves = self._plan.curves(rows)
        for curve in curves:
            self._curve(axes, curve, measure)
            self._published(axes, curve, measure)
        self._reference(axes, curves, measure)
        if isinstance(self._axis, WordAxis) and self._axis.turned:
            axes.tick_params(axis="y", length=0)
            for i in range(0, len(self._axis.names), 2):
                axes.axhspan(i - 0.5, i + 0.5, color="0.955", linewidth=0, zorder=0)

    def label(self, own: list[Axes], measure: str) -> None:
        plan, turned = self._plan, self._axis.turned
        is_power = measure == "tail" and not (plan.study.discards or plan.labels.chosen(measure))
        name = "Rejection rate" if is_power else plan.labels.measure(measure)
        name += ",\ndifference" if self._is_difference else ""
        if len(plan.measures) == 1:
            name = plan.axis_label("y") or name
        name = "\n".join(map(style.plain, name.split("\n")))
        axes = own[-1 if turned else 0]
        (axes.set_xlabel if turned else axes.set_ylabel)(name)
        if self._suits_logs(measure):
            (axes.set_xscale if turned else axes.set_yscale)("log")
        elif turned:
            axes.locator_params(axis="x", nbins=4)

    def _suits_logs(self, measure: str) -> bool:
        found = [self._read(row, measure) for row in self._plan.rows]
        values = [item.value for item in found if math.isfinite(item.value)]
        is_bounded = any(item.is_proportion for item in found)
        if self._is_difference or measure == "bias" or not values:
            return False
        if is_bounded and len(distinct(self._plan.rows, "level")) < 2:
            return False
        return max(values) > _LOG_RATIO * min(values) > 0

    def _points(
        self, axes: Axes, at: Any, value: Any, errors: Any, curve: Trend, **more: Any
    ) -> Any:
        if self._axis.turned:
            drawn = axes.errorbar(value, at, xerr=errors, **more, **curve.look)
        else:
            drawn = axes.errorbar(at, value, errors, **more, **curve.look)
        self._nudge(axes, drawn.get_children(), curve)
        return drawn

    def _nudge(self, axes: Axes, artists: list[Any], curve: Trend) -> None:
        shift = curve.offset * self._step
        nudge(axes, artists, *((0, -shift) if self._axis.turned else (shift, 0)))

    def _level_line(self, axes: Axes, value: float, **look: Any) -> Line2D:
        return (axes.axvline if self._axis.turned else axes.axhline)(value, **look)

    def _placed(self, rows: list[Row]) -> tuple[np.ndarray, list[Row]]:
        found = [(at, row) for row in rows if (at := self._axis.place(row)) is not None]
        found.sort(key=lambda pair: pair[0])
        return np.array([at for at, _ in found], float), [row for _, row in found]

    def _curve(self, axes: Axes, curve: Trend, measure: str) -> None:
        for row in curve.rows:
            if is_size := self._is_true_size(row, measure):
                self._guides["True size"] = Line2D([], [], linestyle=":", color=style.GREY)
            if is_size or self._axis.place(row) is None:
                self._throughout(axes, self._read(row, measure), curve)
        at, rows = self._placed(curve.rows)
        found = [self._read(row, measure) for row in rows]
        value = np.array([item.value for item in found], float)
        if np.isnan(value).all():
            return
        self._infinite(axes, at, value, curve)
        value[np.isinf(value)] = np.nan
        errors = np.abs(np.array([item.interval() for item in found]).T - value)
        errors[np.isinf(errors)] = np.nan
        joined = "-" if isinstance(self._axis, NumberAxis) else ""
        drawn = self._points(axes, at, value, errors, curve, linestyle=joined, zorder=3)
        self._curves[curve.name] = drawn

    def _is_true_size(self, row: Row, measure: str) -> bool:
        """A later step's null is that the true predictors are in, and not that there are none."""
        is_first = measure == "tail" and row.get("step") == 1
        return is_first and self._axis.is_strength and not has_signal(row)

    def _throughout(self, axes: Axes, found: ShownEstimate, curve: Trend) -> None:
        if math.isfinite(found.value):
            colour = curve.look["color"]
            line = axes.axhline(found.value, color=colour, linestyle=":", linewidth=0.9)
            self._curves.setdefault(curve.name, line)
            if np.isfinite(found.interval()).all():
                axes.axhspan(*found.interval(), color=colour, alpha=0.1, linewidth=0)

    def _infinite(self, axes: Axes, at: np.ndarray, value: np.ndarray, curve: Trend) -> None:
        """At the edge of the panel, since a gap would read as a missing result."""
        if not (beyond := np.isinf(value)).any():
            return
        turned, along, edge = self._axis.turned, at[beyond], np.where(value[beyond] > 0, 1, 0)
        look: Any = {"marker": r"$\infty$", "markersize": 8, "markeredgewidth": 0, "linestyle": ""}
        marks = axes.plot(
            *((edge, along) if turned else (along, edge)),
            transform=axes.get_yaxis_transform() if turned else axes.get_xaxis_transform(),
            color=curve.look["color"],
            clip_on=False,
            **look,
        )
        self._nudge(axes, marks, curve)
        self._guides["Infinite"] = Line2D([], [], color=style.GREY, **look)

    def _published(self, axes: Axes, curve: Trend, measure: str) -> None:
        source = self._plan.study.file.published
        at, rows = self._placed([row for row in curve.rows if measure in row["published"]])
        if source and rows and not self._is_difference:
            errors = [self._error_at(row, measure, source.replications) for row in rows]
            values = [row["published"][measure] for row in rows]
            self._points(axes, at, values, Z95 * np.array(errors), curve, **_HOLLOW)
            name = f"Published, with the error of {source.replications:,} replications"
            self._guides[name] = axes.errorbar([], [], [], color=style.GREY, marker="o", **_HOLLOW)

    def _error_at(self, row: Row, measure: str, size: int) -> float:
        """The standard error of a plain study of that size."""
        found = estimate_of(row, measure)
        if self._plan.study.file.estimator == "plain":
            return found.se * math.sqrt(row["replications"] / size)
        variances = {"tail": row["tail"] * (1 - row["tail"]), "mean": row["variance"]}
        return math.sqrt(variances.get(measure, math.nan) / size)

    def _reference_of(self, row: Row, measure: str) -> tuple[str, float]:
        if self._is_difference:
            name = self._plan.labels.value("method", self._plan.study.file.reference)
            return style.plain(f"Equal to {name}"), 0
        if (nominal := self._plan.spec.nominal.get(measure.lower())) is not None:
            return "Nominal", nominal
        if math.isnan(self._read(row, measure).value):
            return "", math.nan
        return reference(self._plan.results, row, measure)

    def _reference(self, axes: Axes, curves: list[Trend], measure: str) -> None:
        """A line for each value; in a curve's colour if it is one of several, and that curve's."""
        owners: dict[float, list[Trend]] = {}
        for curve in curves:
            found = {id(row): self._reference_of(row, measure) for row in curve.rows}
            known = [pair for pair in found.values() if math.isfinite(pair[1])]
            self._references |= dict.fromkeys(name for name, _ in known)
            if len(known) == len(found) and len({value for _, value in known}) == 1:
                owners.setdefault(known[0][1], []).append(curve)
            elif known:  # it changes along x
                at, rows = self._placed(curve.rows)
                values = [found[id(row)][1] for row in rows]
                points = (values, at) if self._axis.turned else (at, values)
                dash = "|" if self._axis.turned else "_"
                axes.plot(*points, dash, color=style.GREY, markersize=14, zorder=1)
        for value, own in owners.items():
            is_own = len(owners) > 1 and len(own) == 1
            colour = {"color": own[0].look["color"]} if is_own else {}
            self._level_line(axes, value, **REFERENCE | colour)
