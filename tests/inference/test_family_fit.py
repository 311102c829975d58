import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import root
from scipy.stats import binom

from simstudy.inference.family_fit import fit_family
from simstudy.lasso.family_cross_validation import cross_validated_lasso
from simstudy.lasso.likelihood import information_root, new_likelihood, score_residuals
from simstudy.lasso.likelihood_path import LikelihoodPath
from simstudy.lasso.newton import maximise
from simstudy.lasso.outcomes import FAMILIES
from tests.families import plain_score, problem

each_family = pytest.mark.parametrize("family", FAMILIES)


def peer_model(family, X, y, event):
    if family == "cox":
        return sm.PHReg(y, X, status=event, ties="breslow")
    law = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
    return sm.GLM(y, np.column_stack([X, np.ones(len(y))]), law)


@each_family
def test_fits_are_statsmodels(family):
    X, y, event = problem(family, 120, 5, np.random.default_rng(0), rho=0.5)
    X = X * [1, 10, 300, 5, 5] + 3
    fit = fit_family(X[:, :3], y, family, event=event, covariates=X[:, 3:])
    peer = peer_model(family, X, y, event).fit()
    np.testing.assert_allclose(fit.coefficients, peer.params[:3], rtol=1e-6)
    np.testing.assert_allclose(fit.standard_errors, peer.bse[:3], rtol=1e-4)
    assert fit.log_likelihood == pytest.approx(peer.llf)
    assert fit.rank == len(peer.params)


def test_cox_information_and_score_residuals_are_those_of_the_plain_formulas():
    X, y, event = problem("cox", 50, 3, np.random.default_rng(0))
    model = new_likelihood(X, y, "cox", event, None, True)
    b = maximise(model, np.arange(3)).coefficients
    half = information_root(model, model.columns)
    np.testing.assert_allclose(half @ half.T, -peer_model("cox", X, y, event).hessian(b))
    shares = (y[None, :] >= y[:, None]) * np.exp(X @ b)
    shares /= shares.sum(axis=1, keepdims=True)
    gaps = X[None, :, :] - (shares @ X)[:, None, :]  # [time, row, column]
    plain = np.einsum("k,ki,kij->ij", event, np.eye(50) - shares, gaps)
    ours = score_residuals(model, model.columns).T
    np.testing.assert_allclose(ours, plain[model.order], atol=1e-12)


@each_family
@pytest.mark.parametrize("n_clusters", [None, 60, 15])
def test_robust_errors_are_near_the_jackknifes(family, n_clusters):
    rng = np.random.default_rng(1)
    X, y, event = problem(family, 240, 3, rng, signal=0.4)
    clusters = rng.integers(n_clusters, size=240) if n_clusters else None
    labels = clusters if n_clusters else np.arange(240)
    fit = fit_family(X, y, family, event=event)
    moves = [
        fit_family(
            X[kept], y[kept], family, event=None if event is None else event[kept]
        ).coefficients
        - fit.coefficients
        for kept in np.unique(labels)[:, None] != labels
    ]
    tolerance = 0.06 if family == "cox" else 0.015  # a row also changes the others' risk sets
    np.testing.assert_allclose(
        fit.robust_errors(clusters), np.linalg.norm(moves, axis=0), tolerance
    )


@each_family
def test_spanned_columns_get_no_coefficient_and_separation_no_fit(family):
    X, y, event = problem(family, 80, 2, np.random.default_rng(0))
    fit = fit_family(np.column_stack([X, X @ [1, 2], np.ones(80)]), y, family, event=event)
    alone = fit_family(X, y, family, event=event)
    np.testing.assert_allclose(fit.coefficients, [*alone.coefficients, np.nan, np.nan])
    assert fit_family(X[:, :0], y, family, event=event).log_likelihood < fit.log_likelihood
    one_spared = np.arange(80) == np.argmax(((event if family == "cox" else y) == 0) * (1 + y))
    for fit in (
        fit_family(np.column_stack([X, one_spared]), y, family, event=event),
        fit_family(X, 0 * y, family, event=0 * y),
    ):
        assert not fit.exists
        assert np.isnan([*fit.coefficients, *fit.robust_errors(), fit.log_likelihood]).all()


@each_family
def test_the_limit_is_the_fit_of_the_rows_that_are_not_predicted_perfectly(family):
    X, y, event = problem(family, 150, 2, np.random.default_rng(0))
    spared = ((event if family == "cox" else y) == 0) & (np.arange(150) < 40)
    fit = fit_family(np.column_stack([X, spared]), y, family, event=event, limit=True)
    rest = X[~spared], y[~spared]
    event = None if event is None else event[~spared]
    peer = peer_model(family, *rest, event).fit()
    assert fit.diverging.tolist() == [False, False, True]
    assert not fit.informative_rows[spared].any()
    assert fit.test_by_refitting(2) < 0.05
    np.testing.assert_allclose(fit.coefficients, [*peer.params[:2], np.nan], rtol=1e-5)
    np.testing.assert_allclose(fit.standard_errors[:2], peer.bse[:2], rtol=1e-4)
    alone = fit_family(*rest, family, event=event)
    np.testing.assert_allclose(fit.robust_errors()[:2], alone.robust_errors(), rtol=1e-5)


def test_a_null_column_that_completes_a_separation_is_seldom_significant():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(400):
        X = rng.normal(size=(50, 8))
        fit = fit_family(X, 1.0 * (5 * X[:, 0] > rng.logistic(size=50)), "binomial", limit=True)
        p_values += [fit.test_by_refitting(1)] if fit.diverging[1] else []
    tested = np.sum(~np.isnan(p_values))
    assert tested > 20
    assert np.sum(np.array(p_values) <= 0.05) <= binom.ppf(0.99, tested, 0.05)


def test_cox_carriers_who_all_die_first_become_a_stratum():
    X, y, event = problem("cox", 100, 2, np.random.default_rng(0))
    early = y <= np.quantile(y, 0.2)
    fit = fit_family(np.column_stack([X, early]), y, "cox", event=event, limit=True)
    peer = sm.PHReg(y, X, status=event, strata=early, ties="breslow").fit()
    np.testing.assert_allclose(fit.coefficients, [*peer.params, np.nan], rtol=1e-5)


@each_family
@pytest.mark.parametrize("ridge", [0, 0.2])
def test_cross_validation_matches_exact_paths_on_each_fold(family, ridge):
    rng = np.random.default_rng(2)
    X, y, event = problem(family, 100, 12, rng, rho=0.3)
    covariates, folds = rng.normal(size=(100, 1)), rng.permutation(100) % 4
    settings = {"event": event, "covariates": covariates, "ridge": ridge}
    found = cross_validated_lasso(X, y, family, folds, **settings)
    exact = LikelihoodPath(X, y, family, **settings).coefficients([found.penalty])[0]
    np.testing.assert_allclose(found.coefficients, exact, atol=1e-4)
    assert found.coefficients[:2].all()

    deviance = np.zeros(len(found.penalties))
    for kept in np.arange(4)[:, None] != folds:
        part = None if event is None else event[kept]
        path = LikelihoodPath(
            X[kept], y[kept], family, event=part, covariates=covariates[kept], ridge=0.75 * ridge
        )
        both = np.hstack([X, covariates])
        whole, training = (
            peer_model(family, both, y, event),
            peer_model(family, both[kept], y[kept], part),
        )
        free = training.exog[:, 12:] if family != "cox" else covariates[kept]
        for k, b in enumerate(path.coefficients(0.75 * found.penalties)):
            a = root(
                lambda a, b=b, kept=kept, free=free, part=part: (
                    plain_score(family, X[kept] @ b + free @ a, y[kept], part) @ free
                ),
                np.zeros(free.shape[1]),
            ).x
            deviance[k] -= 2 * (whole.loglike(np.append(b, a)) - training.loglike(np.append(b, a)))
    np.testing.assert_allclose(
        found.deviance - found.deviance[0], deviance - deviance[0], atol=0.15
    )


@each_family
def test_cross_validation_survives_a_fold_that_holds_every_event(family):
    rng = np.random.default_rng(0)
    X, y, event = problem(family, 40, 60, rng)
    lone = 1.0 * (np.arange(40) == 0)
    y, event = (y, lone) if family == "cox" else (lone, None)
    found = cross_validated_lasso(X, y, family, np.arange(40) % 5, event=event)
    assert np.isfinite(found.coefficients).all()
    none = cross_validated_lasso(X, 0 * y, family, np.arange(40) % 5, event=0 * y)
    assert not none.coefficients.any()
