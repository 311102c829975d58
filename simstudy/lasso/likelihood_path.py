"""The lasso path of a logistic, Poisson or Cox model, followed only as far as it is asked for."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from simstudy.lasso.curve import (
    ACTIVE,
    BARRED,
    INACTIVE,
    MOST_ACTIVE,
    REACHED,
    STOPPED,
    Curve,
    advance,
    new_curve,
)
from simstudy.lasso.likelihood import new_likelihood
from simstudy.lasso.newton import maximise
from simstudy.lasso.records import ENTER

_FLOOR = 1e-9  # of the first knot: the penalty that stands for zero
_VANISHING = 1e-6  # of the first knot
_ROUNDING = 1e-13  # of the length of y

ENDINGS = {
    "complete": "",
    "separated": (
        "The path ends early: the variables in the model separate the outcome, so their"
        " coefficients grow without limit as the penalty falls."
    ),
    "no_null_fit": (
        "There is no path: the model without predictors has no finite fit. The covariates"
        " separate the outcome, as a category with no events does; merge it or leave its rows out."
    ),
    "stuck": "The path ends early: the variables in the model are too near collinear to go on.",
    "full": f"The path ends early, at the limit of {MOST_ACTIVE:,} variables in the model.",
}


class Point(NamedTuple):
    """The solution at one penalty, on the likelihood's columns: the free ones come first."""

    penalty: float
    active: np.ndarray
    signs: np.ndarray
    coefficients: np.ndarray


class Knot(NamedTuple):
    """One step of the path.

    At a first entry, `down` and `up` hold each column's least value so far of the penalty plus,
    and minus, its correlation. They are None at a drop or a re-entry.
    """

    action: int  # ENTER or DROP
    variable: int
    sign: int
    penalty: float
    point: Point  # just after the step
    down: np.ndarray | None
    up: np.ndarray | None


class LikelihoodPath:
    """The minimiser of -log-likelihood + penalty |b|_1 + ridge / 2 |b|^2, as the penalty falls.

    Iterating gives the knots, and finds each when it is first needed. The outcome is not
    checked: see `outcomes.check_outcome`.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        Centred columns of unit length, not residualised on the covariates. Zero columns never
        enter.
    y : ndarray of shape (n,)
        Zeros and ones, counts, or times.
    family : {"binomial", "poisson", "cox"}
    event : ndarray of shape (n,), optional
        For Cox, 0 where the time is censored.
    covariates : ndarray of shape (n, q), optional
        Columns without a penalty.
    intercept : bool
        Ignored for Cox.
    ridge : float

    Attributes
    ----------
    knots : list of Knot
        Those found so far.
    ending : str or None
        A key of `ENDINGS`, whose value is the note to show, once the end has been reached.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        family: str,
        *,
        event: np.ndarray | None = None,
        covariates: np.ndarray | None = None,
        intercept: bool = True,
        ridge: float = 0.0,
    ) -> None:
        self.model = model = new_likelihood(X, y, family, event, covariates, intercept)
        self.ridge = float(ridge)
        self.knots: list[Knot] = []
        self.ending: str | None = None
        self.null_fit = null = maximise(model, np.arange(model.n_free))
        # A Cox covariate that is constant within every risk set has no coefficient.
        if len(null.columns) < model.n_free:
            columns = np.delete(model.columns, np.setdiff1d(range(model.n_free), null.columns), 0)
            self.model = model = model._replace(columns=columns, n_free=len(null.columns))
        self._null_correlation = model.columns @ model.score
        first = float(np.abs(self._null_correlation[model.n_free :]).max(initial=0))
        rounding = _ROUNDING * (math.sqrt(model.y @ model.y) + first)
        self._start = self._end = Point(
            first, np.arange(model.n_free), np.zeros(model.n_free), null.coefficients
        )
        if not null.exists:
            self.ending = "no_null_fit"
        elif first <= 1000 * rounding:
            self.ending = "complete"
        self._floor = max(_FLOOR * first, 100 * rounding)
        self._new_curve = partial(new_curve, model, self.ridge, rounding, _VANISHING * first)
        self._curve = self._new_curve()
        self._entered: set[int] = set()
        self._place(self._curve, self._start, only_active=False)

    def __iter__(self) -> Iterator[Knot]:
        for k in count():
            if k == len(self.knots) and not self._find_knot():
                return
            yield self.knots[k]

    def follow(self, depth: int | None = None) -> list[Knot]:
        """Return the first `depth` knots, or as many as there are."""
        return list(islice(self, depth))

    def covariance_drop(self, k: int) -> float:
        """Return the paper's statistic for `knots[k]`, to be referred to Exp(1).

        It is NaN at a drop, and where the path ends early before another knot.
        """
        knots = self.follow(k + 2)
        if knots[k].action != ENTER or (len(knots) == k + 1 and self.ending != "complete"):
            return math.nan
        full = knots[k + 1].point if k + 1 < len(knots) else self._end
        reduced = self._start
        if k:
            penalty, active, signs, coefficients = knots[k].point
            before = Point(penalty, active[:-1], signs[:-1], coefficients[:-1])
            if (found := self._walk(before, full.penalty)) is None:
                return math.nan
            reduced = found
        return (1 + self.ridge) * (self._covariance(full) - self._covariance(reduced))

    def knot_coefficients(self, depth: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the penalties and the coefficients (a row each) at the first `depth` knots.

        One more row closes the last segment: the next knot, or the path's end.
        """
        points = [knot.point for knot in self.follow(None if depth is None else depth + 1)]
        if depth is None or len(points) <= depth:
            points.append(self._end)
        penalties = np.array([point.penalty for point in points])
        penalties[penalties <= self._floor] = 0
        return penalties, np.array([self._spread(point) for point in points])

    def coefficients(self, penalties: np.ndarray) -> np.ndarray:
        """Return the coefficients, a row for each penalty; NaN past an early end of the path."""
        found = np.full((len(penalties), len(self.model.columns) - self.model.n_free), np.nan)
        for row, asked in enumerate(penalties):
            penalty, above = max(float(asked), self._floor), self._start
            for knot in self:
                if knot.penalty <= penalty:
                    break
                above = knot.point
            else:
                if self.ending != "complete" and penalty < self._end.penalty:
                    continue
            point = self._walk(above, penalty) if above.signs.any() else above
            if point is not None:
                found[row] = self._spread(point)
        return found

    def _find_knot(self) -> bool:
        if self.ending:
            return False
        curve, n_free = self._curve, self.model.n_free
        # Fits and side walks share the likelihood's workspace.
        curve.now["settled"] = 0
        action = advance(self.model, curve, self._floor)
        point = self._here(curve)
        if action in (REACHED, STOPPED) or len(self.knots) > 50 * len(curve.active) + 50:
            self._end = point
            self.ending = "complete" if action == REACHED else self._why_stopped(point)
            return False
        variable = int(curve.now["column"]) - n_free
        down = up = None
        if variable not in self._entered:
            self._entered.add(variable)
            down, up = curve.down[n_free:].copy(), curve.up[n_free:].copy()
        sign = int(curve.now["sign"])
        self.knots.append(Knot(action, variable, sign, point.penalty, point, down, up))
        return True

    def _why_stopped(self, point: Point) -> str:
        if len(point.active) - self.model.n_free >= MOST_ACTIVE:
            return "full"
        separated = not self.ridge and not maximise(self.model, point.active).exists
        return "separated" if separated else "stuck"

    @cached_property
    def _side_curve(self) -> Curve:
        return self._new_curve()

    def _walk(self, start: Point, penalty: float) -> Point | None:
        """Follow the lasso on the columns of `start` alone, through any knots of its own."""
        curve = self._side_curve
        self._place(curve, start, only_active=True)
        for _ in range(50 * len(start.active) + 50):
            action = advance(self.model, curve, penalty)
            if action == REACHED:
                return self._here(curve)
            if action == STOPPED:
                break
        return None

    @staticmethod
    def _place(curve: Curve, point: Point, *, only_active: bool) -> None:
        size = len(point.active)
        curve.now["penalty"], curve.now["n_active"], curve.now["settled"] = point.penalty, size, 0
        curve.active[:size], curve.signs[:size] = point.active, point.signs
        curve.coefficients[:size] = point.coefficients
        curve.status[:] = BARRED if only_active else INACTIVE
        curve.status[point.active] = ACTIVE

    @staticmethod
    def _here(curve: Curve) -> Point:
        size = curve.now["n_active"]
        return Point(
            float(curve.now["penalty"]),
            curve.active[:size].copy(),
            curve.signs[:size].copy(),
            curve.coefficients[:size].copy(),
        )

    def _covariance(self, point: Point) -> float:
        # The null score is orthogonal to the free columns.
        free = self.model.n_free
        return float(self._null_correlation[point.active[free:]] @ point.coefficients[free:])

    def _spread(self, point: Point) -> np.ndarray:
        coefficients = np.zeros(len(self.model.columns))
        coefficients[point.active] = point.coefficients
        return coefficients[self.model.n_free :]
