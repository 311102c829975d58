"""The laws of the noise, each at mean 0 and variance 1."""

import math
from collections.abc import Callable

import numpy as np

HETEROSKEDASTIC = "heteroskedastic"
_LEAST_VARIANCE = 0.2  # beside the first column squared, whose mean is 1
_LOGNORMAL_MEAN, _LOGNORMAL_SD = math.exp(0.5), math.sqrt(math.e * (math.e - 1))

NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "t5": lambda rng, shape: rng.standard_t(5, shape) * math.sqrt(3 / 5),
    "laplace": lambda rng, shape: rng.laplace(0, math.sqrt(1 / 2), shape),
    "exponential": lambda rng, shape: rng.standard_exponential(shape) - 1,
    "lognormal": lambda rng, shape: (rng.lognormal(size=shape) - _LOGNORMAL_MEAN) / _LOGNORMAL_SD,
    HETEROSKEDASTIC: lambda rng, shape: rng.standard_normal(shape),  # until it is `on_rows`
}


def on_rows(law: str | None, noise: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Give the noise the variance of each row of X, whose columns have unit length."""
    if law != HETEROSKEDASTIC:
        return noise
    variance = _LEAST_VARIANCE + X.shape[-2] * X[..., 0] ** 2
    return noise * np.sqrt(variance / (_LEAST_VARIANCE + 1))


def centred(noise: np.ndarray) -> np.ndarray:
    noise -= noise.mean(axis=1, keepdims=True)
    return noise


def draw_noise(law: str | None, rng: np.random.Generator, count: int, n: int) -> np.ndarray:
    return NOISES[law or "normal"](rng, (count, n))
