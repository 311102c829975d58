"""Next-entry tests and the paper's statistic along logistic, Poisson and Cox lasso paths."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from simstudy.inference.family_scores import Unexplained
from simstudy.inference.gaussian_law import GaussianLaw
from simstudy.inference.next_entry import NOISE, EntryTest, EntryTester, Testing
from simstudy.lasso.likelihood_path import ENDINGS, LikelihoodPath
from simstudy.lasso.newton import approach_limit, maximise_or_limit
from simstudy.lasso.records import ENTER, STEP

SEPARATION = "separation"  # the note of an entry after those that separate the outcome completely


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

        Rows that the earlier entries predict perfectly take no part. Once no others are left, the
        tests end at a `SEPARATION` note. Nothing is computed before it is asked for.
        """
        path, tester = self.follow(y, event), EntryTester(len(y), self.X.shape[1], testing)
        model, fit = path.model, path.null_fit
        fitted = np.arange(model.n_free)
        for number, knot in enumerate(islice(path, None if steps == math.inf else int(steps)), 1):
            if knot.down is None or knot.up is None:
                continue
            # One point that has the least slacks of all those on the way.
            tester.pass_point((knot.down + knot.up) / 2, (knot.down - knot.up) / 2)
            entry = EntryTest(number, knot.variable, knot.sign)
            if fit.negligible:  # what separates goes on doing so in every larger model
                fit = approach_limit(model, fitted)
            else:
                fit = maximise_or_limit(model, fitted, fit.coefficients)
            rest = Unexplained(model, fit) if fit.exists else None
            if rest is None or (fit.negligible and not len(rest.columns)):
                yield entry._replace(note=SEPARATION)
                return
            fitted = np.append(fit.columns, model.n_free + knot.variable)
            entry = _test(tester, entry, rest, testing)
            del rest  # it is larger than X
            yield entry
            if entry.note == NOISE:
                return


def _test(tester: EntryTester, entry: EntryTest, rest: Unexplained, testing: Testing) -> EntryTest:
    if entry.variable not in rest.columns:
        return entry._replace(note="spanned")
    flipped = rest.contributions(testing.clusters) if testing.robust else None
    return tester.test(entry, rest.columns, rest.score, GaussianLaw(rest.factor()), flipped)
