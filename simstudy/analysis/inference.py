"""P-values and intervals for all the coefficients that the lasso selects at one penalty."""

from decimal import Decimal
from typing import Any

import numpy as np

from simstudy.analysis import options
from simstudy.analysis.data import Data
from simstudy.analysis.design import ROUNDING, Design
from simstudy.analysis.model_result import InferenceResult, ModelChoice, interval_table
from simstudy.analysis.responses import Block, only_block
from simstudy.errors import InputError
from simstudy.inference.intervals import Noise, describe_noise, penalty_intervals
from simstudy.lasso.records import TIE
from simstudy.lasso.trace import Predictors

_NOISE_DRAWS, _NOISE_BATCH = 2000, 50
_PRINTED_DIGITS = 4  # of a knot in the table of steps
_ROUND_DIGITS = 2  # a penalty with no more is taken as chosen, not copied


def lasso_inference(
    X: Any,
    y: Any,
    penalty: float | str,
    sigma: float | str | None = None,
    confidence: float = 0.9,
    covariates: Any = None,
    *,
    robust: bool = True,
    clusters: Any = None,
    family: str | None = None,
    intercept: bool = True,
    scale: bool = True,
    seed: int = 0,
) -> InferenceResult:
    """Estimate the coefficients of the model that the lasso selects, allowing for that selection.

    Parameters
    ----------
    X, y, covariates, clusters, family, intercept, scale
        As for `covariance_test`. Only the Gaussian family has these intervals.
    penalty : float or "auto"
        That of |y - Xb|^2 / 2 + penalty |b|_1 on unit-length columns, chosen without looking at
        y. "auto" is the 95% point of the first knot under pure noise, and needs sigma.
    sigma : float, optional
        The noise's standard deviation. Without it an exact t form is used, which needs n > p.
    confidence : float
        Of the intervals.
    robust : bool
        Allow for unequal variances, and for `clusters`.
    seed : int
        For the "auto" penalty.

    Returns
    -------
    InferenceResult

    Raises
    ------
    InputError
        Also for a penalty that was copied from a knot of this y's path.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 8))
    >>> lasso_inference(X, X[:, 2] + rng.normal(size=100), penalty=3).table.variable.tolist()
    [2]
    """
    chosen = options.positive_or_word("penalty", penalty, ("auto",))
    known = options.sigma("full" if sigma is None else sigma, ("full",))
    confidence = options.proportion("confidence", confidence)
    if chosen == "auto" and isinstance(known, str):
        raise InputError("penalty 'auto' needs sigma as a number: an estimate would depend on y.")
    data = Data(X, y, covariates, intercept, scale, family=family, clusters=clusters)
    require_linear(data)
    if data.many:
        raise InputError(
            "Inference at one penalty takes one response. Call it for each outcome, or ask for "
            "each one's first entry: --entries 1, or in Python result.inference(entries=1)."
        )
    with data.blaming_missing_values():
        block = only_block(data)
        noise = noise_of(data, block, known, robust)
    if isinstance(chosen, str):
        chosen = float(known) * _noise_knot(data.design, options.whole("seed", seed, 0))
    found = penalty_intervals(
        block.design.X, block.Y[:, 0], _coefficients(block, chosen), noise, confidence
    )
    choice = ModelChoice(
        f"at penalty {chosen:.6g}",
        "the selection, if the penalty was chosen without looking at y",
        penalty=chosen,
    )
    return InferenceResult(data, interval_table(data.design, found), choice, noise, confidence)


def require_linear(data: Data) -> None:
    if data.family != "gaussian":
        raise InputError(
            f"Intervals that condition on the path need a Gaussian response, and this one is "
            f"{data.family}. Use split_inference (--split), which gives held-out estimates and "
            "intervals for every family."
        )


def cluster_codes(data: Data, rows: np.ndarray, robust: bool) -> np.ndarray | None:
    """The clusters of these rows, numbered from 0 without gaps."""
    if data.clusters is None:
        return None
    if not robust:
        raise InputError("Only the robust errors allow for clusters. Leave one of the two out.")
    return np.unique(data.clusters[rows], return_inverse=True)[1]


def noise_of(data: Data, block: Block, sigma: float | str | None, robust: bool) -> Noise:
    """A word for sigma counts as unknown: the exact t form needs no rule."""
    design, known = block.design, None if isinstance(sigma, str) else sigma
    return describe_noise(
        design.X,
        block.Y if data.many else block.Y[:, 0],
        known,
        robust=bool(robust),
        clusters=cluster_codes(data, block.rows, robust),
        nuisance=design.nuisance_basis,
        basis=design.basis if known is None else None,
    )


def _noise_knot(design: Design, seed: int) -> float:
    rng = np.random.default_rng(seed)
    shape = _NOISE_BATCH, len(design.factor)
    knots = [
        np.abs(rng.standard_normal(shape) @ design.factor).max(axis=1)
        for _ in range(_NOISE_DRAWS // _NOISE_BATCH)
    ]
    return float(np.quantile(knots, 0.95))


def _coefficients(block: Block, penalty: float) -> np.ndarray:
    """The lasso's, unless the model changes between the numbers that would print as `penalty`."""
    design, product = block.design, block.Y[:, 0] @ block.design.X
    likely_entries = min(design.dimension, int(np.count_nonzero(np.abs(product) > penalty)))
    typed, reach = Decimal(repr(penalty)).normalize(), TIE * penalty
    if (digits := len(typed.as_tuple().digits)) > _ROUND_DIGITS:
        reach = max(reach, 5 * 10.0 ** (typed.adjusted() - max(digits, _PRINTED_DIGITS)))
    around = Predictors(design.X, design.dimension, likely_entries).coefficients(
        product, penalty + reach * np.array([1, 0, -1])
    )
    # After a tie, rounding can leave a trace of a coefficient that is zero.
    around[np.abs(around * design.lengths) < ROUNDING * np.sqrt(block.total_ss)] = 0
    if (np.sign(around) != np.sign(around[0])).any():
        raise InputError(
            f"The penalty {penalty:.10g} is a knot of this response's path. A penalty read off the "
            "path depends on y, and gives wrong intervals. For the first K variables to enter, use "
            "--entries K, or in Python covariance_test(X, y).inference(entries=K)."
        )
    return around[1]
