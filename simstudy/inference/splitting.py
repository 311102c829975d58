"""Select on half of the rows and test on the rest (Meinshausen, Meier and Buhlmann 2009)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from simstudy.errors import InputError
from simstudy.inference.sandwich import LEAST_SHARE, robust_errors
from simstudy.lasso.cross_validation import assign_folds, cross_validated_lasso
from simstudy.lasso.records import NO_RESIDUAL, SPANNED
from simstudy.lasso.span import basis_of, centre, column_lengths

_LEAST_QUANTILE = 0.05
_FEWEST_UNITS = 6  # rows or clusters: three a half, as cross-validation must leave one out
_EVENTS_A_VARIABLE = 3  # with fewer, a held-out fit seldom exists


class Sample(NamedTuple):
    """The data, and how to treat them. X and y need not be centred or adjusted."""

    X: np.ndarray
    y: np.ndarray
    family: str = "gaussian"
    event: np.ndarray | None = None
    covariates: np.ndarray | None = None
    clusters: np.ndarray | None = None  # a code for each row, from 0
    intercept: bool = True
    scale: bool = True
    ridge: float = 0.0
    robust: bool = True


class Split(NamedTuple):
    """The variables that one half selects, fitted on the other. NaN: that half cannot tell.

    A variable that separates the held-out outcomes has a p-value, but no estimate.
    """

    held_out: np.ndarray  # True for the rows of the fit
    variables: np.ndarray
    estimate: np.ndarray
    p_value: np.ndarray  # not adjusted for their number
    lower: np.ndarray
    upper: np.ndarray


class RepeatedSplits(NamedTuple):
    p_value: np.ndarray  # for each column of X, adjusted for all of them
    share_selected: np.ndarray
    first: Split
    unfitted: int  # splits that selected something, but whose held-out half can test none of it


def repeat_splits(
    sample: Sample,
    splits: int,
    rng: np.random.Generator,
    confidence: float = 0.9,
    after_split: Callable[[], object] | None = None,
) -> RepeatedSplits:
    """Combine the splits' p-values, so that they bound the chance of any false variable."""
    found = []
    for _ in range(splits):
        found.append(split_once(sample, rng, confidence))
        if after_split:
            after_split()
    p = sample.X.shape[1]
    counts = np.bincount(np.concatenate([split.variables for split in found]), minlength=p)
    ever = counts.nonzero()[0]
    adjusted, p_value = np.ones((splits, len(ever))), np.ones(p)
    for row, split in zip(adjusted, found, strict=True):
        row[ever.searchsorted(split.variables)] = np.fmin(split.p_value * len(split.variables), 1)
    p_value[ever] = combine(adjusted)
    unfitted = sum(len(s.variables) > 0 and bool(np.isnan(s.p_value).all()) for s in found)
    return RepeatedSplits(p_value, counts / splits, found[0], unfitted)


def combine(p_values: np.ndarray) -> np.ndarray:
    """The least quantile of each column over its level, and the price of that search."""
    levels = np.arange(1, len(p_values) + 1) / len(p_values)
    ratios = (np.sort(p_values, axis=0) / levels[:, None])[levels >= _LEAST_QUANTILE]
    return np.minimum(1, ratios.min(axis=0) * (1 - math.log(_LEAST_QUANTILE)))


def split_once(sample: Sample, rng: np.random.Generator, confidence: float = 0.9) -> Split:
    """Halve the rows, or the clusters, at random. Estimates are on the scale of X."""
    units = np.arange(len(sample.y)) if sample.clusters is None else sample.clusters
    count = int(units.max()) + 1
    if count < _FEWEST_UNITS:
        kind = "complete rows" if sample.clusters is None else "clusters"
        raise InputError(f"Splitting needs at least {_FEWEST_UNITS} {kind}, and there are {count}.")
    places = rng.permutation(count)[units]
    held_out = places >= count // 2
    selecting, testing = _Half(sample, ~held_out), _Half(sample, held_out)
    if min(selecting.dimension, testing.dimension) < 2:
        raise InputError(
            f"Half of {len(units):,} rows leaves nothing to test once the intercept and any "
            "covariates are fitted. Use fewer covariates, or more rows."
        )
    folds = assign_folds(count // 2, rng)[places[~held_out]]
    variables = selecting.select(folds, testing.dimension // 2)
    found = np.full((4, len(variables)), np.nan)
    if len(variables):
        found = testing.test(variables, confidence)
    return Split(held_out, variables, *found)


class _Half:
    """Some of the rows, with an intercept and covariates of their own."""

    def __init__(self, sample: Sample, rows: np.ndarray) -> None:
        self._sample, self._rows, self._y = sample, rows, sample.y[rows]
        self._centred = sample.intercept or sample.family == "cox"
        self._event, self._clusters, given = (
            None if part is None else part[rows]
            for part in (sample.event, sample.clusters, sample.covariates)
        )
        n = len(self._y)
        self._covariates = np.empty((n, 0)) if given is None else basis_of(self._centre(given))
        self._nuisance = np.hstack([np.full((n, int(self._centred)), n**-0.5), self._covariates])
        self.dimension = n - self._nuisance.shape[1]

    def _centre(self, X: np.ndarray) -> np.ndarray:
        return centre(X) if self._centred else X.copy()

    def _adjust(self, centred: np.ndarray) -> np.ndarray:
        """Regress the covariates out. A column that they explain on these rows becomes zero."""
        if not self._covariates.size:
            return centred
        left = centred - self._covariates @ (self._covariates.T @ centred)
        return left * (column_lengths(left) > SPANNED * column_lengths(centred))

    def select(self, folds: np.ndarray, most: int) -> np.ndarray:
        """The cross-validated lasso's variables, but no more than the other half can test.

        Where it has none, the first to enter stands in, as an empty split would be wasted.
        """
        sample, X = self._sample, self._centre(self._sample.X[self._rows])
        linear = sample.family == "gaussian"
        X = self._adjust(X) if linear else X
        if sample.scale:
            lengths = column_lengths(X)
            X /= np.where(lengths > 0, lengths, 1)
        chosen, scores = (self._linear_lasso if linear else self._family_lasso)(X, folds, most)
        return chosen if len(chosen) or not scores.any() else np.abs(scores).argmax(keepdims=True)

    def _linear_lasso(
        self, X: np.ndarray, folds: np.ndarray, most: int
    ) -> tuple[np.ndarray, np.ndarray]:
        sample, y = self._sample, self._adjust(self._centre(self._y[:, None]))[:, 0]
        coefficients = cross_validated_lasso(
            X,
            y,
            folds,
            self.dimension,
            intercept=sample.intercept,
            ridge=sample.ridge,
            most_selected=most,
        )
        return coefficients.nonzero()[0], y @ X

    def _family_lasso(
        self, X: np.ndarray, folds: np.ndarray, most: int
    ) -> tuple[np.ndarray, np.ndarray]:
        from simstudy.lasso import family_cross_validation, likelihood, newton

        family, y, options = self._sample.family, self._y, self._model_options()
        lasso = family_cross_validation.cross_validated_lasso(
            X, y, family, folds, ridge=self._sample.ridge, **options
        )
        events = int(np.count_nonzero(y if self._event is None else self._event))
        if family == "binomial":
            events = min(events, len(y) - events)
        largest = np.argsort(-np.abs(lasso.coefficients), kind="stable")
        largest = largest[: min(most, max(1, events // _EVENTS_A_VARIABLE))]
        null = likelihood.new_likelihood(X, y, family, **options)
        exists = newton.maximise_or_limit(null, np.arange(null.n_free)).exists
        scores = null.columns[null.n_free :] @ null.score if exists else np.zeros(0)
        return np.sort(largest[lasso.coefficients[largest] != 0]), scores

    def test(self, variables: np.ndarray, confidence: float) -> np.ndarray:
        """Return estimates, p-values, lower ends and upper ends, as four rows."""
        test = self._linear_test if self._sample.family == "gaussian" else self._family_test
        return test(variables, confidence)

    def _least_squares(self, variables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X = self._sample.X[np.ix_(self._rows, variables)]
        return _estimators(self._adjust(self._centre(X)))

    def _sandwich(
        self, basis: np.ndarray, weights: np.ndarray, residual: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return robust_errors(np.hstack([self._nuisance, basis]), weights, residual, self._clusters)

    def _linear_test(self, variables: np.ndarray, confidence: float) -> np.ndarray:
        basis, weights = self._least_squares(variables)
        y = self._adjust(self._centre(self._y[:, None]))
        residual, df = y - basis @ (basis.T @ y), self.dimension - basis.shape[1]
        rss = float(np.sum(residual**2))
        if rss <= NO_RESIDUAL * np.sum(y**2):
            return np.full((4, len(variables)), np.nan)
        errors = math.sqrt(rss / df) * column_lengths(weights)
        sandwich = self._sandwich(basis, weights, residual) if self._sample.robust else None
        return _wald(y[:, 0] @ weights, errors, df, sandwich, confidence)

    def _family_test(self, variables: np.ndarray, confidence: float) -> np.ndarray:
        from simstudy.inference.family_fit import fit_family

        sample, found = self._sample, np.full((4, len(variables)), np.nan)
        X = sample.X[np.ix_(self._rows, variables)]
        fit = fit_family(X, self._y, sample.family, limit=True, **self._model_options())
        basis, weights = self._least_squares(variables)
        distinct = ~np.isnan(weights[0])
        if np.isfinite(fit.coefficients).any():
            sandwich = None
            if sample.robust:
                # Least squares on the rows that count gives the df, and finds exact fits.
                counted = self
                if not (informative := fit.informative_rows).all():
                    rows = self._rows.copy()
                    rows[self._rows] = informative
                    counted = _Half(sample, rows)
                    basis, weights = counted._least_squares(variables)
                unseen, df = counted._sandwich(basis, weights, np.zeros((len(basis), 1)))
                sandwich = fit.robust_errors(self._clusters) + unseen, df
            estimate = np.where(distinct, fit.coefficients, np.nan)
            found = _wald(estimate, fit.standard_errors, math.inf, sandwich, confidence)
        for at in np.flatnonzero(fit.diverging & distinct):
            found[1, at] = fit.test_by_refitting(int(at), self._clusters)
        return found

    def _model_options(self) -> dict:
        covariates = self._covariates if self._covariates.size else None
        return {"event": self._event, "covariates": covariates, "intercept": self._sample.intercept}


def _wald(
    estimate: np.ndarray,
    errors: np.ndarray,
    df: float,
    sandwich: tuple[np.ndarray, np.ndarray] | None,
    confidence: float,
) -> np.ndarray:
    """As for the other intervals: what holds if either the model or the sandwich is right."""
    laws: list[tuple[np.ndarray, np.ndarray | float]] = [(errors, df)]
    if sandwich is not None:
        laws.append((np.maximum(sandwich[0], LEAST_SHARE * errors), sandwich[1]))
    half = np.max([special.stdtrit(df, (1 + confidence) / 2) * se for se, df in laws], axis=0)
    p_value = np.max([2 * special.stdtr(df, -np.abs(estimate) / se) for se, df in laws], axis=0)
    return np.array([estimate, p_value, estimate - half, estimate + half])


def _estimators(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a basis of X, and each coefficient's weights on y: NaN if others span its column.

    Dropping just one of two equal columns would credit its effect to the other.
    """
    lengths = column_lengths(X)
    lengths[lengths == 0] = 1
    left, values, right = np.linalg.svd(X / lengths, full_matrices=False)
    rank = np.count_nonzero(values > SPANNED)
    basis, right = left[:, :rank], right[:rank]
    weights = basis @ (right / values[:rank, None]) / lengths
    weights[:, column_lengths(right) < 1 - SPANNED] = np.nan
    return basis, weights
