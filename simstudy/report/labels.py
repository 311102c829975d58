"""Which keys vary among summary rows, and what to call them."""

from collections.abc import Iterable, Sequence
from typing import Any

from simstudy.regression.designs import DESIGNS, ORTHOGONAL
from simstudy.regression.statistics import STATISTICS
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study

_NAMES = {
    "design": {name: design.label for name, design in DESIGNS.items()} | {ORTHOGONAL: "Orthogonal"},
    "statistic": {name: statistic.label for name, statistic in STATISTICS.items()},
    "x": {"random": "random X", "fixed": "fixed X"},
}
_USUAL = {"k0": 0, "sigma": "known", "noise": "normal", "x": "random", "blocks": 2}


def all_keys(study: Study) -> list[str]:
    return [*study.keys, *study.row_keys]


def compared_keys(study: Study) -> list[str]:
    """What tells the rows of a comparison apart, beside the measure and the count."""
    if study.has_methods:
        return [*study.keys, "method"]
    return [*all_keys(study), *(["estimator"] if study.file.estimator != "plain" else [])]


def distinct(rows: Iterable[Row], key: str) -> list[Any]:
    """The values in order of appearance, blanks aside."""
    return [value for value in dict.fromkeys(row.get(key) for row in rows) if value is not None]


def varying(rows: Sequence[Row], keys: Iterable[str]) -> list[str]:
    """A key that is either blank or one value counts only where no other tells the rows apart."""
    keys = [key for key in keys if len(grouped(rows, [key])) > 1]
    found = [key for key in keys if len(distinct(rows, key)) > 1]
    found += _refining(rows, keys, found)
    return [key for key in keys if key in found]


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[tuple, list[Row]]:
    groups: dict[tuple, list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(map(row.get, keys)), []).append(row)
    return groups


def independent(rows: Sequence[Row], keys: Iterable[str], given: Sequence[str] = ()) -> list[str]:
    """The keys that tell rows apart once those `given`, and those before them, are known."""
    # Keys without blanks go first: "orthogonal" says more than "no rho".
    ordered = sorted(varying(rows, keys), key=lambda key: (None,) in grouped(rows, [key]))
    return _refining(rows, ordered, given)


def _refining(rows: Sequence[Row], keys: Iterable[str], given: Sequence[str]) -> list[str]:
    chosen, groups = list(given), len(grouped(rows, given))
    for key in keys:
        if key not in chosen and (finer := len(grouped(rows, [*chosen, key]))) > groups:
            chosen, groups = [*chosen, key], finer
    return chosen[len(given) :]


def value_label(key: str, value: Any) -> str:
    if value is None:
        return ""
    return _NAMES.get(key, {}).get(
        value, f"{value:.12g}" if isinstance(value, float) else str(value)
    )


def label(key: str, value: Any) -> str:
    if value is None:
        return f"no {key}"
    if key in _NAMES:
        return value_label(key, value)
    worded = key in ("step", "level", "sigma", "noise", "signal")
    return f"{key}{' ' if worded else ' = '}{value_label(key, value)}"


def describe(rows: Sequence[Row], keys: Iterable[str]) -> str:
    """Those of `keys` on which all the rows agree."""
    shared = {key: values[0] for key in keys if len(values := distinct(rows, key)) == 1}
    return ", ".join(label(key, value) for key, value in shared.items())


def describe_setting(rows: Sequence[Row], study: Study, but: Sequence[str] = ()) -> str:
    """All that the rows share, leaving out defaults that the study never departs from."""
    set_by_file = {key for grid in study.grids for key in grid}
    but = [*but, *varying(rows, all_keys(study))]
    return describe(
        rows,
        (
            key
            for key in all_keys(study)
            if key not in but and (key in set_by_file or distinct(rows, key) != [_USUAL.get(key)])
        ),
    )


def setting_note(rows: Sequence[Row], study: Study, but: Sequence[str] = ()) -> str:
    return f"Setting: {describe_setting(rows, study, but) or 'as shown'}."
