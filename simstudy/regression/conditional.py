"""Conditional Monte Carlo for T_1 under the global null with Gaussian noise.

Given the second knot v, the first is a normal truncated to (v, infinity). An estimate of sigma^2
from the full fit is independent of both.
"""

import math

import numpy as np
from scipy import special

from simstudy.core.records import Records
from simstudy.core.scenario import Expectations
from simstudy.regression.batch import Batch
from simstudy.regression.cell import Cell


def given(batch: Batch, step: int) -> dict[str, np.ndarray]:
    found = {"second_knot": batch.lasso["entry_floor"][:, 0].copy()}
    variance, df = batch.variance
    if df is not None:
        found |= {"variance": np.asarray(variance), "df": np.full(batch.count, float(df))}
    return found


def expectations(cell: Cell) -> Expectations:
    return Expectations(_moments, _tail)


def _moments(records: Records) -> tuple[np.ndarray, np.ndarray]:
    v, variance = records.arrays["second_knot"], records.arrays.get("variance", 1.0)
    hazard = math.sqrt(2 / math.pi) / special.erfcx(v / math.sqrt(2))  # phi(v) / Q(v)
    return np.ones(len(v)) / variance, (3 + v * (v - hazard)) / variance**2


def _tail(records: Records, level: float) -> np.ndarray:
    v, critical = records.arrays["second_knot"], -math.log(level)
    if "df" in records.arrays:  # the point of F(2, df), on the scale of the true sigma
        half = records.arrays["df"] / 2
        critical = half * np.expm1(critical / half) * records.arrays["variance"]
    return special.ndtr(-(v + np.sqrt(v * v + 4 * critical)) / 2) / special.ndtr(-v)
