"""Student against Welch, as plug-ins: one replication at a time, and with `size`."""

import numpy as np
from scipy import special


def two_groups(rng, *, n, ratio):
    return {"a": rng.normal(size=n), "b": ratio * rng.normal(size=2 * n), "truth": 0.0}


def two_groups_at_once(rng, size, *, n, ratio):
    a, b = rng.normal(size=(size, n)), ratio * rng.normal(size=(size, 2 * n))
    return {"a": a, "b": b, "truth": 0.0}


def _t_test(difference, variance, df):
    se = np.sqrt(variance)
    return {
        "estimate": difference,
        "se": se,
        "p_value": 2 * special.stdtr(df, -abs(difference) / se),
    }


def student(a, b):
    m, n = a.shape[-1], b.shape[-1]
    pooled = (m * a.var(-1) + n * b.var(-1)) / (m + n - 2)
    return _t_test(a.mean(-1) - b.mean(-1), pooled * (1 / m + 1 / n), m + n - 2)


def welch(a, b):
    m, n = a.shape[-1], b.shape[-1]
    u, v = a.var(-1) / (m - 1), b.var(-1) / (n - 1)
    df = (u + v) ** 2 / (u * u / (m - 1) + v * v / (n - 1))
    return _t_test(a.mean(-1) - b.mean(-1), u + v, df)


def student_at_once(a, b, size):
    return student(a, b)


def welch_at_once(a, b, size):
    return welch(a, b)
