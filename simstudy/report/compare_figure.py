"""The sampling distributions of the estimates, by the number of replications."""

import logging
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simstudy import style
from simstudy.core.outputs import Z95
from simstudy.report import labels
from simstudy.report.panels import MEASURE_NAMES, finish
from simstudy.study.spec.study import Study
from simstudy.study.summaries.comparison import Comparison

_MOST_ROWS = 3


def comparison_figure(found: list[Comparison], study: Study) -> style.Figure:
    shown = (None, study.file.levels[0])
    rows = [item.row | {"item": item} for item in found if item.row["level"] in shown]
    keys = labels.varying(rows, labels.compared_keys(study))
    groups = list(labels.grouped(rows, keys).values())
    picks = np.linspace(0, len(groups) - 1, min(len(groups), _MOST_ROWS)).round().astype(int)
    if len(picks) < len(groups):
        logging.getLogger("simstudy").info(
            f"The figure shows {len(picks)} of {len(groups)} settings; --cell chooses others."
        )
    with style.styled():
        figure = style.new_figure(7.6, 0.9 + 2.1 * len(picks))
        legend: dict[str, Any] = {}
        for pick, panels in zip(picks, figure.subplots(len(picks), 3, squeeze=False), strict=True):
            for measure, axes in zip(
                labels.distinct(groups[pick], "measure"), panels, strict=False
            ):
                items = [row["item"] for row in groups[pick] if row["measure"] == measure]
                legend |= _draw(axes, items)
                axes.set_ylabel(style.plain(MEASURE_NAMES.get(measure, measure)))
            panels[1].set_title(style.plain(labels.describe(groups[pick], keys)))
        for axes in panels:
            axes.set_xlabel("Replications")
        setting = labels.describe_setting(rows, study)
        finish(figure, "Estimates from independent studies", setting, legend)
    return figure


def _draw(axes: Axes, items: list[Comparison]) -> dict[str, Any]:
    legend: dict[str, Any] = {}
    for at, (row, repeats) in enumerate(items):
        if len(repeats) > 1 and np.ptp(repeats) > 0:
            violin: Any = axes.violinplot(repeats, [at], showextrema=False, widths=0.8)
            violin["bodies"][0].set(facecolor=style.COLOURS[0], alpha=0.25)
            legend["Repeats"] = violin["bodies"][0]
        for shift, key, name, index in (
            (-0.06, "observed_sd", "± 1.96 observed sd", 0),
            (0.06, "formula_se", "± 1.96 se by formula", 1),
        ):
            legend[name] = axes.errorbar(
                at + shift, row["average"], Z95 * row[key], linestyle="", **style.look(index, 2)
            )
    row = items[0].row
    if row["published"] is not None:
        legend["Published"] = axes.axhline(row["published"], color="black", linestyle="--")
    if row["needed"]:
        note = f"se {row['target_se']:g} needs {row['needed']:,}"
        axes.text(1, 0.98, note, transform=axes.transAxes, ha="right", va="top", color=style.GREY)
    axes.set_xticks(range(len(items)), [f"{item.row['replications']:,}" for item in items])
    return legend
