import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import hadamard

from simstudy import InputError, covariance_test
from tests import oracles


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def assert_optimal(X, y, table, tolerance=1e-7):
    """Rebuild the whole path from the table alone, and check it on every column of X."""
    X = pd.DataFrame(X).loc[:, lambda frame: frame.nunique() > 1]
    unit, y = oracles.unit_columns(X), np.asarray(y) - np.mean(y)
    beta, signs = np.zeros(X.shape[1]), {}
    assert (np.diff(table.knot) <= 0).all()
    for row, penalty in zip(table.itertuples(), [*table.knot[1:], 0], strict=True):
        at = X.columns.get_loc(row.variable)
        if row.action == "enter":
            signs[at] = np.sign((y - unit @ beta) @ unit[:, at])
        else:
            del signs[at]
        active, beta = unit[:, list(signs)], np.zeros_like(beta)
        shrunk = y @ active - penalty * np.array(list(signs.values()))
        beta[list(signs)] = np.linalg.solve(active.T @ active, shrunk)
        assert np.abs((y - unit @ beta) @ unit).max() < penalty + tolerance * table.knot[0]
        size = max(np.abs(beta).max(), table.knot[0])
        assert all(sign * beta[j] >= -tolerance * size for j, sign in signs.items())


def test_copies_and_constants_are_set_aside_and_named(rng):
    X = pd.DataFrame(rng.normal(size=(30, 3)), columns=list("abc"))
    X, y = X.assign(copy=X.a, minus=1 - 3 * X.b, flat=0.1), rng.normal(size=30)
    result = covariance_test(X, y)
    assert_optimal(X, y, result.table)
    assert result.df == 26
    assert "copy (a duplicate of a), minus (a duplicate of b), flat (constant)" in repr(result)


def test_a_sum_of_columns_stays_in_and_degrees_of_freedom_follow_the_rank(rng):
    X = rng.integers(2, size=(40, 3))
    X = np.column_stack([X, X.sum(axis=1)])
    y = X[:, 3] + rng.normal(size=40)
    result = covariance_test(X, y)
    assert_optimal(X, y, result.table)
    assert (result.table.variable[0], result.df) == (3, 36)


def test_hiv_to_the_end(request):
    X, y = oracles.load_data("hiv", request)
    result = covariance_test(X, y)
    assert_optimal(X, y, result.table)
    assert (len(result.set_aside), result.df) == (6, 1056 - 210)


def test_exact_ties_enter_together_and_are_flagged():
    H = hadamard(16)
    X, y = H[:, 1:5], H[:, 1] + H[:, 2] + 0.3 * H[:, 9]
    assert list(covariance_test(X, y).table.note) == ["", "tie"]
    table = covariance_test(X, y, test="spacing").table
    assert_optimal(X, y, table)
    assert list(table.variable) == [0, 1]
    assert table.knot[0] == table.knot[1] == pytest.approx(4)
    assert (table.p_value[0], table.note[0]) == (1, "tie")
    assert table.p_value[1] > 0


@pytest.mark.parametrize("balanced", [True, False])
def test_ties_among_scores_from_one_to_five_add_no_rejections(rng, balanced):
    """Flat noise, tied or not, lifts step 1 to about 0.057: only Gaussian noise is exact."""
    X = hadamard(32)[:, 1:11] if balanced else rng.choice([-1, 1], (32, 10))
    count = 20_000

    def rates(Y):
        entries = covariance_test(X, Y, steps=3, test="spacing").table.query("action == 'enter'")
        assert (entries.p_value > 0).all()
        return (entries.p_value <= 0.05).groupby(entries.step).mean()

    tied, untied = rates(rng.integers(1, 6, (32, count))), rates(rng.random((32, count)))
    error = np.sqrt(0.05 * 0.95 / count)
    assert tied[1] < untied[1] + 4 * np.sqrt(2) * error
    assert tied[[2, 3]].max() < 0.05 + 4 * error


@pytest.mark.parametrize("noise", [1e-10, 1e-7, 1e-4])
def test_a_nearly_dependent_column(rng, noise):
    for _ in range(30):
        X, y = rng.normal(size=(25, 5)), rng.normal(size=25)
        X[:, 2] = X[:, 0] + X[:, 1] + noise * X[:, 2]
        assert_optimal(X, y, covariance_test(X, y).table, tolerance=1e-6)


def test_a_wide_path_ends_at_the_rank(rng):
    X, y = rng.normal(size=(10, 20)), rng.normal(size=10)
    table = covariance_test(X, y).table
    assert_optimal(X, y, table)
    assert table.action.map({"enter": 1, "drop": -1}).sum() == 9
    assert (table.note[table.p_value.isna() & (table.action == "enter")] != "").all()


def test_an_exact_fit_says_why_it_has_no_p_value(rng):
    X = rng.normal(size=(20, 3))
    assert sorted(covariance_test(X, X @ [1, 2, 3]).forward_stop()) == [0, 1, 2]
    result = covariance_test(X, X @ [1, 2, 3], test="spacing")
    assert set(result.table.note) == {"exact fit"}
    assert "sigma cannot be estimated" in result.summary()
    assert covariance_test(X, X @ [1, 2, 3], 1).table.p_value.notna().all()


def test_one_predictor_gives_the_t_test(rng):
    x, y = rng.normal(size=(2, 15))
    exact, model = stats.linregress(x, y).pvalue, covariance_test(x, y, robust=False).global_test
    assert abs(model.p_value - exact) < 4 * model.p_value_se
    result = covariance_test(x, y, test="spacing")
    assert [result.table.p_value[0], result.global_p_value] == pytest.approx([exact] * 2)


def test_the_fewest_rows(rng):
    assert covariance_test(rng.normal(size=(12, 10)), rng.normal(size=12)).df == 1
    assert covariance_test([1, 2], [3, 5], 1).table.statistic.tolist() == pytest.approx([2])


X = pd.DataFrame({"a": [1.0, 2, 4, 8, 3], "b": [2.0, 1, 0, 5, 9]})
Y = pd.Series([1.0, 3, 2, 7, 4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y * 0 + 0.1), "constant"),
        ((X[:2], Y[:2]), "too few to estimate sigma"),
        ((X, [0, 1, 1, 0, 1]), "too few rows with the event"),
        ((X, Y > 2), "too few rows with the event"),
        ((X, list("xyyxy")), "too few rows with the event"),
        ((X, Y[:4]), "X has 5 rows and y has 4"),
        ((X, Y[::-1]), "different pandas indexes"),
        ((X.replace(8, np.inf), Y), "row 3, column 'a'.*infinite"),
        ((X.replace(8, np.inf).values, Y), "infinite in row 3, column 0"),
        ((X, Y.replace(7, -np.inf)), "infinite"),
        ((X * 1e200, Y), "Change their units"),
        ((X * 1e-200, Y), "Change their units"),
        ((X, Y * 1e200), "change its units"),
        ((X * 0, Y), "No predictor is left"),
        ((X.assign(c=np.nan), Y), "cost 5 of 5 rows.*'c' \\(5\\)"),
        ((X.assign(c=[1, 2] + [None] * 3), Y), "cost 3 of 5 rows.*--exclude c$"),
        ((X, Y * np.nan), "most often in the response"),
        ((X, Y, 1e-200), "sigma is beyond"),
        ((X.set_axis(["a", "a"], axis=1), Y), "'a'"),
        ((X.iloc[:, :0], Y), "X is empty"),
        ((np.ones((5, 2, 2)), Y), "3 dimensions"),
        ((X, Y, -1), "sigma must be a positive number"),
        ((X, Y, None, 0), "steps must be"),
        ((X, Y, None, None, ["aa"]), "Did you mean 'a'"),
        ((X[:3], Y[:3], "full"), "needs residual degrees of freedom"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_input_gets_a_message(arguments, message):
    with pytest.raises(InputError, match=message):
        covariance_test(*arguments)
