"""Is any predictor related to y? The largest |t|, against its null law for this very X."""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.analysis.design import Design
from simstudy.inference.max_t import MaxTLaw, largest_t
from simstudy.lasso.records import SPANNED


class GlobalTest(NamedTuple):
    """Numbers for one response; Series for many. `p_value_se` is the Monte-Carlo error."""

    statistic: Any
    p_value: Any
    p_value_se: Any
    log10_p_value: Any
    relative_error: Any


def global_test(
    design: Design, largest: np.ndarray, total_ss: np.ndarray, sigma: float | str, seed: int
) -> np.ndarray:
    """The fields of `GlobalTest`, as rows. They are NaN where one column fits y exactly."""
    known = not isinstance(sigma, str)
    if isinstance(sigma, str):
        defined = total_ss - largest**2 >= SPANNED * total_ss
        statistic = np.where(defined, largest_t(largest, total_ss, design.dimension), np.nan)
    else:
        statistic = largest / sigma
    log_p, error = np.full((2, len(largest)), np.nan)
    if (defined := np.isfinite(statistic)).any():
        factor = design.factor / np.linalg.norm(design.factor, axis=0)
        law = MaxTLaw(factor, design.dimension, known, np.random.SeedSequence(seed))
        log_p[defined], error[defined] = law.log_p(statistic[defined])
    return np.array([statistic, np.exp(log_p), np.exp(log_p) * error, log_p / math.log(10), error])
