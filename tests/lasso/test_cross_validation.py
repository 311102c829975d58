import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, LassoCV
from sklearn.model_selection import PredefinedSplit

from simstudy.lasso.cross_validation import (
    assign_folds,
    cross_validated_lasso,
    cross_validated_variance,
)
from simstudy.lasso.trace import Predictors
from tests import oracles


@pytest.mark.parametrize(("n", "p"), [(60, 12), (30, 40)])
@pytest.mark.parametrize("refit", [False, True])
def test_against_scikit_learn(n, p, refit):
    X, noise = oracles.correlated_problem(3, n, p, rho=0.3)
    y = X[:, :2] @ [7, -6] + noise
    folds = assign_folds(n, np.random.default_rng(0))
    peer = LassoCV(cv=PredefinedSplit(folds), tol=1e-10, max_iter=10**6).fit(X, y)
    chosen = X[:, peer.coef_ != 0]
    df = n - 1 - chosen.shape[1]
    rss = np.linalg.lstsq(chosen, y)[1][0] if refit else np.sum((y - peer.predict(X)) ** 2)

    found = cross_validated_variance(X, y, folds, n - 1, refit=refit)

    assert found == (pytest.approx(rss / df, rel=1e-6), df)


@pytest.mark.parametrize(("n", "p"), [(60, 12), (30, 40)])
def test_the_elastic_net_against_scikit_learn(n, p):
    X, noise = oracles.correlated_problem(5, n, p, rho=0.3)
    y, folds, ridge = X[:, :2] @ [7, -6] + noise, assign_folds(n, np.random.default_rng(0)), 0.3
    exact = {"tol": 1e-10, "max_iter": 10**5}
    nets = [
        ElasticNet((penalty + ridge) / n, l1_ratio=penalty / (penalty + ridge), **exact)
        for penalty in np.abs(y @ X).max() * np.geomspace(1, 1e-3, 100)
    ]
    best = min(nets, key=lambda net: held_out_error(net, X, y, folds))

    found = cross_validated_lasso(X, y, folds, ridge=ridge)

    assert_allclose(found, best.fit(X, y).coef_, atol=1e-6)


def held_out_error(model, X, y, folds):
    return sum(
        np.sum((model.fit(X[~out], y[~out]).predict(X[out]) - y[out]) ** 2)
        for out in (folds == fold for fold in range(10))
    )


@given(st.integers(0, 10**6), st.integers(3, 40), st.integers(1, 60), st.booleans(), st.booleans())
def test_shortcuts_choose_what_following_every_fold_to_its_end_does(seed, n, p, rare, intercept):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < (0.2 if rare else 1))
    y = X[:, :6].sum(axis=1) + rng.exponential() * rng.normal(size=n)
    X, y = X - intercept * X.mean(axis=0), y - intercept * y.mean()
    folds, most = assign_folds(n, rng), rng.integers(n)
    penalties, errors = np.abs(y @ X).max() * np.geomspace(1, 1e-3, 100), np.zeros(100)
    for out in (folds == fold for fold in set(folds)):
        x, response = X - intercept * X[~out].mean(axis=0), y - intercept * y[~out].mean()
        path = Predictors(x[~out], np.sum(~out) - intercept, 0).coefficients(
            response[~out] @ x[~out], penalties * np.mean(~out)
        )
        errors += np.sum((path @ x[out].T - response[out]) ** 2, axis=1)
    path = Predictors(X, n - intercept, 0).coefficients(y @ X, penalties)
    allowed = np.count_nonzero(path, axis=1) <= most
    least = path[allowed & (errors <= errors[allowed].min() * (1 + 1e-9))]
    calls = []

    found = cross_validated_lasso(
        X, y, folds, intercept=intercept, most_selected=most, after_fold=lambda: calls.append(1)
    )

    assert np.abs(least - found).max(axis=1).min() < 1e-8
    assert len(calls) == min(n, 10) * X.any()
