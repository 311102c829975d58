"""Estimates with their intervals, a row for each variable."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from simstudy import style

_MOST_ROWS = 60
_MOST_LETTERS = 32
_LIKE_UNITS = 3  # columns whose spreads differ by no more than this factor can share an axis
_REACH = 4  # typical lengths past the estimates; a selective interval can be almost endless


def forest_figure(
    table: pd.DataFrame, spreads: np.ndarray, title: str, ratio: str | None = None
) -> style.Figure:
    """Draw `table`, whose variables have standard deviations `spreads`.

    Naive intervals are drawn too, if it has them. With `ratio`, a name such as "odds ratio", the
    coefficients are logarithms of that.
    """
    shown = np.sort(table["p_value"].to_numpy().argsort(kind="stable")[:_MOST_ROWS])
    if len(shown) < len(table):
        title += f": the {len(shown)} smallest p-values of {len(table)}"
    table, spreads = table.iloc[shown], spreads[shown]
    by_spread = len(table) > 0 and spreads.max() > _LIKE_UNITS * spreads.min()
    with style.styled():
        figure = style.new_figure(7, 1.7 + 0.34 * max(len(table), 2))
        axes = figure.subplots()
        axes.axvline(1 if ratio else 0, color=style.GREY, linewidth=0.8, linestyle="--")
        if table.empty:
            axes.text(0.5, 0.5, "No variable is selected", transform=axes.transAxes, ha="center")
        else:
            _draw(axes, table, spreads if by_spread else np.ones(len(table)), bool(ratio))
            _write_numbers(axes, table, ratio)
            if "naive_lower" in table:
                figure.legend(loc="outside lower center", ncols=2)
        axes.set_yticks(np.arange(len(table)), list(map(_label, table["variable"])))
        per = "standard deviation" if by_spread else "unit"
        axes.set_xlabel(f"{(ratio or 'coefficient').capitalize()} per {per} of the variable")
        axes.set_ylim(max(len(table), 1) - 0.4, -0.9)
        figure.suptitle(title)
    return figure


def _label(name: object) -> str:
    text = str(name)
    half = _MOST_LETTERS // 2
    return style.plain(text if len(text) <= _MOST_LETTERS else f"{text[:half]}…{text[-half:]}")


def _draw(axes: Axes, table: pd.DataFrame, units: np.ndarray, ratios: bool) -> None:
    kinds = {"": "Allowing for selection", "naive_": "Naive"}
    ends = {
        prefix: table[[f"{prefix}lower", f"{prefix}upper"]].to_numpy().T * units
        for prefix in kinds
        if f"{prefix}lower" in table
    }
    estimate = table["estimate"].to_numpy() * units
    reach = _REACH * np.median(np.diff(ends.get("naive_", ends[""]), axis=0))
    limits = np.array([min(estimate.min(), 0) - reach, max(estimate.max(), 0) + reach])
    place = np.exp if ratios else np.asarray
    if ratios:
        limits = np.clip(limits, -50, 50)
        axes.set_xscale("log")
    for index, (prefix, (lower, upper)) in enumerate(ends.items()):
        look, at = (
            style.look(index, 2),
            np.arange(len(table)) + 0.26 * (index - (len(ends) - 1) / 2),
        )
        axes.hlines(at, *place(np.clip([lower, upper], *limits)), color=look["color"])
        axes.plot(place(np.clip(estimate, *limits)), at, linestyle="", label=kinds[prefix], **look)
        for cut, limit, arrow in zip(
            (lower < limits[0], upper > limits[1]), limits, "<>", strict=True
        ):
            axes.plot([place(limit)] * cut.sum(), at[cut], arrow, color=look["color"])
    if ratios:
        decades = np.ptp(np.log10(axes.get_xlim()))
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def _write_numbers(axes: Axes, table: pd.DataFrame, ratio: str | None) -> None:
    """The figures to quote stay in the columns' own units, whatever the axis shows."""
    values = table[["estimate", "lower", "upper"]].to_numpy()
    with np.errstate(over="ignore"):
        numbers = [
            "{:.3g} ({:.3g} to {:.3g})".format(*row)
            for row in (np.exp(values) if ratio else values)
        ]
    right = axes.secondary_yaxis("right")
    right.set_yticks([-0.75, *range(len(table))], ["Per unit", *numbers], color=style.COLOURS[0])
    right.get_yticklabels()[0].set(color="black", fontweight="bold")
    right.spines["right"].set_visible(False)
    right.tick_params(length=0)
