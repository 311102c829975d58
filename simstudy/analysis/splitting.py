"""A p-value for each variable from repeated splits, and held-out estimates from one."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simstudy.analysis import options
from simstudy.analysis.data import Data
from simstudy.analysis.display import Page, number
from simstudy.analysis.frames import take_labels
from simstudy.analysis.inference import cluster_codes
from simstudy.analysis.model_result import UNSEEN_NOISE, Effects
from simstudy.analysis.responses import only_block
from simstudy.errors import InputError
from simstudy.inference.splitting import RepeatedSplits, Sample, repeat_splits
from simstudy.progress import Progress
from simstudy.text import counted, listed, p_value_text

if TYPE_CHECKING:
    from simstudy.style import Figure

RATIOS = {"binomial": "odds_ratio", "poisson": "rate_ratio", "cox": "hazard_ratio"}
_LEVEL = 0.05  # of the conclusion that the summary leads with
_MOST_SPLITS = 10_000
_USUAL_ROWS = 20


def split_inference(
    X: Any,
    y: Any,
    family: str | None = None,
    event: Any = None,
    covariates: Any = None,
    splits: int = 50,
    seed: int = 0,
    *,
    clusters: Any = None,
    confidence: float = 0.9,
    ridge: float = 0.0,
    robust: bool = True,
    intercept: bool = True,
    scale: bool = True,
    progress: bool = True,
) -> "SplitResult":
    """Give each variable a p-value, by selecting on half of the rows and testing on the rest.

    The lasso's penalty is cross-validated. It serves every family, and p > n without sigma.

    Parameters
    ----------
    X, y, family, event, covariates, ridge, intercept, scale, progress
        As for `covariance_test`, with one response.
    splits : int
        How many random splits the p-values combine.
    seed : int
        For the splits. The first gives the estimates, and does not depend on their number.
    clusters : array or str, optional
        A label shared by rows that may be dependent. A cluster stays in one half, and one fold.
    confidence : float
        Of the held-out intervals.
    robust : bool
        Allow for unequal variances, overdispersion and `clusters` in the held-out fits.

    Returns
    -------
    SplitResult

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 200))
    >>> split_inference(X, 2 * X[:, 2] + rng.normal(size=100)).selected(0.05)
    [2]
    """
    splits, seed = options.whole("splits", splits, 1), options.whole("seed", seed, 0)
    confidence, ridge = options.proportion("confidence", confidence), options.ridge(ridge)
    if splits > _MOST_SPLITS:
        raise InputError(f"splits can be at most {_MOST_SPLITS:,}; 50 to 500 are enough.")
    data = Data(
        X,
        y,
        covariates,
        intercept,
        scale,
        family=family,
        event=event,
        clusters=clusters,
        ridge=ridge,
    )
    if data.many:
        raise InputError("Splitting takes one response. Call it for each outcome.")
    design, rows = data.design, data.rows
    with data.blaming_missing_values(), Progress("splits", splits, shown=progress) as bar:
        block = only_block(data)
        sample = Sample(
            design.X,
            block.Y[:, 0] if data.family == "gaussian" else data.Y[rows, 0].astype(float),
            data.family,
            None if data.event is None else data.event[rows],
            design.covariate_basis if design.covariate_rank else None,
            cluster_codes(data, rows, robust),
            design.intercept,
            bool(scale),
            ridge,
            bool(robust),
        )
        _check_covariates(sample)
        rng = np.random.default_rng(seed)
        found = repeat_splits(sample, splits, rng, confidence, lambda: bar.advance(1))
    return SplitResult(data, found, splits, seed, confidence)


def _check_covariates(sample: Sample) -> None:
    if sample.family == "gaussian" or sample.covariates is None:
        return
    from simstudy.inference.family_fit import fit_family
    from simstudy.lasso.likelihood_path import ENDINGS

    X, y, family, event, covariates = sample[:5]
    if not fit_family(
        X[:, :0], y, family, event=event, covariates=covariates, intercept=sample.intercept
    ).exists:
        raise InputError(ENDINGS["no_null_fit"])


class SplitResult(Effects):
    """P-values that bound the chance of any false variable, and held-out effect sizes.

    Attributes
    ----------
    table : DataFrame
        A row for each predictor: `p_value`, `share_selected`, and for those that the first split
        selects, `estimate`, `lower` and `upper`. The other families have these as ratios too.
    held_out : ndarray of bool
        Which of the given rows the estimates come from.
    """

    def __init__(
        self, data: Data, found: RepeatedSplits, splits: int, seed: int, confidence: float
    ) -> None:
        design, first, p = data.design, found.first, len(data.design.names)
        effects = np.full((3, p), np.nan)
        effects[:, first.variables] = first.estimate, first.lower, first.upper
        effects /= design.divisors
        columns = {
            "variable": take_labels(design.names, np.arange(p)),
            "p_value": found.p_value,
            "share_selected": found.share_selected,
        }
        self._effect_names = ["estimate", "lower", "upper"]
        columns |= zip(self._effect_names, effects, strict=True)
        if ratio := RATIOS.get(data.family):
            self._effect_names = [ratio, "ratio_lower", "ratio_upper"]
            with np.errstate(over="ignore"):
                columns |= zip(self._effect_names, np.exp(effects), strict=True)
        super().__init__(data, pd.DataFrame(columns), confidence)
        self.family, self.splits, self.seed = data.family, splits, seed
        self._found, self.held_out = found, data.rows.copy()
        self.held_out[data.rows] = first.held_out

    def selected(self, level: float = _LEVEL) -> list:
        """The variables to report, with a chance of at most `level` that any is false."""
        passing = self.table["p_value"] <= options.proportion("level", level)
        return self.table["variable"][passing].tolist()

    def extras(self) -> dict[str, Any]:
        return super().extras() | {"family": self.family, "splits": self.splits, "seed": self.seed}

    def plot(self) -> "Figure":
        """Draw the held-out estimates and intervals."""
        from simstudy.analysis.forest_figure import forest_figure

        fitted = self.table.dropna(subset="estimate")
        title = f"{100 * self.confidence:g}% intervals on the held-out half of one split"
        ratio = RATIOS.get(self.family, "").replace("_", " ")
        return forest_figure(fitted, self._spreads(fitted["variable"]), title, ratio)

    def about(self) -> list[str]:
        """Which columns and rows were used, and how they were split."""
        units = "rows" if self._data.clusters is None else "clusters"
        return [
            *self._data.describe(),
            f"{counted(self.splits, 'split')} (seed {self.seed}): the cross-validated lasso "
            f"selects on half of the {units}, and the other half tests.",
        ]

    def page(self) -> Page:
        table = self.table.sort_values(["p_value", "share_selected"], ascending=[True, False])
        usual = np.arange(len(table)) < _USUAL_ROWS
        table = table[usual | (table["p_value"] < 1) | table["estimate"].notna()]
        columns = {
            "variable": list(map(str, table["variable"])),
            "p_value": [p_value_text(np.log10(max(p, 1e-300))) for p in table["p_value"]],
            "share_selected": [f"{share:.2f}" for share in table["share_selected"]],
        }
        columns |= {name: list(map(number, table[name])) for name in self._effect_names}
        after = [
            "p_value is adjusted for all the variables. It bounds the chance of any false one, if "
            "the halves select every true one.",
            f"{self._effect_names[0]} and its {100 * self.confidence:g}% interval: per unit of the "
            "column, from the first split's held-out half, for the variables selected there.",
        ]
        if len(table) < len(self.table):
            shown = f"{len(table):,} of {len(self.table):,} variables"
            after.insert(0, f"Shown: {shown}; the others have p_value 1.")
        if np.isnan(self._found.first.estimate).any():
            after.append(
                "Some of those have no estimate: on the held-out rows they equal other columns, or "
                "predict some outcomes perfectly. The latter are still tested."
            )
        if np.isinf(self._found.first.upper).any():
            after.append(f"An interval without limits: {UNSEEN_NOISE}.")
        if self._found.unfitted:
            after.append(
                f"In {counted(self._found.unfitted, 'split')} the held-out half could test no "
                "variable, as when it is fitted exactly, and every p-value counts as 1."
            )
        lead = f"Variables with p_value at most {_LEVEL}: {listed(self.selected(), 50) or 'none'}."
        return Page([lead, *self.about()], columns, after)
