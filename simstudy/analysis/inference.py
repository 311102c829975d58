"""P-values and intervals for all the coefficients that the lasso selects at one penalty."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from simstudy.analysis import options
from simstudy.analysis.data import Data
from simstudy.analysis.design import Design
from simstudy.analysis.frames import take_labels
from simstudy.analysis.model_result import InferenceResult
from simstudy.analysis.responses import Block, only_block
from simstudy.errors import InputError
from simstudy.inference.intervals import infer, truncate
from simstudy.lasso.records import PATH_FLOOR, SPANNED
from simstudy.lasso.trace import Predictors

_NOISE_DRAWS, _NOISE_BATCH = 2000, 50
_COLUMNS = pd.Index(
    [
        *("variable", "estimate", "p_value", "lower", "upper", "log10_p_value"),
        *("naive_lower", "naive_upper", "limit_lower", "limit_upper"),
    ]
)


def lasso_inference(
    X: Any,
    y: Any,
    penalty: float | str = 1.0,
    sigma: float | str | None = None,
    confidence: float = 0.9,
    covariates: Any = None,
    *,
    intercept: bool = True,
    scale: bool = True,
    seed: int = 0,
) -> InferenceResult:
    """Estimate the coefficients of the model that the lasso selects, allowing for that selection.

    penalty  that of |y - Xb|^2 / 2 + penalty |b|_1 on unit-length columns, chosen without looking
             at y; or "auto", the 95% point of the first knot under pure noise, which needs sigma
    sigma    the noise's standard deviation; if it is not given, an exact t form is used

    The other arguments are those of `covariance_test`.
    """
    chosen = options.positive_or_word("penalty", penalty, ("auto",))
    known = options.sigma("full" if sigma is None else sigma, ("full",))
    confidence = options.proportion("confidence", confidence)
    if chosen == "auto" and isinstance(known, str):
        raise InputError("penalty 'auto' needs sigma as a number: an estimate would depend on y.")
    data = Data(X, y, covariates, intercept, scale)
    if data.many:
        raise InputError("Inference at one penalty takes one response. Call it for each outcome.")
    with data.blaming_missing_values():
        block = only_block(data)
        noise, df = _full_model_noise(block) if isinstance(known, str) else (known, math.inf)
    if isinstance(chosen, str):
        chosen = noise * _noise_knot(data.design, options.whole("seed", seed, 0))
    table = _table(block, chosen, noise, df, confidence)
    return InferenceResult(
        data, table, chosen, noise, None if df == math.inf else int(df), confidence
    )


def _full_model_noise(block: Block) -> tuple[float, float]:
    design, y = block.design, block.Y[:, 0]
    residual = y - design.basis @ (y @ design.basis)
    if design.full_df < 1:
        raise InputError(
            f"{design.n} rows leave no residual degrees of freedom after all the predictors, so "
            "intervals need sigma. Give it as a number."
        )
    if (rss := residual @ residual) < SPANNED * block.total_ss[0]:
        raise InputError("The predictors fit y exactly, so intervals need sigma. Give it a number.")
    return math.sqrt(rss / design.full_df), design.full_df


def _noise_knot(design: Design, seed: int) -> float:
    rng = np.random.default_rng(seed)
    shape = _NOISE_BATCH, len(design.factor)
    knots = [
        np.abs(rng.standard_normal(shape) @ design.factor).max(axis=1)
        for _ in range(_NOISE_DRAWS // _NOISE_BATCH)
    ]
    return float(np.quantile(knots, 0.95))


def _table(
    block: Block, penalty: float, sigma: float, df: float, confidence: float
) -> pd.DataFrame:
    design, y = block.design, block.Y[:, 0]
    product = y @ design.X
    likely_entries = min(design.dimension, int(np.count_nonzero(np.abs(product) > penalty)))
    predictors = Predictors(design.X, design.dimension, likely_entries)
    (coefficients,) = predictors.coefficients(product, np.array([penalty]))
    # At a knot, rounding can leave a trace of the coefficient that is zero there.
    active = np.flatnonzero(
        np.abs(coefficients * design.lengths) ** 2 > PATH_FLOOR**2 * block.total_ss
    )
    numbers = np.empty((len(_COLUMNS) - 1, 0))
    if len(active):
        selected = truncate(design.X[:, active].T @ design.X[:, active], product[active], coefficients[active])
        log_p, lower, upper = infer(selected, sigma, df, confidence)
        estimate, divisors = selected.estimate, design.divisors[active]
        half = special.stdtrit(df, (1 + confidence) / 2) * sigma * selected.unit_sd
        limits = (
            estimate - half,
            estimate + half,
            estimate - selected.below,
            estimate + selected.above,
        )
        numbers = np.array(
            [
                *(estimate / divisors, np.exp(log_p), lower / divisors, upper / divisors),
                *(log_p / math.log(10), *(limit / divisors for limit in limits)),
            ]
        )
    columns = take_labels(design.names, active), *numbers
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
