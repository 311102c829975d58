"""Check the options of the functions that test users' data. Numbers may arrive as text."""

import math
from typing import Any, NamedTuple

from simstudy.errors import InputError, nearest

SIGMA_RULES = ("full", "cv", "cv_refit")
PATHS = ("lasso", "stepwise")


def _number(typed: Any) -> float:
    try:
        return math.nan if isinstance(typed, bool) else float(typed)
    except (TypeError, ValueError):
        return math.nan


def positive_or_word(name: str, typed: object, words: tuple[str, ...]) -> float | str:
    if isinstance(typed, str) and typed.strip().lower() in words:
        return typed.strip().lower()
    if not 0 < (value := _number(typed)) < math.inf:
        raise InputError(
            f"{name} must be a positive number or {' or '.join(words)}, not {typed!r}."
        )
    return value


def sigma(typed: object, words: tuple[str, ...]) -> float | str:
    value = positive_or_word("sigma", typed, words)
    if isinstance(value, float) and not 1e-100 < value < 1e100:
        raise InputError("sigma is beyond 1e100 or 1e-100. Change the response's units.")
    return value


def proportion(name: str, typed: object) -> float:
    if not 0 < (value := _number(typed)) < 1:
        raise InputError(f"{name} must be a number between 0 and 1, such as 0.9, not {typed!r}.")
    return value


def whole(name: str, typed: Any, least: int) -> int:
    if not ((value := _number(typed)) >= least and value.is_integer()):
        raise InputError(f"{name} must be a whole number, {least} or more, not {typed!r}.")
    return typed if isinstance(typed, int) else int(value)


def one_of(name: str, typed: object, words: tuple[str, ...]) -> str:
    word = str(typed).strip().lower().replace("-", "_")
    if word not in words:
        raise InputError(
            f"{name} must be {', '.join(words[:-1])} or {words[-1]}, not {typed!r}."
            + nearest(word, words)
        )
    return word


def ridge(typed: object) -> float:
    if not 0 <= (value := _number(typed)) < math.inf:
        raise InputError(f"ridge must be 0 or a positive number, not {typed!r}.")
    return value


class PathOptions(NamedTuple):
    """The checked options of `covariance_test` that are not about the data."""

    sigma: float | str | None
    steps: int | None
    test: str
    robust: bool
    path: str
    ridge: float
    seed: int
    progress: bool

    @property
    def known_sigma(self) -> float | None:
        return self.sigma if isinstance(self.sigma, float) else None

    def refuse_contradictions(self, family: str, clustered: bool) -> None:
        linear, stepwise = family == "gaussian", self.path == "stepwise"
        if self.test == "spacing" and (stepwise or self.ridge or clustered or not linear):
            raise InputError(
                "The spacing test is for the linear model's lasso with independent rows: not for "
                "stepwise, ridge, clusters or another family. Use the default test, next_entry."
            )
        if stepwise and self.ridge:
            raise InputError("ridge is a penalty, and forward stepwise has none. Leave one out.")
        if stepwise and not linear:
            raise InputError(
                f"Forward stepwise is for the gaussian family; {family} has the lasso."
            )
        if self.sigma is not None and not linear:
            raise InputError(
                f"The {family} family has no sigma. Leave it out, or set family to gaussian."
            )
        if clustered and not self.robust:
            raise InputError("Only the robust test allows for clusters. Leave one option out.")
