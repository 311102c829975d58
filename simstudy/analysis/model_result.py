"""What `lasso_inference` and `CovarianceResult.inference` return."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from simstudy.analysis.data import Data
from simstudy.analysis.design import Design
from simstudy.analysis.display import Page, number
from simstudy.analysis.frames import take_labels
from simstudy.analysis.responses import skipped_note
from simstudy.errors import InputError
from simstudy.inference.intervals import Intervals, Noise
from simstudy.text import p_value_text

if TYPE_CHECKING:
    from simstudy.style import Figure

UNSEEN_NOISE = (
    "the estimate rests on one row or cluster that is fitted exactly, so no residual shows how "
    "noisy it is"
)
_MOST_OUTCOMES_SHOWN = 20
_COLUMNS = pd.Index(
    [
        *("estimate", "p_value", "lower", "upper", "log10_p_value"),
        *("naive_lower", "naive_upper", "limit_lower", "limit_upper"),
    ]
)
_FIELDS = ["log_p" if name.endswith("p_value") else name for name in _COLUMNS]


class ModelChoice(NamedTuple):
    """How the model was chosen."""

    words: str  # these follow "intervals"
    allowed_for: str
    penalty: float | None = None
    entries: int | None = None


def interval_table(design: Design, found: Intervals) -> pd.DataFrame:
    """The intervals on the scale of the user's columns."""
    numbers = np.array([getattr(found, name) for name in _FIELDS])
    numbers /= design.divisors[found.variables]
    p_value, log10_p_value = numbers[1], numbers[4]
    p_value[:], log10_p_value[:] = np.exp(found.log_p), found.log_p / math.log(10)
    table = pd.DataFrame(numbers.T, columns=_COLUMNS, copy=False)
    table.insert(0, "variable", take_labels(design.names, found.variables))
    return table


class Effects(ABC):
    """A table of effect sizes, which prints itself."""

    def __init__(self, data: Data, table: pd.DataFrame, confidence: float) -> None:
        self._data, self.table, self.confidence = data, table, confidence
        self.n, self.predictors = data.design.n, data.design.names
        self.set_aside = data.design.set_aside

    @abstractmethod
    def page(self) -> Page: ...

    def extras(self) -> dict[str, Any]:
        """What JSON output holds beside the table."""
        names = "n", "predictors", "set_aside", "confidence"
        return {name: getattr(self, name) for name in names}

    def summary(self) -> str:
        """All that `simstudy test` prints."""
        return self.page().text()

    __repr__ = summary

    def _repr_html_(self) -> str:
        return self.page().html()

    def _spreads(self, variables: pd.Series) -> np.ndarray:
        spreads = dict(zip(self.predictors, self._data.design.spreads, strict=True))
        return np.array([spreads[name] for name in variables])


class InferenceResult(Effects):
    """Estimates, p-values and intervals that allow for the selection.

    Attributes
    ----------
    table : DataFrame
        A row for each selected variable, on the scale of the user's columns; with many outcomes,
        a row for each outcome.
    penalty, entries
        What chose the model. The other is None.
    sigma, df
        As given, with df None; or from least squares on all predictors.
    skipped : dict
        Outcomes without a row, and why.
    """

    def __init__(
        self,
        data: Data,
        table: pd.DataFrame,
        choice: ModelChoice,
        noise: Noise,
        confidence: float,
        skipped: dict[Hashable, str] | None = None,
    ) -> None:
        super().__init__(data, table, confidence)
        self._choice, self.penalty, self.entries = choice, *choice[2:]
        self.sigma: Any = noise.sigma
        self.df = None if noise.df == math.inf else int(noise.df)
        self.robust, self.skipped = noise.robust, skipped or {}

    def extras(self) -> dict[str, Any]:
        names = "sigma", "df", "penalty", "entries", "robust", "skipped"
        return super().extras() | {name: getattr(self, name) for name in names}

    def plot(self) -> "Figure":
        """Draw the intervals beside the naive ones."""
        from simstudy.analysis.forest_figure import forest_figure

        if self._data.many:
            raise InputError("plot() draws one outcome. Analyse that one alone.")
        title = f"{100 * self.confidence:g}% intervals {self._choice.words}"
        return forest_figure(self.table, self._spreads(self.table["variable"]), title)

    def about(self) -> list[str]:
        """Which columns and rows were used, and how the noise was treated."""
        lines = self._data.describe()
        if self.skipped:
            lines.append(skipped_note(self.skipped))
        if self.df is None:
            lines.append(f"sigma = {np.max(self.sigma):.4g}, as given.")
        else:
            on = "" if self._data.many else f", on {self.df} df"
            lines.append(f"sigma is unknown: the exact t form is used{on}.")
        return [*lines, f"Intervals {self._choice.words}."]

    def page(self) -> Page:
        table, after = self.table, []
        if table.empty:
            return Page(self.about(), {}, ["This selects no variable."])
        if self._data.many and len(table) > _MOST_OUTCOMES_SHOWN:
            after.append(
                f"Shown: the {_MOST_OUTCOMES_SHOWN} of {len(table):,} outcomes with the largest "
                "r_squared. The table, and --format csv, hold them all."
            )
            table = table.nlargest(_MOST_OUTCOMES_SHOWN, "r_squared")
        columns = {
            name: list(map(str, table[name])) for name in ("outcome", "variable") if name in table
        }
        columns["estimate"] = list(map(number, table["estimate"]))
        columns["p_value"] = list(map(p_value_text, table["log10_p_value"]))
        for name in table.columns.intersection(["lower", "upper", "r_squared"], sort=False):
            columns[name] = list(map(number, table[name]))
        noise = "They assume independent noise of equal variance."
        if self.robust:
            noise = "They also allow for unequal variances"
            noise += "." if self._data.clusters is None else " and for the clusters."
        after += [
            "estimate: least squares on the selected variables, in the units of your columns.",
            f"p_value (two-sided) and the {100 * self.confidence:g}% interval allow for "
            f"{self._choice.allowed_for}. {noise}",
        ]
        if self._data.many:
            after.append("Neither is corrected for the number of outcomes.")
        if (np.isinf(table["lower"]) & np.isinf(table["upper"])).any():
            unseen = f", or {UNSEEN_NOISE}" if self.robust else ""
            after.append(f"An endless interval: a tie decided the selection{unseen}.")
        return Page(self.about(), columns, after)
