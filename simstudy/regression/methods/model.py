"""Any generator's X and y, made ready for a path."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from simstudy.errors import InputError
from simstudy.inference.family_tests import FamilyPath
from simstudy.inference.linear_tests import LinearPath
from simstudy.inference.next_entry import EntryTest, Testing
from simstudy.lasso.copies import find_copies
from simstudy.lasso.outcomes import check_outcome
from simstudy.lasso.span import DEPENDENT, centre, column_lengths


class Model:
    """`X` holds centred columns of unit length, without constants or, by default, later copies.

    A Gaussian `y` is centred. Without a `family`, it is cox where there are events, and binomial
    for zeros and ones. `sigma="known"` means a noise variance of 1; anything else, an unknown one.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        event: Any = None,
        family: str | None = None,
        sigma: Any = None,
        *,
        keep_copies: bool = False,
    ) -> None:
        self.given_X, y = np.asarray(X, float), np.asarray(y, float)
        if self.given_X.ndim != 2 or y.shape != self.given_X.shape[:1]:
            raise InputError(
                f"X has shape {self.given_X.shape} and y has {y.shape}. Give a matrix, and a "
                "vector with one entry for each of its rows."
            )
        centred = centre(self.given_X)
        lengths = column_lengths(centred)
        if not (np.isfinite(lengths).all() and np.isfinite(y).all()):
            raise InputError("X or y holds NaN or infinity. Leave those rows out in the generator.")
        self.n, self.p = centred.shape
        self.dimension, self.sigma = self.n - 1, 1.0 if sigma == "known" else None
        lengths[lengths <= DEPENDENT * np.abs(self.given_X[0])] = np.inf
        if not keep_copies:
            lengths[list(find_copies(centred, lengths, scale=True))] = np.inf
        self.kept = np.flatnonzero(np.isfinite(lengths))
        if not len(self.kept):
            raise InputError("Every column of X is constant, so there is no predictor.")
        self.lengths = lengths[self.kept]
        self.X = centred.take(self.kept, axis=1) / self.lengths
        self.event = None if event is None else np.asarray(event, float)
        self.family = family or _family_of(y, self.event)
        self.is_linear = self.family == "gaussian"
        if not self.is_linear:
            check_outcome(self.family, y, self.event)
        self.y = centre(y[:, None])[:, 0] if self.is_linear else y
        self.most_tests = min(self.dimension, len(self.kept))

    def require_linear(self, what: str) -> None:
        if not self.is_linear:
            raise InputError(
                f"{what} is for the gaussian family, and this outcome is {self.family}. To treat "
                "it as gaussian, give the method the option family: gaussian."
            )

    def entry_tests(
        self, rng: np.random.Generator, path: str, ridge: float, robust: bool
    ) -> Iterator[EntryTest]:
        testing, stepwise = Testing(int(rng.integers(2**63)), robust), path == "stepwise"
        if stepwise:
            self.require_linear("Forward stepwise")
        if not self.is_linear:
            return FamilyPath(self.X, self.family, ridge=ridge).tests(self.y, self.event, testing)
        return LinearPath(self.X, stepwise=stepwise, ridge=ridge).tests(self.y, self.sigma, testing)

    def spread(self, values: Any, variables: Any = slice(None), rest: Any = np.nan) -> np.ndarray:
        """One entry for each given column, from `values` for some of the columns of `X`."""
        found = np.full(self.p, rest)
        found[self.kept[variables]] = values
        return found


def _family_of(y: np.ndarray, event: np.ndarray | None) -> str:
    if event is not None:
        return "cox"
    return "binomial" if ((y == 0) | (y == 1)).all() else "gaussian"
