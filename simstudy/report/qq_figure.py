"""Observed quantiles against those of the reference law, with bands for chance."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy import special

from simstudy import style
from simstudy.report.panels import CAPTION_POINTS, REFERENCE, Legend, Plan, Trend
from simstudy.report.references import Law, limit_law
from simstudy.study.columns import Row

MOST_DRAWS = 10**7
_RANKS = 150
_MOST_COLUMNS = 4
_MOST_NOTED = 4  # curves whose shares beyond the marked points are written out
_MARKED = (0.05, 0.01)  # upper tails
_ALIKE = 1.25  # counts within this ratio have bands that the eye cannot tell apart
_SHADE: Any = {"color": "0.85", "linewidth": 0}
_OUTLINE: Any = {"linewidth": 0.7, "linestyle": ":"}


class _Quantiles(NamedTuple):
    """A fixed number of order statistics, dense in the upper tail, however many draws there are."""

    curve: Trend
    law: Law
    draws: int
    ranks: np.ndarray  # from the largest
    observed: np.ndarray
    beyond: list[float]  # the share of draws above each marked point

    @property
    def expected(self) -> np.ndarray:
        return self.law.quantile(self.ranks / (self.draws + 1))

    def band(self) -> tuple[np.ndarray, np.ndarray]:
        # The tail probability of the r-th largest of n draws is Beta(r, n + 1 - r).
        tails = special.betaincinv(self.ranks, self.draws + 1 - self.ranks, [[0.975], [0.025]])
        return self.law.quantile(tails[0]), self.law.quantile(tails[1])


def qq_figure(plan: Plan) -> style.Figure:
    panels = plan.panels()
    lines = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / lines)
    figure = plan.new_figure(max(5, 0.4 + 2.6 * columns), 1.4 + 2.5 * lines)
    legend: Legend = {}
    bands: Legend = {}
    for i, (title, rows) in enumerate(panels):
        axes = figure.add_subplot(lines, columns, i + 1, title=title)
        found = [_quantiles(plan, curve) for curve in plan.curves(rows)]
        for item in found:
            (legend[item.curve.name],) = axes.plot(
                item.expected, item.observed, markersize=2.2, markevery=0.04, **item.curve.look
            )
        diagonal = axes.axline((0, 0), slope=1, **REFERENCE)
        drawn = [item for item in found if item.draws]
        bands |= _draw_bands(axes, drawn) if drawn else {}
        _mark_points(axes, drawn)
        _label(axes, [item.law for item in found], plan)
    legend |= {"Reference law": diagonal} | bands
    upto = f"Quantiles up to {100 * plan.spec.upto:g}%." if plan.spec.upto else ""
    marks = "Under the law, 5% and 1% of draws would lie above its 95% and 99% points."
    plan.finish(figure, legend, plan.setting(but=("level",)), upto, marks)
    return figure


def _quantiles(plan: Plan, curve: Trend) -> _Quantiles:
    (row,) = curve.rows
    law = limit_law(plan.results, row)
    values = _sorted_values(plan, row, law)
    count = len(values)
    first = max(1, round(count * (1 - (plan.spec.upto or 1))))
    ranks = np.unique(np.geomspace(first, max(count, 1), _RANKS).round().astype(int))[:count]
    below = np.searchsorted(values, law.quantile(np.array(_MARKED)))
    return _Quantiles(curve, law, count, ranks, values[count - ranks], list(1 - below / count))


def _sorted_values(plan: Plan, row: Row, law: Law) -> np.ndarray:
    parts = []
    count = min(row["replications"], MOST_DRAWS)
    cell, series = plan.results.sources[row["draws"]]
    for draws in plan.results.read(cell, series, count):
        values = draws.value
        if law.of_p_value and "p_value" in draws.arrays:
            values = -np.log(np.maximum(draws.p_value, np.finfo(float).tiny))
        parts.append(values[draws.used(cell.scenario.discards(series))])
    values = np.concatenate(parts)
    values.sort()
    return values


def _draw_bands(axes: Axes, found: list[_Quantiles]) -> Legend:
    """One band is shaded. Several would merge, so each is an outline in its curve's colour."""
    unlike: list[_Quantiles] = []
    for item in sorted(found, key=lambda item: item.draws):
        if not any(o.law.name == item.law.name and item.draws < _ALIKE * o.draws for o in unlike):
            unlike.append(item)
    if len(unlike) == 1:
        axes.fill_between(unlike[0].expected, *unlike[0].band(), zorder=0, **_SHADE)
        return {"95% band": Patch(**_SHADE)}
    for item in unlike:
        edges = [np.column_stack([item.expected, edge]) for edge in item.band()]
        axes.add_collection(LineCollection(edges, color=item.curve.look["color"], **_OUTLINE))
    return {"Edge of a curve's 95% band": Line2D([], [], color=style.GREY, **_OUTLINE)}


def _mark_points(axes: Axes, found: list[_Quantiles]) -> None:
    """The far tail fills most of the plot, so say what happens where tests are made."""
    small: Any = {"size": CAPTION_POINTS}
    if len({item.law.name for item in found}) == 1:
        for tail in _MARKED:
            if (at := float(found[0].law.quantile(tail))) <= found[0].expected[0]:
                mark: Any = {"transform": axes.get_xaxis_transform(), "color": style.GREY}
                axes.vlines(at, 0, 0.04, linewidth=0.8, **mark)
                axes.text(at, 0.05, f"{1 - tail:.0%}", ha="center", **mark, **small)
    if not 0 < len(found) <= _MOST_NOTED:
        return
    lines = [("Above the 95% and 99% points:", "0.25")] + [
        (" and ".join(f"{share:.1%}" for share in item.beyond), item.curve.look["color"])
        for item in found
    ]
    for i, (text, colour) in enumerate(lines):
        offset: Any = {"xytext": (4, -9 * i), "textcoords": "offset points", "va": "top"}
        note = axes.annotate(
            text, (0, 1), xycoords="axes fraction", color=colour, **offset, **small
        )
        note.set_in_layout(False)
    axes.set_ymargin(0.16)


def _label(axes: Axes, laws: list[Law], plan: Plan) -> None:
    kinds = {"\N{MINUS SIGN}log p" if law.of_p_value else "value" for law in laws}
    observed = f"Observed {' or '.join(sorted(kinds))}"
    expected = " or ".join(dict.fromkeys(law.name for law in laws))
    axes.set_xlabel(style.plain(plan.axis_label("x") or expected))
    axes.set_ylabel(style.plain(plan.axis_label("y") or observed))
    axes.set(xlim=(0, None), ylim=(None if axes.dataLim.y0 < 0 else 0, None))
