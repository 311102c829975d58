"""Which keys vary among rows of results, and which of them go together."""

from collections.abc import Iterable, Sequence
from typing import Any

from simstudy.study.columns import Row
from simstudy.study.spec.study import Study


def all_keys(study: Study) -> list[str]:
    """What tells rows apart, beside the measure."""
    return [*study.keys, *(key for key in study.row_keys if key != "measure")]


def compared_keys(study: Study) -> list[str]:
    """What tells the rows of a comparison apart, beside the measure, its level and the count."""
    keys = [key for key in all_keys(study) if key != "level"]
    return keys if study.file.estimator == "plain" else [*keys, "estimator"]


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def distinct(rows: Iterable[Row], key: str) -> list[Any]:
    """The values in order of appearance, blanks aside."""
    return [value for value in dict.fromkeys(row.get(key) for row in rows) if value is not None]


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[tuple, list[Row]]:
    groups: dict[tuple, list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(map(row.get, keys)), []).append(row)
    return groups


def varying(rows: Sequence[Row], keys: Iterable[str]) -> list[str]:
    """A key that is either blank or one value counts only where no other tells the rows apart."""
    keys = [key for key in keys if len(grouped(rows, [key])) > 1]
    found = [key for key in keys if len(distinct(rows, key)) > 1]
    found += _refining(rows, keys, found)
    return [key for key in keys if key in found]


def independent(rows: Sequence[Row], keys: Iterable[str], given: Sequence[str] = ()) -> list[str]:
    """The keys that tell rows apart once those `given`, and those before them, are known."""
    # Keys without blanks go first: "orthogonal" says more than "no rho".
    ordered = sorted(varying(rows, keys), key=lambda key: (None,) in grouped(rows, [key]))
    return _refining(rows, ordered, given)


def following(rows: Sequence[Row], keys: Sequence[str], given: Sequence[str]) -> list[str]:
    """Those `given`, and any of `keys` that varies along with them, as n may with p."""
    bound = [key for key in varying(rows, keys) if not _refining(rows, [key], given)]
    return [key for key in keys if key in (*given, *bound)]


def tangled(rows: Sequence[Row], keys: Sequence[str]) -> list[str]:
    """Those that are not crossed with the rest, as in a union of unlike grids."""

    def count(chosen: Sequence[str]) -> int:
        return len(grouped(rows, chosen))

    return [k for k in keys if count([k]) * count([o for o in keys if o != k]) > count(keys)]


def _refining(rows: Sequence[Row], keys: Iterable[str], given: Sequence[str]) -> list[str]:
    chosen, groups = list(given), len(grouped(rows, given))
    for key in keys:
        if key not in chosen and (finer := len(grouped(rows, [*chosen, key]))) > groups:
            chosen, groups = [*chosen, key], finer
    return chosen[len(given) :]
