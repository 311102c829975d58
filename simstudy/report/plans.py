"""Decide which figures a study gets, and give a role in each to the keys that vary."""

import logging
import math
import re
from collections.abc import Iterator
from itertools import islice

from simstudy.errors import InputError, nearest
from simstudy.measures.moments import MOMENTS
from simstudy.report import keys
from simstudy.report.estimates import by_family, difference_of, estimate_of, is_about_power
from simstudy.report.panels import Plan
from simstudy.study.columns import Row
from simstudy.study.spec.figures import FigureSpec
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results

log = logging.getLogger("simstudy")

MOST_FIGURES = 12  # from one entry of `figures`
MOST_COLOURS = 12
MOST_PANELS = 6
MOST_SETTINGS = 60  # named one by one along an axis
_FEW_MEASURES = 3

_FOR_X = ("rho", "signal", "r2", "k0", "step", "p", "n")
_FOR_COLOUR = ("method", "statistic", "design", "sigma", "noise", "x", "rho")
_FOR_PANEL = ("p", "n", "design", "step", "k0")

Role = list[str]  # a key, or several that name a setting together


def plans_for(results: Results, rows: list[Row]) -> Iterator[tuple[str, Plan]]:
    """Each figure's name, and what it shows."""
    taken = {"compare"}  # that command's figure
    for spec in results.study.file.figures or _default_specs(rows, results.study):
        for name, plan in _plans(spec, rows, results):
            while name.lower() in taken:
                name += "_2"
            taken.add(name.lower())
            yield name, plan


def _default_specs(rows: list[Row], study: Study) -> list[FigureSpec]:
    kinds = ["summary"]
    if study.file.reference and len(study.methods) > 1:
        kinds.append("difference")
    if not study.has_methods and study.file.estimator == "plain":
        kinds.append("qq")
    if len(keys.distinct(rows, "level")) > 1:
        kinds.append("size")
    return [FigureSpec(kind=kind) for kind in kinds]


def _plans(spec: FigureSpec, rows: list[Row], results: Results) -> Iterator[tuple[str, Plan]]:
    """Keys without a role take the free ones; any left over give a figure for each value."""
    study, rows = results.study, _chosen_rows(spec, rows, results.study)
    if not rows:
        log.warning(f"No result matches `where` in a {spec.kind} figure, so it is left out.")
        return
    x, colour, panel = _roles(spec, rows, study)
    split = keys.independent(rows, keys.all_keys(study), [*x, *colour, *panel])
    parts = keys.grouped(rows, split)
    families = _measures(spec, rows, study)
    most = max(1, MOST_FIGURES // max(1, len(families)))
    if len(parts) > most:
        log.warning(
            f"Drawing {spec.kind} figures for {most} of {len(parts):,} settings. Choose others "
            "with `where` under `figures`."
        )
    for values, part in islice(parts.items(), most):
        pairs = [f"{k}-{v}" for k, v in zip(split, values, strict=True) if v is not None]
        for family, measures in families.items():
            words = filter(None, [spec.name or spec.kind, family, *pairs])
            name = re.sub(r"[^\w.-]+", "-", "_".join(words))[:150]
            if shown := [row for row in part if _has_any(row, measures)]:
                yield name, Plan(results, spec, shown, x, colour, panel, measures)


def _has_any(row: Row, measures: list[str]) -> bool:
    """A method that gives none of a figure's measures is no part of it."""
    if "measures" not in row or not measures or "failed" in measures:
        return True
    return not row["measures"].keys().isdisjoint(measures)


def _chosen_rows(spec: FigureSpec, rows: list[Row], study: Study) -> list[Row]:
    where = dict(spec.where)
    named = [*(spec.x or ()), *(spec.colour or ()), *(spec.panel or ())]
    if spec.kind == "qq" or (spec.shows_measures and "level" not in named):
        where = {"level": study.file.levels[:1]} | where
    if spec.kind == "size":
        rows = [row for row in rows if row["level"]]
    if spec.kind == "difference":
        rows = [row for row in rows if row["method"] != study.file.reference]
    # A cell to which a key does not apply holds for all of that key's values.
    return [row for row in rows if all(row.get(k) in (*v, None) for k, v in where.items())]


def _roles(spec: FigureSpec, rows: list[Row], study: Study) -> tuple[Role, Role, Role]:
    x = ["level"] if spec.kind == "size" else spec.x or []
    colour, panel = spec.colour or [], spec.panel or []
    free = _free_roles(rows, study, [*x, *colour, *panel])

    def count(role: Role) -> int:
        return len(keys.grouped(rows, role))

    def take(candidates: list[Role], most: float) -> Role:
        role = next((role for role in candidates if role in free and count(role) <= most), [])
        free[:] = [other for other in free if other != role]
        return role

    def choose(preferred: tuple[str, ...], most: float) -> Role:
        return take([*([key] for key in preferred), *free], most)

    if spec.shows_measures and not x:
        series = [["method" if study.has_methods else "statistic"]]
        if study.has_methods and len(free) > 1:
            colour = colour or take(series, MOST_COLOURS)
        x = take(_for_x(rows, free, study), math.inf)
        x = x or take(series, math.inf) or choose((), math.inf) or series[0]
    colour = colour or choose(_FOR_COLOUR, MOST_COLOURS)
    panel = panel or choose(_FOR_PANEL, MOST_PANELS)
    for role, most in ((colour, MOST_COLOURS), (panel, 2 * MOST_PANELS)):
        if count(role) > most:
            raise InputError(
                f"{study.path or study.name}: a figure shows at most {most} values of "
                f"{' and '.join(role)}. Keep fewer with `where`, or give that key to `x`."
            )
    return x, colour, panel


def _free_roles(rows: list[Row], study: Study, named: list[str]) -> list[Role]:
    """Keys that vary. Those of a union of unlike grids count as one, which names the settings."""
    free = keys.independent(rows, keys.all_keys(study), named)
    joint = keys.tangled(rows, [key for key in free if key in study.keys])
    settings = len(keys.grouped(rows, joint))
    # Curves over ranges that differ a little are still best seen as curves.
    is_full = 2 * settings > math.prod(len(keys.grouped(rows, [key])) for key in joint)
    is_curves = is_full and len(joint) == 2 and any(_numbers(rows, key) > 2 for key in joint)
    if len(study.grids) == 1 or is_curves or settings > MOST_SETTINGS:
        joint = []
    return [*([key] for key in free if key not in joint), *([joint] if joint else [])]


def _numbers(rows: list[Row], key: str) -> int:
    """How many values it has, if they are all numbers."""
    values = keys.distinct(rows, key)
    return len(values) if all(map(keys.is_number, values)) else 0


def _for_x(rows: list[Row], free: list[Role], study: Study) -> list[Role]:
    """Best first: settings too many for panels, the number with most values, and then words."""
    joint = [role for role in free if len(role) > 1]
    many = [role for role in joint if len(keys.grouped(rows, role)) > MOST_PANELS]
    single = [key for key in dict.fromkeys([*_FOR_X, *study.keys[::-1]]) if [key] in free]
    ranked = sorted(single, key=lambda key: -_numbers(rows, key))
    curves = [[key] for key in ranked if _numbers(rows, key) > 2]
    return [*many, *curves, *joint, *([key] for key in ranked)]


def _measures(spec: FigureSpec, rows: list[Row], study: Study) -> dict[str, list[str]]:
    """The measures of each figure, by the word that it adds to the name."""
    if not spec.shows_measures:
        return {"": []}
    if not study.has_methods:
        discarded = ["discarded"] if any(row["used"] < row["replications"] for row in rows) else []
        usual = ["tail"] if is_about_power(rows, study) else [*MOMENTS, *discarded]
        return {"": spec.measures or usual}
    found = list(dict.fromkeys(name for row in rows for name in row["measures"] if name))
    if spec.measures:
        return {"": [_spelled(name, [*found, "failed"], study) for name in spec.measures]}
    read = difference_of if spec.kind == "difference" else estimate_of
    found = [name for name in found if any(not math.isnan(read(row, name).value) for row in rows)]
    if "infinite" in found and not any(abs(read(row, "infinite").value) > 0 for row in rows):
        found.remove("infinite")
    if not found:
        return {"": ["failed"]} if spec.kind == "summary" else {}
    return {"": found} if len(found) <= _FEW_MEASURES else by_family(found)


def _spelled(typed: str, known: list[str], study: Study) -> str:
    for name in sorted(known, key=lambda name: name != typed):
        if name.lower() == typed.lower():
            return name
    raise InputError(
        f"{study.path or study.name}: a figure asks for the measure {typed!r}, which none of its "
        f"methods gives.{nearest(typed, known)} They give {', '.join(known)}."
    )
