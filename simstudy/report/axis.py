"""Where the values of a figure's x go: numbers at their true places, and words side by side."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from simstudy import style
from simstudy.report.estimates import has_signal
from simstudy.report.keys import distinct, grouped, is_number
from simstudy.report.panels import Plan, folded
from simstudy.study.columns import Row

STRENGTHS = ("signal", "r2")  # keys at whose zero no predictor matters

_MOST_TICKS = 9
_LETTERS_ACROSS = 26  # that fit under one panel
_MOST_WORDS = 6


def axis_for(plan: Plan) -> "NumberAxis | WordAxis":
    values = distinct(plan.rows, plan.x[0])
    if len(plan.x) == 1 and values and all(map(is_number, values)):
        return NumberAxis(plan)
    return WordAxis(plan)


class NumberAxis:
    turned = False

    def __init__(self, plan: Plan) -> None:
        self._plan, (self.key,) = plan, plan.x
        self.is_strength = self.key in STRENGTHS and plan.labels.is_regression
        self._values = np.unique([v for row in plan.rows if (v := self.place(row)) is not None])

    def place(self, row: Row) -> float | None:
        """None for a cell without this key, which holds for all of its values."""
        if self.is_strength and row.get(self.key) is None and not has_signal(row):
            return 0
        return row.get(self.key)

    def label(self, axes: Axes) -> None:
        values, labels = self._values, self._plan.labels
        positive = values[values > 0]
        if values[0] > 0 and _suits_logs(values, decades=0.9):
            axes.set_xscale("log")
        elif values[0] == 0 and _suits_logs(positive, decades=2):
            axes.set_xscale("symlog", linthresh=positive[0], linscale=0.6)
        axes.set_xlabel(self._plan.x_label())
        axes.set_xmargin(0.08)
        axes.autoscale(axis="x")
        if len(values) > _MOST_TICKS and axes.get_xscale() == "linear":
            axes.locator_params(axis="x", nbins=5, integer=values.dtype.kind == "i")
            return
        names = [style.plain(labels.value(self.key, _as_typed(value))) for value in values]
        kept = _uncrowded(axes.xaxis.get_transform().transform(values), names)
        axes.set_xticks(values[kept], [names[i] for i in kept])
        axes.xaxis.set_minor_locator(NullLocator())


def _as_typed(value: float) -> float:
    return int(value) if value == int(value) and abs(value) < 1e15 else float(value)


def _suits_logs(values: np.ndarray, decades: float) -> bool:
    """They span that many powers of ten, and are far more evenly spaced in logs."""
    if len(values) < 3 or np.log10(values[-1] / values[0]) < decades:
        return False
    plain, logs = np.diff(values), np.diff(np.log(values))
    return bool(2 * logs.max() / logs.min() < plain.max() / plain.min())


def _uncrowded(places: np.ndarray, names: list[str]) -> list[int]:
    """Which ticks have room for their labels."""
    letters = (places - places[0]) / (np.ptp(places) or 1) * _LETTERS_ACROSS
    kept = [0]
    for i in range(1, len(places)):
        if letters[i] - letters[kept[-1]] >= (len(names[i]) + len(names[kept[-1]])) / 2 + 0.7:
            kept.append(i)
    return kept


class WordAxis:
    """It is turned to run down the page, where its names would not fit across."""

    is_strength = False

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        groups = grouped(plan.rows, plan.x)
        self._places = {values: i for i, values in enumerate(groups)}
        self.names = [self._name(rows) for rows in groups.values()]
        longest = max(map(len, self.names))
        self._crowded = len(self.names) * longest > _LETTERS_ACROSS + 6
        self.turned = len(self.names) > _MOST_WORDS or (self._crowded and longest > 12)

    def _name(self, rows: list[Row]) -> str:
        plan = self._plan
        if len(plan.x) > 1:
            return folded(plan.name(plan.x, rows), 32)
        key, value = plan.x[0], rows[0].get(plan.x[0])
        return folded(
            style.plain(plan.labels.value(key, value) or plan.labels.setting(key, None)), 32
        )

    def place(self, row: Row) -> float:
        return self._places[tuple(map(row.get, self._plan.x))]

    def label(self, axes: Axes) -> None:
        places, last = range(len(self.names)), len(self.names) - 0.5
        if self.turned:
            axes.set_yticks(places, self.names)
            axes.set_ylim(last, -0.5)
            return
        slanted: Any = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places, self.names, **(slanted if self._crowded else {}))
        axes.set(xlim=(-0.5, last), xlabel=self._plan.x_label())
