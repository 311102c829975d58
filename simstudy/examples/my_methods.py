"""The data and the methods of the study beside this file."""

import numpy as np
from scipy import special


def two_groups(rng, n, ratio, shift=0.0):
    """One data set, as a dict. Draw from `rng` alone; the other parameters are grid keys.

    `truth` is what estimates and intervals are judged against.
    """
    return {"a": shift + rng.normal(size=n), "b": ratio * rng.normal(size=2 * n), "truth": shift}


def student(a, b, confidence=0.95):
    """A method asks by name for entries of the data, grid keys, its own options, or `rng`."""
    m, n = len(a), len(b)
    pooled = (m * a.var() + n * b.var()) / (m + n - 2)
    return t_test(a.mean() - b.mean(), np.sqrt(pooled / m + pooled / n), m + n - 2, confidence)


def welch(a, b, confidence=0.95):
    u, v = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    df = (u + v) ** 2 / (u**2 / (len(a) - 1) + v**2 / (len(b) - 1))
    return t_test(a.mean() - b.mean(), np.sqrt(u + v), df, confidence)


def t_test(difference, se, df, confidence):
    """Return any of these, or `selected` for a selection. Any other number gets its mean."""
    half = se * special.stdtrit(df, (1 + confidence) / 2)
    return {
        "estimate": difference,
        "se": se,
        "lower": difference - half,
        "upper": difference + half,
        "p_value": 2 * special.stdtr(df, -abs(difference) / se),
    }
