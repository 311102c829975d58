"""The path with its p-values and its stop, and the two fits that one step compares."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy import style
from simstudy.analysis.path_page import STEPS_PAST_THE_STOP
from simstudy.analysis.paths import Paths
from simstudy.analysis.responses import Block, only_block
from simstudy.analysis.selection import StopSelection
from simstudy.errors import InputError
from simstudy.lasso.trace import Predictors
from simstudy.text import listed, p_value_text

_FEWEST_STEPS, _MOST_STEPS = 6, 30
_LONGEST_NAME = 24
_LAMBDA = "\N{GREEK SMALL LETTER LAMDA}"
_UNSELECTED = "0.68"

Colours = dict[Hashable, str]


def path_figure(
    table: pd.DataFrame, paths: Paths, selection: StopSelection, step: int | None, axes: Axes | None
) -> Figure:
    """Knots are spaced evenly. The selected variables are in colour, and named at their ends."""
    _check(table, paths, step, axes)
    last = max(selection.stop + STEPS_PAST_THE_STOP, _FEWEST_STEPS, (step or 0) + 1)
    first = max(0, (step or 0) + 2 - _MOST_STEPS)
    shown = table.iloc[first : min(last, first + _MOST_STEPS)]
    block = only_block(paths.data)
    knots, coefficients = paths.coefficients(block, first + len(shown))
    named = dict.fromkeys([*selection.signs, *table["variable"][: step or 0]])
    colours = {name: style.COLOURS[i % len(style.COLOURS)] for i, name in enumerate(named)}
    with style.styled():
        if axes is None:
            figure = style.new_figure(7.6, 4.6 if step is None else 7.2)
            grid = figure.add_gridspec(1 + bool(step), 2, height_ratios=(3, 2)[: 1 + bool(step)])
            axes = figure.add_subplot(grid[0, :])
        if step is not None:
            panels = figure.add_subplot(grid[1, 0]), figure.add_subplot(grid[1, 1])
            _draw_fits(panels, table.iloc[:step], block, knots[step - 1 :], colours)
            axes.axvspan(step, step + 1, color="0.92", zorder=0)
        places = np.arange(first + 1, len(knots) + 1)
        ends = {}
        for at in np.flatnonzero(coefficients[first:].any(axis=0)):
            name = block.design.names[at]
            axes.plot(places, coefficients[first:, at], color=colours.get(name, _UNSELECTED))
            if name in colours:
                ends[name] = coefficients[-1, at]
        _label_knots(axes, shown, knots[first:], colours, paths.options.path == "stepwise")
        _label_ends(axes, ends, colours)
        if first <= selection.stop <= places[-2]:
            axes.axvline(selection.stop + 0.5, color="black", linestyle="--", linewidth=0.9)
            axes.text(
                selection.stop + 0.5, 0.01, " ForwardStop", transform=axes.get_xaxis_transform()
            )
        kind = "elastic-net" if paths.options.ridge else paths.options.path
        part = f", steps {first + 1} to {places[-2]} of {len(table)}" * (len(shown) < len(table))
        axes.set_title(f"The {kind} path and its p-values{part}")
    return axes.get_figure(root=True)  # type: ignore[return-value]


def _check(table: pd.DataFrame, paths: Paths, step: int | None, axes: Axes | None) -> None:
    entries, options = table["step"][table["action"] == "enter"].tolist(), paths.options
    if not entries:
        raise InputError("No variable enters, so there is no path to draw.")
    if step is None:
        return
    if paths.data.family != "gaussian" or options.path != "lasso" or options.ridge:
        raise InputError("One step's two fits are drawn for the linear model's lasso alone.")
    if axes is not None:
        raise InputError("One step's fits need panels of their own, so leave out step or ax.")
    if step not in entries:
        raise InputError(f"Step {step} is not an entry. The entries are steps {listed(entries)}.")


def _name(variable: object) -> str:
    text = str(variable)
    return style.plain(text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "...")


def _label_knots(
    axes: Axes, shown: pd.DataFrame, knots: np.ndarray, colours: Colours, stepwise: bool
) -> None:
    steps, crowded = shown["step"].tolist(), len(shown) > 15
    names = [
        _name(row.variable)
        + (", " if crowded else "\n")
        + (f"p = {p}" if (p := p_value_text(row.log10_p_value)) else row.note or "drops")
        for row in shown.itertuples()
    ]
    values = [f"{knot:.3g}" for knot in knots]
    tight = len(values) * max(map(len, values)) > 75
    axes.set_xticks([*steps, steps[-1] + 1], values, rotation=90 if crowded else 45 * tight)
    across = (
        "Root of the drop in RSS at each step" if stepwise else f"Penalty {_LAMBDA} at each knot"
    )
    axes.set(xlabel=across, ylabel="Coefficient, on the path's scale", xlim=(steps[0] - 0.7, None))
    axes.grid(axis="x", color="0.88", linewidth=0.6)
    axes.axhline(0, color=style.GREY, linewidth=0.6)
    widest = max(len(line) for name in names for line in name.splitlines())
    top = axes.secondary_xaxis("top")
    top.set_xticks(steps, names, rotation=90 if len(steps) * widest > 85 else 0)
    top.spines["top"].set_visible(False)
    for label, variable in zip(top.get_xticklabels(), shown["variable"], strict=True):
        label.set_color(colours.get(variable, style.GREY))


def _label_ends(axes: Axes, ends: dict[Hashable, float], colours: Colours) -> None:
    """Names stand to the right of their lines, pushed apart where those end close together."""
    low, high = axes.get_ylim()
    names = sorted(ends, key=ends.__getitem__)
    gaps = min(0.05, 1 / (len(names) + 1)) * np.arange(len(names))
    heights = np.array([(ends[name] - low) / (high - low) for name in names])
    heights = np.minimum(np.maximum.accumulate(heights - gaps), 1 - gaps[-1:]) + gaps
    for name, height in zip(names, heights, strict=True):
        axes.text(
            1, height, _name(name), color=colours[name], va="center", transform=axes.transAxes
        )


def _draw_fits(
    panels: tuple[Axes, Axes],
    so_far: pd.DataFrame,
    block: Block,
    knots: np.ndarray,
    colours: Colours,
) -> None:
    design, product, last = block.design, block.Y[:, 0] @ block.design.X, so_far.iloc[-1]
    latest = so_far.iloc[:-1].drop_duplicates("variable", keep="last")
    active = [design.names.index(name) for name in latest["variable"][latest["action"] == "enter"]]
    penalties = np.linspace(knots[0], knots[1], 40)
    full = Predictors(design.X, design.dimension, len(so_far)).coefficients(product, penalties)
    reduced = np.zeros_like(full)
    if active:
        without = Predictors(design.X[:, active], design.dimension, len(active))
        reduced[:, active] = without.coefficients(product[active], penalties)
    left, right = panels
    for at in [*active, design.names.index(last["variable"])]:
        left.plot(penalties, full[:, at], color=colours[design.names[at]])
        left.plot(penalties, reduced[:, at], "--", color=colours[design.names[at]])
    name, step = _name(last["variable"]), last["step"]
    fits = full @ product, reduced @ product
    right.plot(penalties, fits[0], color="black", label=f"Full fit, with {name}")
    right.plot(penalties, fits[1], "--", color="black", label="Reduced fit, without it")
    gap = f"Gap / sigma² = T{step} = {last['statistic']:.3g}"
    right.plot(
        [knots[1]] * 2, [fits[0][-1], fits[1][-1]], color=style.COLOURS[1], lw=2.5, label=gap
    )
    right.legend(loc="upper left")
    right.margins(y=0.3)
    left.set(title=f"Step {step}: coefficients", ylabel="Coefficient")
    right.set(title=f"Step {step}: covariance with y", ylabel="Inner product of y and the fit")
    for axes in panels:
        axes.set_xlabel(f"Penalty {_LAMBDA}")
        axes.invert_xaxis()
        axes.locator_params(axis="x", nbins=3)
