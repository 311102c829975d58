"""The path and both p-values for a block of outcomes, and the table that holds them."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from simstudy.analysis.design import Design
from simstudy.analysis.frames import take_labels
from simstudy.analysis.responses import Block
from simstudy.errors import InputError
from simstudy.inference import p_values
from simstudy.lasso.cross_validation import assign_folds, cross_validated_variance
from simstudy.lasso.records import ENTER, PATH_FLOOR, SPANNED
from simstudy.lasso.trace import Predictors

NOTES = {
    p_values.PLAIN: "",
    p_values.TIED_BELOW: "tie",
    p_values.TIED_ABOVE: "tie",
    p_values.EXACT_FIT: "exact fit",
    p_values.NO_FREEDOM: "no df left",
}
_NOTES = pd.Index([NOTES[flag] for flag in range(len(NOTES))]).array
_ACTIONS = pd.Index(["", "enter", "drop"]).array
_FLOATS = ("knot", "statistic", "p_covariance", "p_value", "log10_p_value", "log10_p_covariance")
_COLUMNS = pd.Index(["outcome", "step", "variable", "action", *_FLOATS, "note"])
_SINGLE_COLUMNS = _COLUMNS[1:]


def sigma_rule(sigma: float | str | None, design: Design) -> float | str:
    rule = sigma or ("full" if design.full_df >= 1 else "cv")
    if rule == "full" and design.full_df < 1:
        raise InputError(
            f"sigma 'full' needs residual degrees of freedom, and {design.n} rows leave none after "
            "all the predictors. Give sigma as a number, or use 'cv'."
        )
    if isinstance(rule, str) and design.dimension < 2:
        raise InputError(f"{design.n} rows are too few to estimate sigma. Give it as a number.")
    return rule


class StepsTable:
    """Collects blocks. Each outcome's sigma, df and largest product are kept beside its rows."""

    def __init__(
        self, outcomes: int, sigma: float | str | None, steps: int | None, seed: int
    ) -> None:
        self._sigma, self._steps, self._seed = sigma, steps, seed
        self.sigma, self.df, self.largest, self.total_ss = np.full((4, outcomes), np.nan)
        self.fallbacks = 0  # outcomes whose default sigma came from cv, as the full fit was exact
        self._parts: dict[str, list[np.ndarray]] = defaultdict(list)
        self._codes: dict[Hashable, int] = {}
        self._design: Design | None = None

    def add(self, block: Block) -> None:
        design, outcomes = block.design, block.outcomes
        rule = sigma_rule(self._sigma, design)
        if design is not self._design:
            self._start(design)
        coordinates = block.Y.T @ design.basis if isinstance(rule, str) else None
        if coordinates is not None and coordinates.shape[1] == len(design.names):
            products = coordinates @ design.factor  # spares a second pass over the responses
        else:
            products = block.Y.T @ design.X
        largest = np.abs(products / design.lengths).max(axis=1)
        # A response orthogonal to every column has no path, only rounding errors.
        products[largest**2 <= PATH_FLOOR**2 * block.total_ss] = 0
        self.largest[outcomes], self.total_ss[outcomes] = largest, block.total_ss
        steps = self._predictors.trace_to_end(products, self._steps)
        outcome, step = steps["action"].nonzero()
        if isinstance(rule, str):
            noise = _residuals(block, coordinates)
            self._estimate_sigma(block, noise, rule)
            log_p, flags = p_values.exact_log_p(steps, noise)
        else:
            self.sigma[outcomes] = rule
            log_p, flags = p_values.exact_log_p(steps, rule)
        at = outcome * steps.shape[1] + step
        taken, positions = steps.take(at), outcomes[outcome]
        sigma = self.sigma[positions]
        statistic = taken["covariance_drop"] / np.where(
            (taken["action"] == ENTER) & (sigma > 0), sigma**2, np.nan
        )
        df = self.df[positions] if isinstance(rule, str) else None
        for name, values in {
            "outcome": positions,
            "step": step + 1,
            "variable": self._variable_codes[taken["variable"]],
            "action": taken["action"].astype(np.uint8),
            "knot": taken["knot"].copy(),
            "statistic": statistic,
            "log_p": log_p.take(at),
            "log_p_covariance": p_values.covariance_log_p(statistic, df),
            "flag": flags.take(at),
        }.items():
            self._parts[name].append(values)

    def _estimate_sigma(self, block: Block, noise: p_values.SumsOfSquares, rule: str) -> None:
        """An exact fit gives 0, rather than the size of its rounding errors."""
        design, least = block.design, SPANNED * block.total_ss
        rss, df = noise.full_rss.copy(), np.full(len(least), noise.full_df)
        by_folds = np.full(len(least), rule != "full")
        if self._sigma is None and rule == "full" and len(design.names) >= design.dimension:
            # Wide data owe their residual df to repeated rows, whose responses may repeat too.
            by_folds = rss < least
            self.fallbacks += int(by_folds.sum())
        for at in by_folds.nonzero()[0]:
            variance, df[at] = cross_validated_variance(
                design.X,
                block.Y[:, at],
                assign_folds(design.n, np.random.default_rng(self._seed)),
                design.dimension,
                refit=rule == "cv_refit",
                intercept=design.intercept,
            )
            rss[at] = variance * df[at]
        self.sigma[block.outcomes] = np.sqrt(np.where(rss < least, 0, rss / df))
        self.df[block.outcomes] = df

    def _start(self, design: Design) -> None:
        entries = len(self.sigma) * min(self._steps or design.dimension, design.dimension)
        self._design, self._predictors = design, Predictors(design.X, design.dimension, entries)
        codes = self._codes
        self._variable_codes = np.array(
            [codes.setdefault(name, len(codes)) for name in design.names]
        )

    def frame(self, outcomes: pd.Index | None) -> pd.DataFrame:
        """Join the blocks a column at a time, so that the result is never held twice."""
        order: np.ndarray | slice = slice(None)

        def joined(name: str) -> np.ndarray:
            parts = self._parts.pop(name)
            return (parts[0] if len(parts) == 1 else np.concatenate(parts))[order]

        words = []
        if outcomes is not None:
            positions = joined("outcome")
            if (np.diff(positions) < 0).any():
                order = np.argsort(positions, kind="stable")
            if isinstance(outcomes, pd.RangeIndex):
                words.append(outcomes.to_numpy()[positions[order]])
            else:
                words.append(take_labels(outcomes.to_flat_index().tolist(), positions[order]))
        step = joined("step")
        words += [step, take_labels(list(self._codes), joined("variable"))]
        words.append(_ACTIONS.take(joined("action")))
        floats = np.empty((len(_FLOATS), len(step)))
        knot, statistic, p_covariance, p_value, log10_p_value, log10_p_covariance = floats
        knot[:], statistic[:] = joined("knot"), joined("statistic")
        for name, p, log10_p in (
            ("log_p", p_value, log10_p_value),
            ("log_p_covariance", p_covariance, log10_p_covariance),
        ):
            log_p = joined(name)
            np.exp(log_p, out=p)
            np.divide(log_p, math.log(10), out=log10_p)
        columns = [*words, *floats, _NOTES.take(joined("flag"))]
        names = _SINGLE_COLUMNS if outcomes is None else _COLUMNS
        return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def _residuals(block: Block, coordinates: Any) -> p_values.SumsOfSquares:
    rss = np.maximum(block.total_ss - np.einsum("ij,ij->i", coordinates, coordinates), 0)
    return p_values.SumsOfSquares(block.total_ss, rss, block.design.full_df, block.design.dimension)
