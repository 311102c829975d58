import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simstudy.analysis.design import Design
from simstudy.lasso.span import residual_ss

YEARS = np.repeat(np.arange(2005.0, 2021), 20)
CUBIC = ((YEARS - 2012.5) / 4) ** 3


def powers(t, degree=3):
    return t[:, None] ** np.arange(1, degree + 1)


def design_of(X, covariates=None, **options):
    return Design(X, list(range(X.shape[1])), covariates, True, True, **options)


@pytest.mark.parametrize("degree", [3, 4])
def test_powers_of_a_year_span_what_those_of_a_centred_year_do(degree):
    x = (CUBIC + np.random.default_rng(0).normal(size=320))[:, None]
    raw, centred = (design_of(x, powers(t, degree)) for t in (YEARS, YEARS - 2012))
    assert raw.dimension == centred.dimension == 319 - degree
    assert_allclose(raw.X, centred.X, atol=1e-7)
    assert design_of(powers(YEARS, degree)).full_df == 319 - degree


def test_only_a_column_within_rounding_of_the_covariates_is_explained_by_them():
    X = np.column_stack([YEARS**3, ((YEARS - 2012.3) / 3) ** 2, np.sin(YEARS)])
    assert list(design_of(X, powers(YEARS, 2)).set_aside) == [1]
    X = np.column_stack([CUBIC / 7, np.sin(YEARS)])
    assert design_of(X, powers(YEARS / 7)).set_aside == {0: "explained by the covariates"}


@given(st.integers(0, 10**6), st.integers(0, 9), st.integers(8, 400))
def test_a_rounded_sum_of_columns_adds_no_rank_whatever_their_offset(seed, digits, n):
    X = np.random.default_rng(seed).normal(size=(n, 4)) + 10.0**digits
    X[:, 3] = X[:, 0] / 3 + X[:, 1]
    assert design_of(X).full_df == n - 4
    assert design_of(X[:, 1:], X[:, :1]).full_df == n - 4
    assert design_of(X[:, 2:], X[:, :2]).names == [0]


def test_columns_can_keep_their_covariates():
    X, covariates = np.random.default_rng(1).normal(size=(2, 30, 3)) + 4
    X[:, 1] = covariates @ [1, 2, 3]
    design = design_of(X, covariates, adjust=False)
    assert list(design.kept) == [0, 2]
    assert_allclose(design.X * design.divisors, (X - X.mean(axis=0))[:, design.kept])
    basis, spanned = design.nuisance_basis, np.column_stack([np.ones(30), covariates])
    assert_allclose(basis.T @ basis, np.eye(4), atol=1e-14)
    assert_allclose(basis @ (basis.T @ spanned), spanned)


def test_a_close_fit_keeps_its_residual():
    rng = np.random.default_rng(2)
    basis, noise = np.linalg.qr(rng.normal(size=(50, 3))).Q, rng.normal(size=50)
    Y = noise[:, None] + basis[:, :1] * [0, 1e3, 1e9]
    found = residual_ss(basis, Y, Y.T @ basis, np.sum(Y**2, axis=0))
    assert_allclose(found, np.linalg.lstsq(basis, noise)[1][0], rtol=1e-6)
