"""A scikit-learn feature selector. It needs the extra `sklearn`."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from simstudy.analysis import options
from simstudy.analysis.covariance import covariance_test
from simstudy.errors import InputError

try:
    from sklearn.base import BaseEstimator
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError(
        "LassoTestSelector needs scikit-learn 1.6 or later: pip install scikit-learn."
    ) from error

_PASSED_ON = "sigma", "test", "robust", "path", "family", "ridge"


class LassoTestSelector(SelectorMixin, BaseEstimator):
    """Keep the features that ForwardStop selects from the tests along the lasso path.

    Parameters
    ----------
    alpha : float
        The expected share of false steps: entries made after every true predictor was in.
    sigma, test, robust, path, family, ridge
        As for `simstudy.covariance_test`. A target with two values is binomial by default.
    random_state : int, RandomState or None
        Seeds the Monte-Carlo p-values.

    Attributes
    ----------
    support_ : ndarray of bool
        Which features are kept.
    result_ : CovarianceResult
        The whole analysis, with its `table`, `inference` and `plot`.
    n_features_in_, feature_names_in_
        As in every scikit-learn estimator.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(100, 4)), columns=list("abcd"))
    >>> LassoTestSelector(0.01).fit(X, X.c + rng.normal(size=100)).get_feature_names_out()
    array(['c'], dtype=object)
    """

    def __init__(
        self,
        alpha: float = 0.1,
        *,
        sigma: float | None = None,
        test: str = "next_entry",
        robust: bool = True,
        path: str = "lasso",
        family: str | None = None,
        ridge: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        self.alpha, self.sigma, self.test, self.robust = alpha, sigma, test, robust
        self.path, self.family, self.ridge, self.random_state = path, family, ridge, random_state

    def fit(self, X: Any, y: Any, event: Any = None, clusters: Any = None) -> Self:
        """Select features. `event` and `clusters`, as in `covariance_test`, have a value a row."""
        alpha = options.proportion("alpha", self.alpha)
        X, y = validate_data(self, X, y, dtype=float, ensure_min_samples=3)
        names = list(getattr(self, "feature_names_in_", range(X.shape[1])))
        event, clusters = (None if part is None else np.asarray(part) for part in (event, clusters))
        settings = {name: getattr(self, name) for name in _PASSED_ON}
        if not isinstance(seed := self.random_state, Integral):
            seed = check_random_state(seed).randint(2**31)
        try:
            self.result_ = covariance_test(
                pd.DataFrame(X, columns=names),
                y,
                event=event,
                clusters=clusters,
                seed=seed,
                progress=False,
                **settings,
            )
        except InputError as error:  # inside a pipeline or a fold, the shape is news to the caller
            shape = f"n_samples={X.shape[0]}, n_features={X.shape[1]}"
            raise InputError(f"{error} (The selector was given {shape}.)") from None
        self.support_ = pd.Index(names).isin(self.result_.forward_stop(alpha))
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
