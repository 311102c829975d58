"""What the kinds of figure share: the roles of keys, and the title, legend and caption."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import ScaledTranslation, Transform

from simstudy import style
from simstudy.report.keys import all_keys, distinct, following, grouped, varying
from simstudy.report.labels import Labels
from simstudy.study.columns import Row
from simstudy.study.spec.figures import FigureSpec
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results
from simstudy.text import counted_range, listed

REFERENCE: dict[str, Any] = {"color": style.GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 1}
CAPTION_POINTS = 7

Legend = dict[str, Any]  # handles by name


class Trend(NamedTuple):
    name: str
    offset: float  # from the middle one, in steps of 1
    look: dict[str, Any]
    rows: list[Row]


@dataclass
class Plan:
    """One figure. Its rows differ only in the keys that have a role, and those that follow them.

    A row has its published values, if any, under "published".
    """

    results: Results
    spec: FigureSpec
    rows: list[Row]
    x: list[str]
    colour: list[str]
    panel: list[str]
    measures: list[str]

    @property
    def study(self) -> Study:
        return self.results.study

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.study, "figure", self.spec.labels)

    def panels(self) -> list[tuple[str, list[Row]]]:
        """Each panel's title and rows."""
        parts = grouped(self.rows, self.panel).values()
        return [(folded(self.name(self.panel, rows), 32), rows) for rows in parts]

    @cached_property
    def colours(self) -> dict[tuple, Trend]:
        groups = grouped(self.rows, self.colour)
        order = list(groups)
        if self.colour == ["method"] and len(self.study.methods) <= len(style.COLOURS):
            order = [(method.name,) for method in self.study.methods]  # alike in every figure
        return {
            value: Trend(
                self.name(self.colour, rows),
                i - (len(groups) - 1) / 2,
                style.look(order.index(value), len(order)),
                rows,
            )
            for i, (value, rows) in enumerate(groups.items())
        }

    def curves(self, rows: list[Row]) -> list[Trend]:
        """Those in a panel; each looks alike in every panel."""
        here = grouped(rows, self.colour)
        return [own._replace(rows=here[key]) for key, own in self.colours.items() if key in here]

    def name(self, role: list[str], rows: list[Row]) -> str:
        """For the rows that share a value of a role: what sets them apart."""
        usual = self._usual(role)
        keys = [k for k in self._following(role) if k not in usual or rows[0].get(k) != usual[k]]
        blank = "Baseline" if usual else ", ".join(self.labels.setting(key, None) for key in role)
        return style.plain(self.labels.describe(rows, keys) or blank)

    def _following(self, role: list[str]) -> list[str]:
        # A method without p-values has no level, which is nothing to name it by.
        keys = [key for key in all_keys(self.study) if key != "level" or key in role]
        if len(role) > 1 and "k0" in role and "step" not in role:
            keys = [key for key in keys if key != "step"]  # it would lengthen a long name
        return list(dict.fromkeys([*role, *following(self.rows, keys, role)])) if role else []

    def _usual(self, role: list[str]) -> Row:
        """Where many keys name a setting, the values that most have, for the caption to give."""
        if len(role) < 2 or len(keys := self._following(role)) < 3:
            return {}
        firsts = [rows[0] for rows in grouped(self.rows, role).values()]
        modes = {key: Counter(row.get(key) for row in firsts).most_common(1)[0] for key in keys}
        usual = {k: value for k, (value, count) in modes.items() if count >= 2 / 3 * len(firsts)}
        return usual if len(usual) > 1 else {}

    def x_label(self) -> str:
        key = self.x[0] if len(self.x) == 1 else ""
        return style.plain(self.axis_label("x") or self.labels.axis(key))

    def axis_label(self, axis: str) -> str | None:
        """The label called `x` or `y`, unless it is meant for a key of that name."""
        return None if axis in (*self.colour, *self.panel) else self.spec.labels.get(axis)

    def setting(self, but: tuple[str, ...] = ()) -> str:
        """All that the axes, the legend and the panels' titles do not say."""
        roles = [self.colour, self.panel, *([self.x] if len(self.x) > 1 else [])]
        named = {*self.x, *but, *(key for role in roles for key in self._following(role))}
        parts = [self.labels.shared(self.rows, [*but, *self.x])]
        for key in varying(self.rows, all_keys(self.study)):
            if key not in named:
                values = [self.labels.value(key, v) for v in distinct(self.rows, key)]
                parts.append(f"{self.labels.key(key)} in ({listed(values, 6)})")
        for usual in map(self._usual, roles):
            if shown := self.labels.describe([usual], usual):
                parts.append(f"and unless shown, {shown}")
        count = counted_range(distinct(self.rows, "replications"), "replication")
        return "; ".join(filter(None, [", ".join(filter(None, parts)), count])) + "."

    def caption(self, but: tuple[str, ...] = ()) -> list[str]:
        """For a figure of estimates with intervals."""
        labels, file = self.labels, self.study.file
        caption = [self.setting(but)]
        if self.spec.kind == "difference":
            caption.append(f"Each method minus {labels.value('method', file.reference)}, paired.")
        if file.estimator != "plain":
            caption.append("Conditional estimator.")
        caption.append("Bars are 95% Monte-Carlo intervals.")
        key = "method" if self.study.has_methods else "statistic"
        worst = {
            labels.value(key, name): max(row["failed"] / row["replications"] for row in rows)
            for (name,), rows in grouped(self.rows, [key]).items()
        }
        if failed := [f"{name} {100 * share:.3g}%" for name, share in worst.items() if share]:
            caption.append(f"Failures are left out; the most in a cell: {listed(failed, 6)}.")
        return caption

    def new_figure(self, width: float, height: float) -> style.Figure:
        return style.new_figure(*(self.spec.size or (width, height)))

    def finish(self, figure: style.Figure, legend: Legend, *caption: str) -> None:
        spec, title = self.spec, self.study.file.title or self.study.name
        own = " ".join(filter(None, caption)) if spec.caption is None else spec.caption
        finish(figure, title if spec.title is None else spec.title, own, legend)


def folded(name: str, letters: int) -> str:
    """A setting's name in lines of about that length, broken only between its keys."""
    lines: list[str] = []
    for part in name.split(", "):
        if lines and len(lines[-1]) + len(part) + 2 <= letters:
            lines[-1] += f", {part}"
        else:
            lines.append(part)
    return ",\n".join(textwrap.fill(line, letters + 10) for line in lines)


def nudge(axes: Axes, artists: list[Artist], right: float, up: float = 0) -> None:
    """Move marks apart by some points on the page. Their data stay true, on any scale."""
    shift = ScaledTranslation(right / 72, up / 72, axes.figure.dpi_scale_trans)
    for artist in artists:
        artist.set_transform(artist.get_transform() + shift)


def finish(figure: style.Figure, title: str, caption: str, legend: Legend) -> None:
    """From the bottom up: the caption, the legend, the panels and the title."""
    width, floor = figure.get_figwidth(), 0.05
    if title:
        figure.suptitle(textwrap.fill(style.plain(title), int(12 * width)))
    if lines := textwrap.wrap(style.plain(caption), int(18 * (width - 0.15))):
        small: Any = {"size": CAPTION_POINTS, "color": "0.25", "va": "bottom"}
        figure.text(0, 0, "\n".join(lines), transform=_above(figure, floor, 0.08), **small)
        floor += 1.25 * CAPTION_POINTS / 72 * len(lines)
    if legend := {name: handle for name, handle in legend.items() if name}:
        box = figure.legend(
            legend.values(),
            legend.keys(),
            loc="lower center",
            ncols=_legend_columns([len(name) + 8 for name in legend], room=15.5 * width),
            bbox_to_anchor=(0.5, 0),
            bbox_transform=_above(figure, floor),
            borderaxespad=0,
            columnspacing=1.4,
        )
        floor += box.get_window_extent().height / figure.dpi
    figure.set_layout_engine(_LayoutAbove(floor))


def _above(figure: style.Figure, up: float, right: float = 0) -> Transform:
    return figure.transFigure + ScaledTranslation(right, up, figure.dpi_scale_trans)


class _LayoutAbove(ConstrainedLayoutEngine):
    """Keeps the panels out of so many inches at the foot, even if the figure is resized."""

    def __init__(self, inches: float) -> None:
        super().__init__()
        self._inches = inches

    def execute(self, fig: Any) -> Any:
        floor = min(0.6, self._inches / fig.get_figheight())
        self.set(rect=(0, floor, 1, 1 - floor))
        return super().execute(fig)


def _legend_columns(letters: list[int], room: float) -> int:
    """As many as fit. Matplotlib fills each column in turn, the longer ones first."""
    for lines in range(1, len(letters)):
        columns = -(-len(letters) // lines)
        parts = np.array_split(letters, columns)
        if sum(part.max() for part in parts) <= room:
            return columns
    return 1
