"""Next-entry tests and the paper's statistic along logistic, Poisson and Cox lasso paths."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from simstudy.inference.gaussian_law import GaussianLaw
from simstudy.inference.next_entry import NOISE, EntryTest, EntryTester, Testing
from simstudy.lasso.likelihood import COX, Likelihood, information_root, score_residuals
from simstudy.lasso.likelihood_path import ENDINGS, LikelihoodPath
from simstudy.lasso.newton import Maximum, maximise
from simstudy.lasso.records import ENTER, SPANNED, STEP

SEPARATION = "separation"  # the note of an entry after those that leave no finite fit


class FamilyTrace(NamedTuple):
    """The steps of one path."""

    steps: np.ndarray  # of dtype STEP; the fields that only a straight path has are 0
    ending: str | None  # a key of ENDINGS; None if the path goes on past these steps
    penalties: np.ndarray  # the knots, then the next knot or the path's end
    coefficients: np.ndarray  # a row for each of those

    @property
    def note(self) -> str:
        """A sentence on why the path ended early, or nothing."""
        return ENDINGS[self.ending] if self.ending else ""


class FamilyPath:
    """One X and one family, for any number of outcomes, which `check_outcome` should have passed.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        Centred columns of unit length, not residualised on the covariates.
    family : {"binomial", "poisson", "cox"}
    covariates : ndarray of shape (n, q), optional
        Columns without a penalty.
    intercept : bool
        Ignored for Cox.
    ridge : float
        The elastic net's second penalty.
    """

    def __init__(
        self,
        X: np.ndarray,
        family: str,
        covariates: np.ndarray | None = None,
        intercept: bool = True,
        ridge: float = 0.0,
    ) -> None:
        self.X, self.family, self.covariates = X, family, covariates
        self.intercept, self.ridge = intercept, ridge
        self.most_tests = min(len(X) - (intercept or family == "cox"), X.shape[1])
        self._latest: tuple[bytes, LikelihoodPath] | None = None

    def follow(self, y: np.ndarray, event: np.ndarray | None = None) -> LikelihoodPath:
        """Return this outcome's path. The latest is kept, for `trace` and `tests` to share."""
        outcome = np.array([y] if event is None else [y, event], float).tobytes()
        if self._latest is None or self._latest[0] != outcome:
            path = LikelihoodPath(
                self.X,
                y,
                self.family,
                event=event,
                covariates=self.covariates,
                intercept=self.intercept,
                ridge=self.ridge,
            )
            self._latest = outcome, path
        return self._latest[1]

    def trace(
        self, y: np.ndarray, event: np.ndarray | None = None, depth: int | None = None
    ) -> FamilyTrace:
        """Return the first `depth` steps, or as many as there are."""
        path = self.follow(y, event)
        penalties, coefficients = path.knot_coefficients(depth)
        knots = path.follow(depth)
        steps = np.zeros(len(knots), STEP)
        for k, (step, knot) in enumerate(zip(steps, knots, strict=True)):
            step["action"], step["variable"], step["sign"] = knot.action, knot.variable, knot.sign
            step["knot"], step["covariance_drop"] = knot.penalty, path.covariance_drop(k)
            step["n_active"] = np.count_nonzero(knot.point.signs) + (1, -1)[knot.action == ENTER]
        ending = path.ending if len(knots) == len(path.knots) else None
        return FamilyTrace(steps, ending, penalties, coefficients)

    def tests(
        self, y: np.ndarray, event: np.ndarray | None, testing: Testing, steps: float = math.inf
    ) -> Iterator[EntryTest]:
        """Test each first entry in turn, for `steps` steps or until the path is deep in the noise.

        They also end at a `SEPARATION` note: no larger model has a finite fit either.
        Nothing is computed before it is asked for.
        """
        path, tester = self.follow(y, event), EntryTester(len(y), self.X.shape[1], testing)
        model = path.model
        fitted, start = np.arange(model.n_free), path.null_fit.coefficients
        for number, knot in enumerate(islice(path, None if steps == math.inf else int(steps)), 1):
            if knot.down is None or knot.up is None:
                continue
            # One point that has the least slacks of all those on the way.
            tester.pass_point((knot.down + knot.up) / 2, (knot.down - knot.up) / 2)
            entry = EntryTest(number, knot.variable, knot.sign)
            fit = maximise(model, fitted, start)
            if not fit.exists:
                yield entry._replace(note=SEPARATION)
                return
            fitted, start = np.append(fit.columns, model.n_free + knot.variable), fit.coefficients
            columns, residuals, root = _unexplained(model, fit)
            if knot.variable not in columns:
                yield entry._replace(note="spanned")
                continue
            flipped = _contributions(model, residuals) if testing.robust else None
            law = GaussianLaw(_fewest_rows(root))
            entry = tester.test(entry, columns, residuals @ model.score, law, flipped)
            yield entry
            if entry.note == NOISE:
                return


def _unexplained(model: Likelihood, fit: Maximum) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regress X on the fitted columns, in the metric of the information.

    Return the columns that have something left, their residuals, and the information's root
    times those: a row for each column.
    """
    X = model.columns[model.n_free :]
    whitened = np.linalg.inv(fit.factor) @ model.columns[fit.columns]
    coordinates = information_root(model, X) @ information_root(model, whitened).T
    residuals = X - coordinates @ whitened
    root = information_root(model, residuals)
    left = np.einsum("ji,ji->j", root, root) > SPANNED * np.einsum("ji,ji,i->j", X, X, model.weight)
    return np.flatnonzero(left), residuals[left], root[left]


def _contributions(model: Likelihood, residuals: np.ndarray) -> np.ndarray:
    """Return each row's term in the scores, in the caller's order of rows."""
    terms = score_residuals(model, residuals).T
    return terms[np.argsort(model.order)] if model.family == COX else terms


def _fewest_rows(root: np.ndarray) -> np.ndarray:
    """Return a matrix F with F'F = root root', and no more rows than it has columns."""
    if root.shape[0] >= root.shape[1]:
        return root.T
    values, vectors = np.linalg.eigh(root @ root.T)
    return (vectors * np.sqrt(values.clip(0))).T
