"""The sigma that T_k uses, for each outcome: given, from the full fit, or cross-validated."""

import numpy as np

from simstudy.analysis.design import Design
from simstudy.analysis.options import PathOptions
from simstudy.analysis.responses import Block
from simstudy.errors import InputError
from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.cross_validation import FOLDS, assign_folds, cross_validated_variance
from simstudy.lasso.records import NO_RESIDUAL
from simstudy.progress import Progress
from simstudy.text import counted

_QUICK_NUMBERS = 500_000  # cross-validating a larger X takes more than a moment
_SOURCES = {
    "full": "least squares on all predictors",
    "cv": "the lasso that 10-fold cross-validation chose",
    "cv_refit": "least squares on the variables that 10-fold cross-validation chose",
}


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


class NoiseLevel:
    """Cross-validation waits for `finish`, since no reported p-value needs it."""

    def __init__(self, outcomes: int, options: PathOptions, design: Design) -> None:
        self._options, self._rule = options, sigma_rule(options.sigma, design)
        self.sigma, self.df = np.full((2, outcomes), np.nan)
        self._fallbacks = 0  # outcomes whose default sigma came from cv, as the full fit was exact
        self._waiting: list[tuple[Block, int, str]] = []

    @property
    def source(self) -> str:
        if not isinstance(self._rule, str):
            return "given"
        return "cv" if self._fallbacks == len(self.sigma) else self._rule

    @property
    def slow(self) -> bool:
        """Whether `finish` would keep a user waiting."""
        return any(block.design.X.size > _QUICK_NUMBERS for block, _, _ in self._waiting)

    def add(self, block: Block, sums: SumsOfSquares | None) -> None:
        design, rule = block.design, sigma_rule(self._options.sigma, block.design)
        if sums is None or not isinstance(rule, str):
            self.sigma[block.outcomes] = rule
            return
        by_folds = np.full(len(block.outcomes), rule != "full")
        if rule == "full":
            self._store(block, slice(None), sums.full_rss, sums.full_df)
            if self._options.sigma is None and len(design.names) >= design.dimension:
                # Wide data owe their residual df to repeated rows, whose responses may repeat too.
                by_folds = self.sigma[block.outcomes] == 0
                self._fallbacks += int(by_folds.sum())
        self._waiting += [(block, at, rule) for at in by_folds.nonzero()[0].tolist()]

    def finish(self) -> None:
        shown = self._options.progress and len(self.sigma) == 1
        for block, at, rule in self._waiting:
            design = block.design
            with Progress("cross-validating sigma", FOLDS, shown=shown) as bar:
                variance, df = cross_validated_variance(
                    design.X,
                    block.Y[:, at],
                    assign_folds(design.n, np.random.default_rng(self._options.seed)),
                    design.dimension,
                    refit=rule == "cv_refit",
                    intercept=design.intercept,
                    after_fold=lambda: bar.advance(1),
                )
            self._store(block, at, variance * df, df)
        self._waiting = []

    def _store(self, block: Block, at: int | slice, rss: np.ndarray | float, df: int) -> None:
        """An exact fit gives 0, rather than the size of its rounding errors."""
        exact = rss < NO_RESIDUAL * block.total_ss[at]
        self.sigma[block.outcomes[at]] = np.sqrt(np.where(exact, 0, rss / df))
        self.df[block.outcomes[at]] = df

    def describe(self) -> str:
        if self.source == "given":
            return f"sigma = {self._rule:.4g}, as given."
        source = f"{_SOURCES[self.source]} ({self.source})"
        if self.source == "full" and self._fallbacks:
            source += (
                f", or by cv for the {counted(self._fallbacks, 'outcome')} that it fits exactly"
            )
        if len(self.sigma) > 1:
            return f"sigma: for each outcome, from {source}. p_value does not use it."
        if self._waiting:
            return (
                "T_k is not shown, as its sigma is slow to cross-validate; the whole table "
                "(--format csv) has it. p_value does not use it."
            )
        if self.sigma[0] == 0:
            return f"sigma cannot be estimated: {source} fits exactly. Give sigma."
        estimate = f"sigma = {self.sigma[0]:.4g} on {self.df[0]:.0f} df, from {source}"
        return f"{estimate}. p_value does not use it."
