"""A study's settings in words, for a reader who has not seen its file."""

from collections.abc import Iterable, Sequence
from typing import Any

from simstudy.core.method import Method
from simstudy.report.keys import distinct, grouped
from simstudy.report.labels import Labels
from simstudy.study.columns import Row
from simstudy.text import counted, counted_range, in_words

_MOST_VALUES = 12

# For the built-in regression data: a key's meaning, and its values'.
_KEYS = {
    "n": "{} observations",
    "p": "{} predictors",
    "design": "the design {}",
    "rho": "a correlation of {}",
    "blocks": "{} blocks",
    "k0": "{} true predictors",
    "signal": "true coefficients of {}",
    "beta": "the leading coefficients {}",
    "r2": "a share of {} of the variance explained",
    "support": "true predictors that are {}",
    "signs": "{} signs",
    "scale": "columns of unit {}",
    "sigma": "a noise level that is {}",
    "x": "predictors that are {}",
    "noise": "{} noise",
    "family": "a {} response",
    "prevalence": "a prevalence of {}",
    "censoring": "a share of {} censored",
    "ridge": "a ridge penalty of {}",
}
_VALUES: dict[str, dict[Any, str]] = {
    "k0": {0: "no"},
    "sigma": {
        "full": "estimated from the full model",
        "cv": "estimated by the cross-validated lasso",
        "cv_refit": "estimated by least squares on the cross-validated lasso's variables",
    },
    "x": {"random": "drawn anew in each replication", "fixed": "fixed throughout"},
    "noise": {"t5": "Student's t (5 df)", "laplace": "Laplace"},
    "support": {
        "first": "the first columns",
        "spread": "evenly spread",
        "random": "drawn at random",
    },
    "family": {"binomial": "binary", "cox": "survival (Cox)"},
}


def settings_in_words(rows: Sequence[Row], labels: Labels) -> list[tuple[str, list[str]]]:
    """Headings, each with its sentences."""
    study = labels.study
    if study.has_methods:
        compared = "Methods", [_method(method, labels) for method in study.methods]
    else:
        compared = "Statistics", _statistics(rows, labels)
    return [("Data", _data(labels)), compared, ("Replications", _replications(rows, labels))]


def _data(labels: Labels) -> list[str]:
    """What all the cells share, and then what each grid adds."""
    study = labels.study
    cells = [scenario.settings() for scenario in study.scenarios]
    shared = {key: distinct(cells, key) for key in study.keys if len(grouped(cells, [key])) == 1}
    if len(study.grids) == 1:
        phrases = _phrases({key: distinct(cells, key) for key in study.keys}, labels)
        return [f"{'Each combination of' if len(cells) > 1 else 'One cell, with'} {phrases}."]
    own = [
        {key: grid[key] for key in study.keys if key in grid.keys() - shared}
        for grid in study.grids
    ]
    every = [f"Every cell: {phrases}."] if (phrases := _phrases(shared, labels)) else []
    return every + [
        f"Grid {i}: {_phrases(values, labels) or 'nothing more'}."
        for i, values in enumerate(own, 1)
    ]


def _phrases(given: dict[str, list[Any]], labels: Labels) -> str:
    phrases = []
    for key, values in given.items():
        is_built_in = labels.is_regression and key in _KEYS and not labels.chosen(key)
        worded = _VALUES.get(key, {}) if is_built_in else {}
        if names := [worded.get(v) or labels.value(key, v) for v in values if v is not None]:
            own = "the generator {}" if key == "data" else None
            pattern = _KEYS[key] if is_built_in else own
            either = _either(names)
            phrases.append(pattern.format(either) if pattern else f"{labels.key(key)} = {either}")
    return "; ".join(phrases)


def _either(names: Sequence[str]) -> str:
    if len(names) > _MOST_VALUES:
        return f"{', '.join(names[:3])}, …, {names[-1]} ({len(names):,} values)"
    return in_words(names, "or")


def _named(labels: Labels, key: str, values: Iterable[Any]) -> str:
    return in_words([labels.value(key, value) for value in values])


def _method(method: Method, labels: Labels) -> str:
    name = labels.value("method", method.name)
    options = [f"{key} = {value}" for key, value in method.options if f"{key}=" not in name]
    use = [] if name.startswith(method.plugin.name) else [method.plugin.name]
    details = f" ({', '.join([*use, *options])})" if use or options else ""
    is_reference = method.name == labels.study.file.reference
    return f"{name}{details}{', the reference for paired differences' if is_reference else ''}."


def _statistics(rows: Sequence[Row], labels: Labels) -> list[str]:
    file, names = labels.study.file, _named(labels, "statistic", labels.study.file.statistics)
    counts_on = labels.study.discards and any(row["k0"] for row in rows)
    steps = file.null_steps if counts_on else sorted(distinct(rows, "step"))
    where = f"step{'s' if len(steps) > 1 else ''} {_named(labels, 'step', steps)}"
    sentences = [
        f"{names}, at {where} {'after the true predictors' if counts_on else 'of the path'}."
    ]
    if any(row["wrong_first"] for row in rows):
        sentences.append("A replication counts only if the true predictors entered first.")
    if file.estimator != "plain":
        sentences.append("Each draw is replaced by its conditional expectation, which varies less.")
    return sentences


def _replications(rows: Sequence[Row], labels: Labels) -> list[str]:
    study, count = labels.study, counted_range(distinct(rows, "replications"), "replication")
    cells = counted(len(grouped(rows, study.keys)), "cell")
    sentences = [f"{cells} with {count} each, from seed {study.file.seed}."]
    if len(study.methods) > 1:
        sentences.append("All methods see the same data.")
    if levels := distinct(rows, "level"):
        sentences.append(f"Tests are at level {_named(labels, 'level', levels)}.")
    return [" ".join(sentences)]
