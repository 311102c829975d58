"""What `covariance_test` returns."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from simstudy.analysis import options, path_page
from simstudy.analysis.data import Data
from simstudy.analysis.display import Page
from simstudy.analysis.linear_paths import LinearPaths
from simstudy.analysis.paths import Paths
from simstudy.analysis.responses import blocks, only_block, skipped_note, untestable
from simstudy.analysis.selection import StopSelection, select
from simstudy.analysis.steps_table import StepsTable
from simstudy.errors import InputError
from simstudy.progress import Progress
from simstudy.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from simstudy.analysis.model_result import InferenceResult

_MOST_EFFECTS = 50


class GlobalTest(NamedTuple):
    """Numbers for one response; Series for many. `p_value_se` is the Monte-Carlo error."""

    statistic: Any
    p_value: Any
    p_value_se: Any
    log10_p_value: Any
    relative_error: Any


class CovarianceResult:
    """The steps of a path with their tests. With many outcomes, numbers are Series by outcome.

    Attributes
    ----------
    table : DataFrame
        A row for each step.
    family : str
    sigma, df, sigma_source
        What T_k used. `df` is None if sigma was given, and all are None in other families.
    n, predictors, set_aside, skipped
        Rows and columns used; columns and outcomes left out, with reasons.
    """

    def __init__(self, data: Data, chosen: options.PathOptions) -> None:
        self._data, self._options, self.family = data, chosen, data.family
        self._linear = LinearPaths(data, chosen) if data.family == "gaussian" else None
        self._paths = self._linear or _family_paths(data, chosen)
        self._found = StepsTable(data.outcomes if data.many else None, chosen.test == "spacing")
        self._own_rows: list[tuple[np.ndarray, np.ndarray]] = []
        self._selections: dict[float, dict[int, StopSelection]] = {}
        self.skipped: dict[Hashable, str] = {}
        if data.many:
            self._add_outcomes()
        else:
            block = only_block(data)
            self._found.add(block, self._paths.steps(block))
        self.n: int = data.design.n
        self.predictors: list[Hashable] = data.design.names
        self.set_aside: dict[Hashable, str] = data.design.set_aside
        self.sigma_source = self._linear and self._linear.noise.source

    def _add_outcomes(self) -> None:
        data, skipped = self._data, dict[int, str]()
        # Slow outcomes come singly, to keep the progress bar moving.
        one_by_one = self._linear is None or self._linear.noise.source.startswith("cv")
        with self._paths.bar:
            for block in blocks(data, skipped, one_by_one=one_by_one):
                try:
                    self._found.add(block, self._paths.steps(block))
                except InputError as error:  # too few rows for this sigma, or no fit to start from
                    skipped |= dict.fromkeys(block.outcomes.tolist(), untestable(error))
                    continue
                if block.design is not data.design:
                    self._own_rows.append((block.rows, block.outcomes))
        if len(skipped) == len(data.outcomes):
            raise InputError(f"No outcome can be tested: {data.outcomes[0]!r} {skipped[0]}.")
        self.skipped = {data.outcomes[at]: why for at, why in sorted(skipped.items())}

    @cached_property
    def table(self) -> pd.DataFrame:
        if self._linear:
            self._linear.noise.finish()
        return self._frame()

    def _frame(self) -> pd.DataFrame:
        variance, df = np.ones(len(self._data.outcomes)), None
        if self._linear:
            noise = self._linear.noise
            variance, df = noise.sigma**2, None if noise.source == "given" else noise.df
        return self._found.frame(variance, df, paper=self._options.path == "lasso")

    @property
    def sigma(self) -> Any:
        if not self._linear:
            return None
        self._linear.noise.finish()
        return self._by_outcome(self._linear.noise.sigma)

    @property
    def df(self) -> Any:
        if not self._linear or self.sigma_source == "given":
            return None
        self._linear.noise.finish()
        df = self._by_outcome(self._linear.noise.df)
        return df if self._data.many else int(df)

    def _by_outcome(self, values: np.ndarray) -> Any:
        return pd.Series(values, self._data.outcomes) if self._data.many else float(values[0])

    @cached_property
    def global_test(self) -> GlobalTest:
        """Whether any predictor is related to y: the test of step 1.

        Its statistic is the largest |t|, or in other families the first knot.
        """
        everything = np.ones(len(self._data.outcomes), bool)
        return GlobalTest(*map(self._by_outcome, self._global_fields(everything)))

    @property
    def global_p_value(self) -> Any:
        return self.global_test.p_value

    def _global_fields(self, wanted: np.ndarray) -> np.ndarray:
        data, found = self._data, self._found.columns
        statistic, log_p, error = np.zeros((3, len(wanted)))  # where nothing enters
        first, skipped = found["step"] == 1, data.outcomes.isin(self.skipped)
        for field, name in ((statistic, "knot"), (log_p, "log_p"), (error, "error")):
            field[found["outcome"][first]] = found[name][first]
            field[skipped] = np.nan
        if self._linear:
            # An outcome with missing values has an X, and so a null law, of its own.
            own = [(rows, at) for rows, at in self._own_rows if wanted[at].any()]
            shared = np.setdiff1d(wanted.nonzero()[0], [k for _, at in own for k in at])
            with Progress("global tests", 1 + len(own), shown=self._options.progress) as bar:
                for rows, at in [(None, shared), *own]:
                    design = data.design if rows is None else data.design_for(rows)
                    statistic[at] = self._linear.max_t(design, at)
                    if self._options.test == "spacing":
                        log_p[at], error[at] = self._linear.max_t_test(design, at)
                    bar.advance(1)
        p_value = np.exp(log_p)
        return np.array([statistic, p_value, p_value * error, log_p / math.log(10), error])

    def forward_stop(self, alpha: float = 0.1) -> Any:
        """Select the variables that have entered by ForwardStop's last step.

        Parameters
        ----------
        alpha : float
            The expected share of false steps: those taken after every true predictor had entered.
            It does not bound the share of false variables; `split_inference` is for that.

        Returns
        -------
        list, or for many outcomes a dict of lists
            The path is followed past `steps` where the stop depends on it.
        """
        found = {at: list(one.signs) for at, one in self._select(alpha).items()}
        if not self._data.many:
            return found[0]
        return {name: found.get(at, []) for at, name in enumerate(self._data.outcomes)}

    def _select(self, alpha: float) -> dict[int, StopSelection]:
        rate = options.proportion("ForwardStop's rate", alpha)
        if rate not in self._selections:
            whole = self
            if self._options.test == "spacing" and self._options.steps:
                whole = CovarianceResult(self._data, self._options._replace(steps=None))
            self._selections[rate] = select(whole._paths, whole._found, rate)
        return self._selections[rate]

    def inference(
        self, entries: int | None = None, confidence: float = 0.9, alpha: float = 0.1
    ) -> "InferenceResult":
        """Estimate the effects of the first variables to enter, allowing for their selection.

        Parameters
        ----------
        entries : int, optional
            How many variables, chosen without looking at y. By default those that ForwardStop
            selects at `alpha`, which the intervals then allow for too.
        confidence : float

        Returns
        -------
        InferenceResult
            Its `table` has the columns of `lasso_inference`.
        """
        from simstudy.analysis.entries import entries_inference, stop_inference

        chosen = self._options
        shared: dict[str, Any] = {
            "sigma": chosen.known_sigma,
            "confidence": confidence,
            "path": chosen.path,
            "robust": chosen.robust,
            "ridge": chosen.ridge,
        }
        if entries is not None:
            return entries_inference(self._data, entries, **shared)
        if self._data.many or chosen.test == "spacing":
            raise InputError(
                "Intervals at the stop need one outcome and the next-entry test. Give the number "
                "of entries, as in inference(entries=1)."
            )
        p_values = [entry.p_value for entry in self._select(alpha)[0].entries]
        return stop_inference(self._data, p_values, alpha, **shared)

    def plot(
        self, step: int | None = None, ax: "Axes | None" = None, alpha: float = 0.1
    ) -> "Figure":
        """Draw the path, with each step's p-value and ForwardStop's stop at `alpha`.

        Parameters
        ----------
        step : int, optional
            Also draw the full and the reduced fit that this step's T_k compares.
        ax : matplotlib.axes.Axes, optional
            Where to draw the path; by default in a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from simstudy.analysis.path_figure import path_figure

        if self._data.many:
            raise InputError("plot() draws one outcome. Call covariance_test with that one alone.")
        step = None if step is None else options.whole("step", step, 1)
        table = self._frame() if step is None else self.table
        return path_figure(table, self._paths, self._select(alpha)[0], step, ax)

    def about(self) -> list[str]:
        """Say which model, columns and rows were used, and how sigma was obtained."""
        if self._linear and not self._linear.noise.slow:
            self._linear.noise.finish()
        lines = self._data.describe()
        if self._own_rows:
            count = counted(sum(len(outcomes) for _, outcomes in self._own_rows), "outcome")
            lines.append(f"Rows with missing values of their own are left out for {count}.")
        if self.skipped:
            lines.append(skipped_note(self.skipped))
        if self._options.ridge:
            lines.append(f"The path is the elastic net's, with ridge = {self._options.ridge:g}.")
        return lines + self._paths.describe()

    def summary(self, alpha: float = 0.1, confidence: float = 0.9) -> str:
        """Return all that `simstudy test` prints: the selection, the steps and the effects."""
        steps, about = self._pages(alpha)
        pages = [steps._replace(after=[*steps.after, self._global_line()])]
        if not self._data.many and self._options.test != "spacing" and self.forward_stop(alpha):
            pages.append(self._effects(alpha, confidence))
        return "\n\n".join(page.text() for page in [*pages, about])

    def _effects(self, alpha: float, confidence: float) -> Page:
        if len(self.forward_stop(alpha)) > _MOST_EFFECTS:
            reason = f"Over {_MOST_EFFECTS} take long; in Python, result.inference() gives them."
        else:
            try:
                page = self.inference(None, confidence, alpha).page()
                return page._replace(before=["Effects in the selected model:"])
            except InputError as error:
                reason = str(error)
        return Page([f"Effects are not shown. {reason}"], {}, [])

    def __repr__(self) -> str:
        return "\n\n".join(page.text() for page in self._pages(0.1))

    def _repr_html_(self) -> str:
        return "".join(page.html() for page in self._pages(0.1))

    def _pages(self, alpha: float) -> tuple[Page, Page]:
        about = Page(self.about(), {}, [])
        table = self._frame().assign(relative_error=self._found.columns["error"])
        if table.empty:
            return Page(["No predictor is correlated with y, so none enters."], {}, []), about
        if self._data.many:
            return path_page.many_outcomes(table, self._options), about
        selection = self._select(alpha)[0]
        return path_page.one_outcome(table, self._options, selection, alpha), about

    def _global_line(self) -> str:
        at, whose = 0, None
        if self._data.many:
            found = self._found.columns
            size = np.where(found["step"] == 1, -found["log_p"], -1)
            if self._linear and self._options.test == "spacing":
                scale = 1 if self._options.known_sigma else self._linear.total_ss
                size = (self._linear.largest**2 / scale)[found["outcome"]]
            at = int(found["outcome"][np.nan_to_num(size).argmax()]) if len(size) else 0
            whose = self._data.outcomes[at]
        test = GlobalTest(*self._global_fields(np.arange(len(self._data.outcomes)) == at)[:, at])
        return path_page.global_line(test.log10_p_value, test.relative_error, whose)


def _family_paths(data: Data, chosen: options.PathOptions) -> Paths:
    """Imported here, so that the linear model never waits for it."""
    from simstudy.analysis.family_paths import FamilyPaths

    return FamilyPaths(data, chosen)
