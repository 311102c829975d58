"""What to call keys, their values and measures, in each place that results are shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from simstudy.core.method import Method
from simstudy.core.plugin import BuiltIn
from simstudy.core.values import is_plugin
from simstudy.measures.performance import MEASURES
from simstudy.report.keys import all_keys, distinct, is_number, varying
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.text import typeset

Medium = Literal["text", "figure", "page", "latex"]  # text is a terminal or Markdown

_SYMBOLS = {
    "rho": "\N{GREEK SMALL LETTER RHO}",
    "sigma": "\N{GREEK SMALL LETTER SIGMA}",
    "beta": "β",
    "k0": "k₀",
    "r2": "R²",
}
_ITALICS = {
    "n": "\N{MATHEMATICAL ITALIC SMALL N}",
    "p": "\N{MATHEMATICAL ITALIC SMALL P}",
    "k0": "\N{MATHEMATICAL ITALIC SMALL K}₀",
    "r2": "\N{MATHEMATICAL ITALIC CAPITAL R}²",
}
_AXES = {
    "n": "Observations n",
    "p": "Predictors p",
    "rho": f"Correlation {_SYMBOLS['rho']}",
    "signal": f"Signal, in units of {_SYMBOLS['sigma']}",
    "k0": "True predictors k₀",
    "r2": "Share explained R²",
    "x": "Predictors",
}
_MEASURES = {name: measure.label for name, measure in MEASURES.items()} | {
    "mean": "Mean",
    "variance": "Variance",
    "tail": "Tail probability",
    "familywise": "Family-wise error",
    "discarded": "Share discarded",
    "failed": "Share failed",
    "false_steps": "Share of false steps",
    "any_false_step": "Any false step",
    "nothing_selected": "Nothing selected",
    "variables": "Variables",
}
_HEADINGS = {
    "variance": "Var",
    "tail": "Tail pr",
    "familywise": "Family-wise",
    "discarded": "Discarded",
    "replications": "Replications",
    "fdr": "FDR",
    "fwer": "FWER",
    "infinite": "Infinite",
    "failed": "Failed",
    "false_steps": "False steps",
    "used": "Used",
}
_SELF_EVIDENT = ("design", "statistic", "method", "data")  # their values need no key beside them
_FAMILIES = ("gaussian", "binomial", "poisson", "cox")
_USUAL = {"k0": 0, "sigma": "known", "noise": "normal", "x": "random", "blocks": 2}


@dataclass(frozen=True)
class Labels:
    """`own` are a figure's labels, which come before the study's."""

    study: Study
    medium: Medium = "text"
    own: Mapping[str, str] = field(default_factory=dict)

    def chosen(self, name: object) -> str | None:
        """The user's label for a key, a measure, a value or `key=value`."""
        return self._chosen.get(str(name).lower().replace(" ", ""))

    @cached_property
    def _chosen(self) -> dict[str, str]:
        given = {**self.study.file.labels, **self.own}
        return {name.replace(" ", ""): text for name, text in given.items()}

    @cached_property
    def is_regression(self) -> bool:
        """In a study of the user's own data, `rho` or `design` may mean anything."""
        return any("data" not in grid for grid in self.study.grids)

    def number(self, text: str) -> str:
        return text if self.medium == "text" else typeset(text)

    def entry(self, entry: tuple[str, str]) -> tuple[str, str]:
        return self.number(entry[0]), self.number(entry[1])

    def key(self, key: str) -> str:
        symbols = {"text": {}, "latex": _SYMBOLS | _ITALICS}.get(self.medium, _SYMBOLS)
        return self.chosen(key) or symbols.get(key, key)

    def axis(self, key: str) -> str:
        if self.is_regression and key in _AXES and not self.chosen(key):
            return _AXES[key]
        name = self.key(key)
        return name.capitalize() if name == key and key.islower() and len(key) > 3 else name

    def measure(self, name: str, level: float | None = None) -> str:
        return self._at(self.chosen(name) or _MEASURES.get(name, name), level)

    def heading(self, name: str, level: float | None = None) -> str:
        """A measure's name, short enough to head a column."""
        short = "Rejected" if level and name == "rejection_rate" else _HEADINGS.get(name)
        return self._at(self.chosen(name) or short or self.measure(name), level)

    def _at(self, name: str, level: float | None) -> str:
        return f"{name} at {self.value('level', level)}" if level else name

    def value(self, key: str, value: Any) -> str:
        if value is None:
            return ""
        if name := self._named(key, value):
            return name
        if is_number(value):
            return self.number(f"{value:.12g}" if isinstance(value, float) else str(value))
        return self._shortened.get(value, str(value))

    def _named(self, key: str, value: Any) -> str | None:
        word = self.chosen(value) if isinstance(value, str) else None
        return self.chosen(f"{key}={value}") or word or self._built_in.get(key, {}).get(value)

    def setting(self, key: str, value: Any) -> str:
        """A key with its value."""
        if value is None:
            return f"no {self.key(key)}"
        if self._named(key, value) or (key in _SELF_EVIDENT and isinstance(value, str)):
            return self.value(key, value)
        worded = key in ("step", "level", "signal") or isinstance(value, str)
        return f"{self.key(key)}{' ' if worded else ' = '}{self.value(key, value)}"

    @cached_property
    def _built_in(self) -> dict[str, dict[Any, str]]:
        names = {"method": {method.name: _method_label(method) for method in self.study.methods}}
        if self.is_regression:
            from simstudy.regression.designs import DESIGNS, ORTHOGONAL
            from simstudy.regression.statistics import STATISTICS

            designs = {name: design.label for name, design in DESIGNS.items()}
            names["design"] = designs | {ORTHOGONAL: "Orthogonal"}
            names["statistic"] = {name: statistic.label for name, statistic in STATISTICS.items()}
            names["family"] = {name: name.capitalize() for name in _FAMILIES}
            names["x"] = {"random": "random X", "fixed": "fixed X"}
        return names

    @cached_property
    def _shortened(self) -> dict[Any, str]:
        """A figure calls a plug-in by its function, unless two modules have that name."""
        if self.medium != "figure":
            return {}
        typed = [method.name for method in self.study.methods] or [*self.study.file.statistics]
        for grid in self.study.grids:
            typed += [str(item) for key in ("design", "data") for item in grid.get(key, ())]
        short = {name: name.partition(":")[2] for name in typed if is_plugin(name.split("(")[0])}
        taken = [*short.values(), *typed]
        return {name: own.replace("_", " ") for name, own in short.items() if taken.count(own) == 1}

    def describe(self, rows: Sequence[Row], keys: Iterable[str]) -> str:
        """Those of `keys` on which all the rows agree."""
        shared = {key: values[0] for key in keys if len(values := distinct(rows, key)) == 1}
        return ", ".join(self.setting(key, value) for key, value in shared.items())

    def shared(self, rows: Sequence[Row], but: Sequence[str] = ()) -> str:
        """All that the rows share, leaving out defaults that the study never departs from."""
        set_by_file = {key for grid in self.study.grids for key in grid}
        but = [*but, *varying(rows, all_keys(self.study))]
        keys = [key for key in all_keys(self.study) if key not in but]
        return self.describe(
            rows, (k for k in keys if k in set_by_file or distinct(rows, k) != [_USUAL.get(k)])
        )

    def setting_note(self, rows: Sequence[Row], but: Sequence[str] = ()) -> str:
        return f"Setting: {self.shared(rows, but) or 'as shown'}."


def _method_label(method: Method) -> str:
    """For a built-in that the study has not named, with any options that vary."""
    typed, bracket, options = method.name.partition("(")
    if not isinstance(method.plugin, BuiltIn) or typed != method.plugin.name:
        return ""
    from simstudy.regression.registry import METHODS

    return f"{METHODS[typed].label} {bracket}{options}".strip()
