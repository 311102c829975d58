"""Test each predictor as it enters the path."""

from typing import Any

from simstudy.analysis import options
from simstudy.analysis.data import Data
from simstudy.analysis.path_result import CovarianceResult


def covariance_test(
    X: Any,
    y: Any,
    sigma: float | str | None = None,
    steps: int | None = None,
    covariates: Any = None,
    test: str = "next_entry",
    robust: bool = True,
    path: str = "lasso",
    family: str | None = None,
    event: Any = None,
    clusters: Any = None,
    ridge: float = 0.0,
    *,
    intercept: bool = True,
    scale: bool = True,
    seed: int = 0,
    progress: bool = True,
) -> CovarianceResult:
    """Test, at each entry to the path of y on X, that every true predictor was already in.

    Parameters
    ----------
    X : array or table of shape (n, p)
        Text columns become indicators. Rows with missing values are left out.
    y : array, series or table
        One response, or a column for each of many outcomes.
    sigma : float or {"full", "cv", "cv_refit"}, optional
        The noise's standard deviation, or how to estimate it for the paper's T_k; by default
        "full" where that is possible. `p_value` uses it only if it is a number.
    steps : int, optional
        How many steps the table has. Stopping rules look further if they need to.
    covariates : array, table or list, optional
        Columns that are always in the model, or their names or positions in X.
    test : {"next_entry", "spacing"}
        Which test gives `p_value`. The spacing test assumes Gaussian noise of equal variance.
    robust : bool
        Report the larger of `p_model` and `p_flips`; if False, `p_model` alone.
    path : {"lasso", "stepwise"}
    family : {"gaussian", "binomial", "poisson", "cox"}, optional
        By default "cox" with `event`, "binomial" for a response with two values, else "gaussian".
    event : array or str, optional
        For "cox": whether each time is that of an event, or the name of that column of X.
        "status=2" also says which value is the event.
    clusters : array or str, optional
        A label shared by rows that may be dependent, or the name of that column of X.
    ridge : float
        The elastic net's second penalty: ridge / 2 times the sum of squared coefficients.
    intercept, scale : bool
        Whether to centre the data, and to scale the columns to unit length.
    seed : int
        For the Monte-Carlo p-values and the folds of cross-validation.
    progress : bool
        Whether long work shows a progress bar.

    Returns
    -------
    CovarianceResult
        With `table`, `forward_stop`, `inference`, `summary` and `plot`.

    Raises
    ------
    InputError
        A `ValueError` that names the cause.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 8))
    >>> covariance_test(X, X[:, 2] + rng.normal(size=100)).forward_stop(0.01)
    [2]
    """
    checked = options.PathOptions(
        None if sigma is None else options.sigma(sigma, options.SIGMA_RULES),
        None if steps is None else options.whole("steps", steps, 1),
        options.one_of("test", test, ("next_entry", "spacing")),
        bool(robust),
        options.one_of("path", path, options.PATHS),
        options.ridge(ridge),
        options.whole("seed", seed, 0),
        progress,
    )
    roles = {"event": event, "clusters": clusters}
    data = Data(X, y, covariates, intercept, scale, family=family, ridge=checked.ridge, **roles)
    checked.refuse_contradictions(data.family, data.clusters is not None)
    with data.blaming_missing_values():
        return CovarianceResult(data, checked)
