"""The laws of the noise, each at mean 0 and variance 1."""

import math
from collections.abc import Callable

import numpy as np

NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "t5": lambda rng, shape: rng.standard_t(5, shape) * math.sqrt(3 / 5),
    "laplace": lambda rng, shape: rng.laplace(0, math.sqrt(1 / 2), shape),
    "exponential": lambda rng, shape: rng.standard_exponential(shape) - 1,
}


def centred_noise(law: str, rng: np.random.Generator, count: int, n: int) -> np.ndarray:
    noise = NOISES[law](rng, (count, n))
    noise -= noise.mean(axis=1, keepdims=True)
    return noise
