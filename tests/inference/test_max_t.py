import numpy as np
import pytest
from scipy import integrate, special, stats

from simstudy.inference.max_t import MaxTLaw, largest_t
from simstudy.lasso.span import basis_of
from tests import oracles

SEED = np.random.SeedSequence(1)


def test_orthogonal_against_the_closed_form():
    z = np.array([1.5, 2.5, 3, 4, 7.5, 12])
    log_p, error = MaxTLaw(np.eye(50), 99, True, SEED).log_p(z)
    expected = -np.expm1(50 * np.log1p(-2 * stats.norm.sf(z)))
    # 0.003 is the most that interpolation between nodes can add.
    assert (np.abs(log_p - np.log(expected)) <= 4 * error + 0.003).all()


@pytest.mark.parametrize("z", [3.0, 7.5, 11.0])
def test_far_tail_of_exchangeable_columns_against_quadrature(z):
    p, rho = 100, 0.95

    def some_column_passes(shared):
        one = special.ndtr((np.array([shared, -shared]) * rho**0.5 - z) / (1 - rho) ** 0.5).sum()
        return stats.norm.pdf(shared) * -special.expm1(p * special.log1p(-min(one, 1)))

    expected = 2 * integrate.quad(some_column_passes, 0, z + 8, points=[z], epsabs=0)[0]
    factor = np.linalg.cholesky(rho + (1 - rho) * np.eye(p)).T
    log_p, error = MaxTLaw(factor, 200, True, SEED).log_p(np.array([z]))
    assert abs(log_p[0] - np.log(expected)) < 4 * error[0] < 0.1


@pytest.mark.parametrize(("n", "p"), [(6, 4), (15, 40)])
def test_unknown_sigma_against_plain_simulation(n, p):
    X, _ = oracles.correlated_problem(2, n, p, rho=0.7)
    y = np.random.default_rng(5).normal(size=(20_000, n))
    y -= y.mean(axis=1, keepdims=True)
    largest = largest_t(np.abs(y @ X).max(axis=1), (y**2).sum(axis=1), n - 1)
    assert largest[0] == pytest.approx(
        max(abs(fit.slope / fit.stderr) for fit in (stats.linregress(x, y[0]) for x in X.T))
    )

    log_p, _ = MaxTLaw(basis_of(X).T @ X, n - 1, False, SEED).log_p(largest)

    for level in (0.002, 0.05, 0.3):
        oracles.assert_rate(log_p <= np.log(level), level)
    single = np.log(2) + stats.t.logsf(largest, n - 2)
    assert (single - 1e-9 <= log_p).all()
    assert (log_p <= single + np.log(p) + 1e-9).all()
