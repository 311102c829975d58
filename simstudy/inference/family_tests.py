"""Next-entry tests and the paper's statistic along logistic, Poisson and Cox lasso paths."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from simstudy.inference.gaussian_law import GaussianLaw
from simstudy.inference.jackknife import baseline_inflation, cluster_numbers, leave_out_steps
from simstudy.inference.next_entry import NOISE, EntryTest, EntryTester, Testing
from simstudy.lasso.likelihood import COX, POISSON, Likelihood, information_root, score_residuals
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
            entry = _test(tester, entry, _Unexplained(model, fit), testing)
            yield entry
            if entry.note == NOISE:
                return


class _Unexplained:
    """The residuals of X on the fitted columns, in the metric of the information.

    `columns` are those that have something left. The other arrays have a row for each.
    """

    def __init__(self, model: Likelihood, fit: Maximum) -> None:
        others = np.setdiff1d(np.arange(model.n_free, len(model.columns)), fit.columns, True)
        residuals = model.columns[others]
        squares = np.einsum("ji,ji,i->j", residuals, residuals, model.weight)
        self._model = model
        self._whitened = np.linalg.inv(fit.factor) @ model.columns[fit.columns]
        self._whitened_root = information_root(model, self._whitened)
        residuals -= (information_root(model, residuals) @ self._whitened_root.T) @ self._whitened
        root = information_root(model, residuals)
        left = np.einsum("ji,ji->j", root, root) > SPANNED * squares
        self.columns = others[left] - model.n_free
        kept = slice(None) if left.all() else left  # a slice copies nothing
        self._residuals, self._root = residuals[kept], root[kept]
        self.score = self._residuals @ model.score

    def factor(self) -> np.ndarray:
        """Return F, with no more rows than columns, such that F'F is the score's covariance."""
        if len(self._root) >= len(self._model.y):
            return self._root.T
        values, vectors = np.linalg.eigh(self._root @ self._root.T)
        return (vectors * np.sqrt(values.clip(0))).T

    def contributions(self, clusters: np.ndarray | None) -> np.ndarray:
        """Return each row's term in the scores, in the caller's order of rows.

        Where the model's law cannot be relied on, the terms are moved to what they would be at
        the fit without their cluster.
        """
        model = self._model
        terms = score_residuals(model, self._residuals)
        if doubt := _overdispersion(model, len(self._whitened)) if clusters is None else 1.0:
            cluster = cluster_numbers(model, clusters)
            steps = leave_out_steps(model, self._whitened, cluster)
            terms += self._root * (
                doubt * np.einsum("ki,ik->i", self._whitened_root, steps[cluster])
            )
            if model.family == COX:
                terms *= baseline_inflation(model, cluster)[cluster]
        return terms.T[np.argsort(model.order)] if model.family == COX else terms.T


def _test(tester: EntryTester, entry: EntryTest, rest: _Unexplained, testing: Testing) -> EntryTest:
    if entry.variable not in rest.columns:
        return entry._replace(note="spanned")
    flipped = rest.contributions(testing.clusters) if testing.robust else None
    return tester.test(entry, rest.columns, rest.score, GaussianLaw(rest.factor()), flipped)


def _overdispersion(model: Likelihood, n_fitted: int) -> float:
    """Return 0 up to a Pearson dispersion of 1.5, rising to 1 at 2.

    Only counts can have one, and an intercept alone has too little leverage to matter.
    """
    if model.family != POISSON or n_fitted <= 1:
        return 0.0
    dispersion = np.mean(model.score**2 / np.maximum(model.weight, 1e-300))
    return float(np.clip(2 * (dispersion - 1.5), 0, 1))
