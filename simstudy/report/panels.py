"""What the kinds of figure share: the roles of keys, and titles and legends."""

import textwrap
from dataclasses import dataclass
from typing import Any

from simstudy import style
from simstudy.report import labels
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results
from simstudy.text import counted, listed

MEASURE_NAMES = {
    "mean": "Mean",
    "variance": "Variance",
    "tail": "Tail probability",
    "discarded": "Share discarded",
}
REFERENCE: dict[str, Any] = {"color": style.GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 1}


@dataclass
class Plan:
    """One figure. Its rows differ only in the keys that have a role, and those that follow them.

    A row has its published values, if any, under "published".
    """

    results: Results
    rows: list[Row]
    x: str | None
    colour: list[str]
    panel: list[str]
    measures: list[str]

    @property
    def study(self) -> Study:
        return self.results.study

    def panels(self) -> list[tuple[str, list[Row]]]:
        """Each panel's title and rows."""
        return [(self._name(self.panel, rows), rows) for rows in self._split(self.panel)]

    def curves(self, rows: list[Row]) -> list[tuple[str, int, dict[str, Any], list[Row]]]:
        """The name, number, look and rows of each colour in a panel; alike in every panel."""
        everywhere = labels.grouped(self.rows, self.colour)
        here = labels.grouped(rows, self.colour)
        return [
            (self._name(self.colour, whole), i, style.look(i, len(everywhere)), here[value])
            for i, (value, whole) in enumerate(everywhere.items())
            if value in here
        ]

    @property
    def colours(self) -> int:
        return len(self._split(self.colour))

    def _split(self, keys: list[str]) -> list[list[Row]]:
        return list(labels.grouped(self.rows, keys).values())

    def _following(self, role: list[str]) -> list[str]:
        """The role's key, and any that goes with it, as n may with p."""
        keys = labels.varying(self.rows, labels.all_keys(self.study))
        bound = [key for key in keys if not labels.independent(self.rows, [key], role)]
        return [key for key in labels.all_keys(self.study) if key in (*role, *bound)]

    def _name(self, role: list[str], rows: list[Row]) -> str:
        blank = ", ".join(labels.label(key, None) for key in role)
        return style.plain(labels.describe(rows, self._following(role)) or blank)

    def setting(self, but: tuple[str, ...] = ()) -> str:
        """All that the axes, the legend and the panels' titles do not say."""
        named = {self.x, *self._following(self.colour), *self._following(self.panel)}
        parts = [labels.describe_setting(self.rows, self.study, but)]
        for key in labels.varying(self.rows, labels.all_keys(self.study)):
            if key not in named:
                values = [labels.value_label(key, v) for v in labels.distinct(self.rows, key)]
                parts.append(f"{key} in ({listed(values, 6)})")
        if len(counts := labels.distinct(self.rows, "replications")) == 1:
            parts.append(counted(counts[0], "replication"))
        return ", ".join(filter(None, parts))


def axis_name(key: str) -> str:
    names = {"rho": "Correlation \N{GREEK SMALL LETTER RHO}", "signal": "Signal, in units of sigma"}
    worded = key in ("step", "level", "noise", "design", "statistic")
    return style.plain(key.capitalize() if worded else names.get(key, key))


def finish(figure: style.Figure, title: str, setting: str, legend: dict[str, Any]) -> None:
    width, lines = figure.get_figwidth(), [title, setting]
    wrapped = [part for line in lines for part in textwrap.wrap(line, int(12.5 * width))]
    figure.suptitle("\n".join(map(style.plain, wrapped)))
    legend = {name: handle for name, handle in legend.items() if name}
    if legend:
        fit = max(1, int(width * 15 / (max(map(len, legend)) + 8)))
        lines_needed = -(-len(legend) // fit)
        columns = -(-len(legend) // lines_needed)
        figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=columns)
