"""The linear model's paths for a block of outcomes, with the spacing and next-entry tests."""

import math
from collections.abc import Iterator

import numpy as np

from simstudy.analysis.data import Data
from simstudy.analysis.design import Design
from simstudy.analysis.noise_level import NoiseLevel, sigma_rule
from simstudy.analysis.options import PathOptions
from simstudy.analysis.paths import SCREENING, Paths
from simstudy.analysis.responses import Block
from simstudy.analysis.steps_table import NOTE_CODES, Steps
from simstudy.inference import p_values
from simstudy.inference.first_entries import flip_first_entries
from simstudy.inference.linear_tests import LinearPath
from simstudy.inference.max_t import MaxTLaw, largest_t
from simstudy.inference.next_entry import EntryTest
from simstudy.lasso.records import PATH_FLOOR, SPANNED
from simstudy.lasso.span import residual_ss

_FEWEST_TOGETHER = 8  # outcomes on one X, for which sharing the null draws pays
_SPACING_NOTES = {
    p_values.PLAIN: "",
    p_values.TIED_BELOW: "tie",
    p_values.TIED_ABOVE: "tie",
    p_values.EXACT_FIT: "exact fit",
    p_values.NO_FREEDOM: "no df left",
}
_NOTE_BY_FLAG = np.array([NOTE_CODES[_SPACING_NOTES[flag]] for flag in sorted(_SPACING_NOTES)])


class LinearPaths(Paths):
    """`largest` and `total_ss` hold each outcome's largest unit product and sum of squares."""

    def __init__(self, data: Data, options: PathOptions) -> None:
        super().__init__(data, options)
        self.noise = NoiseLevel(len(data.outcomes), options, data.design)
        self.largest, self.total_ss = np.full((2, len(data.outcomes)), np.nan)
        self._design: Design | None = None
        self._max_t_law: tuple[Design, MaxTLaw] | None = None

    def _path(self, design: Design) -> LinearPath:
        if design is not self._design:
            options = self.options
            depth = min(options.steps or design.dimension, design.dimension)
            self._latest = LinearPath(
                design.X,
                design.nuisance_basis,
                stepwise=options.path == "stepwise",
                ridge=options.ridge,
                entries=len(self.largest) * depth,
            )
            self._design = design
            if design.rare is not None:
                self._latest.rare = design.rare
            if options.known_sigma is None and options.test != "spacing":
                self._latest.factor = design.factor  # the full fit has paid for it
        return self._latest

    def steps(self, block: Block) -> Steps:
        options, path = self.options, self._path(block.design)
        products, sums = self._products(block)
        self.noise.add(block, sums)
        if self.data.many:
            self.noise.finish()
        if path.stepwise:
            depth = min(options.steps or path.most_tests, path.most_tests)
            traced = path.predictors.trace(products, depth, greedy=True)
        else:
            traced = path.predictors.trace_to_end(products, options.steps)
        steps = Steps(traced)
        if path.stepwise or options.ridge:
            steps.records["covariance_drop"] *= 1 + options.ridge
        else:
            log_p, flags = p_values.exact_log_p(traced, sums or options.known_sigma or 1.0)
            steps.log_spacing = log_p.take(steps.taken)
            if options.test == "spacing":
                steps.note[:] = _NOTE_BY_FLAG[flags.take(steps.taken)]
        one_by_one = [] if options.test == "spacing" else self._test_together(block, steps)
        self.bar.advance(len(block.outcomes) - len(one_by_one))
        for at in one_by_one:
            steps.fill(at, self.with_progress(self.tests(block, at, options.steps or math.inf)))
            self.bar.advance(1)
        return steps

    def _products(self, block: Block) -> tuple[np.ndarray, p_values.SumsOfSquares | None]:
        """Return X'y of each outcome and, unless sigma is given, its sums of squares."""
        design, sums = block.design, None
        if isinstance(sigma_rule(self.options.sigma, design), str):
            coordinates = block.Y.T @ design.basis
            rss = residual_ss(design.basis, block.Y, coordinates, block.total_ss)
            sums = p_values.SumsOfSquares(block.total_ss, rss, design.full_df, design.dimension)
        if sums and coordinates.shape[1] == len(design.names):
            products = coordinates @ design.factor  # spares a second pass over the responses
        else:
            products = block.Y.T @ design.X
        largest = np.abs(products / design.lengths).max(axis=1)
        # A response orthogonal to every column has no path, only rounding errors.
        products[largest**2 <= PATH_FLOOR**2 * block.total_ss] = 0
        self.largest[block.outcomes], self.total_ss[block.outcomes] = largest, block.total_ss
        return products, sums

    def _test_together(self, block: Block, steps: Steps) -> list[int]:
        """Test many outcomes' only step on shared draws. Return those that are still to test."""
        together = self.options.steps == 1 and self.data.scale and len(self.largest) > SCREENING
        if not together or len(steps.outcome) < _FEWEST_TOGETHER or block.design.dimension < 2:
            return np.unique(steps.outcome).tolist()
        outcomes, testing = block.outcomes[steps.outcome], self._testing(block)
        steps.log_model, steps.error = self.max_t_test(block.design, outcomes)
        # Where one column fits exactly, t is infinite.
        rows = np.flatnonzero(~np.isnan(steps.log_model))
        if testing.robust:
            Y = block.Y if len(rows) == len(block.outcomes) else block.Y[:, steps.outcome[rows]]
            knots, p_model = self.largest[outcomes[rows]], np.exp(steps.log_model[rows])
            log_p, error = flip_first_entries(self._path(block.design), Y, knots, p_model, testing)
            steps.log_flips[rows] = log_p
            steps.error[rows] = np.where(log_p > steps.log_model[rows], error, steps.error[rows])
            steps.note[rows] = NOTE_CODES["bound"] * np.isnan(steps.error[rows])
        return steps.outcome[np.isnan(steps.log_model)].tolist()

    def max_t(self, design: Design, outcomes: np.ndarray) -> np.ndarray:
        """The largest |t|, or z with sigma given; NaN where one column fits y exactly."""
        largest, total_ss = self.largest[outcomes], self.total_ss[outcomes]
        if sigma := self.options.known_sigma:
            return largest / sigma
        defined = total_ss - largest**2 >= SPANNED * total_ss
        return np.where(defined, largest_t(largest, total_ss, design.dimension), np.nan)

    def max_t_test(self, design: Design, outcomes: np.ndarray) -> np.ndarray:
        """Its log p-values under Gaussian noise and their relative errors, as two rows."""
        if self._max_t_law is None or self._max_t_law[0] is not design:
            factor = design.factor / np.linalg.norm(design.factor, axis=0)
            known, seed = bool(self.options.known_sigma), np.random.SeedSequence(self.options.seed)
            self._max_t_law = design, MaxTLaw(factor, design.dimension, known, seed)
        statistic, found = self.max_t(design, outcomes), np.full((2, len(outcomes)), np.nan)
        if (defined := np.isfinite(statistic)).any():
            found[:, defined] = self._max_t_law[1].log_p(statistic[defined])
        return found

    def tests(self, block: Block, at: int, steps: float = math.inf) -> Iterator[EntryTest]:
        y, sigma = np.ascontiguousarray(block.Y[:, at]), self.options.known_sigma
        return self._path(block.design).tests(y, sigma, self._testing(block), steps)

    def coefficients(self, block: Block, depth: int) -> tuple[np.ndarray, np.ndarray]:
        path, y = self._path(block.design), block.Y[:, 0]
        product = y @ path.X
        steps = path.predictors.trace(product[None], depth + 1, greedy=path.stepwise)[0]
        if not path.stepwise:
            return steps["knot"], path.predictors.coefficients(product, steps["knot"], depth + 1)
        found = np.zeros((depth + 1, len(product)))
        for k in range(1, depth + 1):
            entered = steps["variable"][:k]
            found[k, entered] = np.linalg.lstsq(path.X[:, entered], y)[0]
        return steps["knot"], found

    def describe(self) -> list[str]:
        return [self.noise.describe()]
