"""The sampling distributions of the estimates, by the number of replications."""

import logging
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simstudy import style
from simstudy.core.outputs import Z95
from simstudy.report.keys import compared_keys, distinct, grouped, varying
from simstudy.report.labels import Labels
from simstudy.report.panels import CAPTION_POINTS, finish
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.study.summaries.comparison import Comparison

log = logging.getLogger("simstudy")

_USUAL_ROWS, _MOST_ROWS = 3, 8
_MOST_MEASURES = 4
_FIRST = ("bias", "coverage", "rejection_rate", "fdr", "power", "rmse", "model_size")


def comparison_figure(found: list[Comparison], study: Study) -> style.Figure:
    labels, shown = Labels(study, "figure"), (None, study.file.levels[0])
    rows = [item.row | {"item": item} for item in found if item.row["level"] in shown]
    keys = varying(rows, compared_keys(study))
    groups = _settings(rows, keys)
    measures = [_measures(group, study) for group in groups]
    if (across := max(map(len, measures))) < len(distinct(rows, "measure")):
        log.info("The figure leaves out some measures; --precision names those to put first.")
    with style.styled():
        figure = style.new_figure(max(5.5, 2.5 * across), 1.1 + 2.1 * len(groups))
        legend: dict[str, Any] = {}
        grid = figure.subplots(len(groups), across, squeeze=False)
        for group, own, panels in zip(groups, measures, grid, strict=True):
            for measure, axes in zip(own, panels, strict=False):
                legend |= _draw(axes, [row["item"] for row in group if row["measure"] == measure])
                axes.set_ylabel(style.plain(labels.measure(measure)))
            for axes in panels[len(own) :]:
                axes.remove()
            panels[0].set_title(style.plain(labels.describe(group, keys)), loc="left")
        for axes in panels:
            axes.set_xlabel("Replications")
        caption = f"{labels.setting_note(rows)} Each repeat is an independent study."
        finish(figure, "Estimates from independent studies", caption, legend)
    return figure


def _settings(rows: list[Row], keys: list[str]) -> list[list[Row]]:
    """A few, evenly through the study, each with all of its estimators or methods."""
    rivals = [key for key in keys if key in ("estimator", "method")]
    groups = list(grouped(rows, [key for key in keys if key not in rivals]).values())
    each = len(grouped(rows, rivals))
    count = min(len(groups), math.ceil(_USUAL_ROWS / each))
    if each > _MOST_ROWS:
        log.info(f"The figure shows the first {_MOST_ROWS} methods; the table has them all.")
    if count < len(groups):
        log.info(f"The figure shows {count} of {len(groups)} settings; --cell chooses others.")
    picks = np.linspace(0, len(groups) - 1, count).round().astype(int)
    return [part for i in picks for part in grouped(groups[i], rivals).values()][:_MOST_ROWS]


def _measures(rows: list[Row], study: Study) -> list[str]:
    names = distinct(rows, "measure")
    first = [*(study.file.precision.targets if study.file.precision else ()), *_FIRST]
    ranked = sorted(names, key=lambda name: [*first, name.lower()].index(name.lower()))
    return [name for name in names if name in ranked[:_MOST_MEASURES]]


def _draw(axes: Axes, items: list[Comparison]) -> dict[str, Any]:
    legend: dict[str, Any] = {}
    for at, (row, repeats) in enumerate(items):
        if len(repeats) > 1 and np.ptp(repeats) > 1e-12 * np.abs(repeats).max():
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
        corner: Any = {"transform": axes.transAxes, "ha": "right", "va": "top"}
        axes.text(1, 0.98, note, color=style.GREY, size=CAPTION_POINTS, **corner)
    axes.set_xlim(-0.5, len(items) - 0.5)
    axes.set_xticks(range(len(items)), [f"{item.row['replications']:,}" for item in items])
    return legend
