"""The built-in methods by name, with their options and the settings that they refuse."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from simstudy.core import values
from simstudy.core.method import BuiltInMethod
from simstudy.core.plugin import BuiltIn
from simstudy.regression.grid import KEYS
from simstudy.regression.methods import fits, intervals, stopping, tuned

Given = Mapping[str, Any]  # a cell's settings and a method's options
Problems = Callable[[Given], Iterator[str]]


def _yes_or_no(typed: object) -> bool:
    return values.one_of(["true", "false"])(str(typed)) == "true"


def _entries(typed: object) -> int | str:
    with suppress(ValueError):
        return values.step(typed)
    return values.one_of([intervals.AT_THE_STOP], " or a whole number from 1")(typed)


_OPTIONS: dict[str, Callable[[Any], values.Setting]] = {
    "test": values.one_of(["next_entry", "spacing"]),
    "path": values.one_of(["lasso", "stepwise"]),
    "rate": values.level,
    "entries": _entries,
    "confidence": values.level,
    "robust": _yes_or_no,
    "family": KEYS["family"].parse,
    "ridge": KEYS["ridge"].parse,
}


def _family(given: Given) -> str:
    return given.get("family") or "gaussian"


def _keys_of_a_generator(given: Given) -> Iterator[str]:
    """A user's generator may have keys of these names, which mean something else."""
    for key in ("family", "ridge") if "data" in given else ():
        try:
            if given.get(key) is not None and _OPTIONS[key](given[key]) != given[key]:
                yield f"write the grid's {key} as {_OPTIONS[key](given[key])}."
        except ValueError as error:
            yield f"it reads the grid's {key}, which {error} Otherwise, rename that key."


def _stopping_problems(given: Given) -> Iterator[str]:
    spacing, stepwise = given.get("test") == "spacing", given.get("path") == "stepwise"
    if spacing and stepwise:
        yield "test: spacing has no meaning on path: stepwise. Use test: next_entry."
    for option, chosen in (("test: spacing", spacing), ("path: stepwise", stepwise)):
        if chosen and _family(given) != "gaussian":
            yield f"{option} has no meaning for family: {_family(given)}. Leave that option out."
        if chosen and given.get("ridge"):
            yield f"{option} has no meaning with a ridge. Give the method the option ridge: 0."


def _without_ridge(given: Given) -> Iterator[str]:
    if "data" not in given and given.get("ridge"):
        yield "it has no meaning with a ridge. Move ridge from the grid to the other methods."


def _is_wide(given: Given) -> bool:
    return "data" not in given and given["p"] >= given["n"] - 1


def _narrow(given: Given) -> Iterator[str]:
    if _is_wide(given):
        yield "it needs p below n - 1. Raise n, or use another method."


def _least_squares_problems(given: Given) -> Iterator[str]:
    if "data" not in given and _family(given) != "gaussian":
        yield f"it has no meaning for family: {_family(given)}. Use maximum_likelihood."
    yield from _narrow(given)


def _entries_problems(given: Given) -> Iterator[str]:
    if _family(given) != "gaussian":
        yield f"it has no meaning for family: {_family(given)}. Use split."
    yield from _without_ridge(given)
    if _is_wide(given) and given["sigma"] != "known":
        yield "with p of n - 1 or more it needs sigma. Put sigma: known in the grid, or use split."
    if "data" not in given and isinstance(given.get("entries"), int):
        most = min(given["p"], given["n"] - 1)
        if given["entries"] > most:
            yield f"entries must be at most {most}, the number of variables that are sure to enter."


def _split_problems(given: Given) -> Iterator[str]:
    if "data" not in given and given["n"] < 6:
        yield "it needs n of 6 or more."


def _first_problem(kinds: tuple[Problems, ...], given: Given) -> str | None:
    return next((problem for problems in kinds for problem in problems(given)), None)


def _method(
    name: str, label: str, function: Callable[..., Any], *kinds: Problems, version: int = 1
) -> tuple[str, BuiltInMethod]:
    """Its options are those that the function takes."""
    plugin = BuiltIn(name, function, version)
    options = {key: parse for key, parse in _OPTIONS.items() if key in plugin.parameters}
    if "family" in options:
        kinds = (_keys_of_a_generator, *kinds)
    return name, BuiltInMethod(label, plugin, options, partial(_first_problem, kinds))


_RULES = {
    "forward_stop": "ForwardStop",
    "strong_stop": "StrongStop",
    "first_large": "First large p",
}

METHODS = dict(
    [
        *(
            _method(rule, label, partial(stopping.stop_by, rule), _stopping_problems)
            for rule, label in _RULES.items()
        ),
        _method("cv_lasso", "Cross-validated lasso", tuned.cv_lasso),
        _method("bic", "BIC", tuned.bic, _without_ridge),
        _method("least_squares", "Least squares", fits.least_squares, _least_squares_problems),
        _method("maximum_likelihood", "Maximum likelihood", fits.maximum_likelihood, _narrow),
        _method("naive", "Naive", partial(intervals.after_entries, False), _entries_problems),
        _method(
            "selective", "Selective", partial(intervals.after_entries, True), _entries_problems
        ),
        _method("split", "Split sample", intervals.split, _split_problems),
    ]
)
