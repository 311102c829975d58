"""Replications of the logistic, Poisson and Cox models, whose paths are followed one by one."""

from collections.abc import Iterator

import numpy as np

from simstudy.errors import InputError
from simstudy.inference.family_tests import FamilyPath
from simstudy.inference.next_entry import EntryTest, Testing
from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.likelihood_path import LikelihoodPath
from simstudy.lasso.outcomes import check_outcome
from simstudy.lasso.records import STEP
from simstudy.regression.batch import Batch
from simstudy.regression.data import draw_data
from simstudy.regression.experiment import Experiment


class FamilyBatch(Batch):
    def __init__(self, experiment: Experiment, chunk: int, rows: range | None = None) -> None:
        super().__init__(experiment, chunk, rows)
        self._data = draw_data(experiment, self.stream("data"), self.count, self.warnings)
        self.coefficients = self._data.coefficients
        for row in self.rows:
            try:
                check_outcome(self.cell.family, self._data.y[row], self.event(row))
            except InputError as error:
                self.untestable[row] = str(error)

    def data(self, replication: int) -> tuple[np.ndarray, np.ndarray]:
        X = self._data.X
        return X if X.ndim == 2 else X[replication], self._data.y[replication]

    def event(self, replication: int) -> np.ndarray | None:
        return None if self._data.event is None else self._data.event[replication]

    def trace(self, *, greedy: bool) -> np.ndarray:
        """Only the steps that the study asks about get a covariance drop."""
        cell, depth = self.cell, self.experiment.depth
        steps = np.zeros((self.count, depth), STEP)
        actions, variables, drops = steps["action"], steps["variable"], steps["covariance_drop"]
        asked = {step for _, step in self.experiment.series}
        for row in self.rows:
            if row in self.untestable:
                continue
            path = LikelihoodPath(
                *self.data(row), cell.family, event=self.event(row), ridge=cell.ridge
            )
            for k, knot in enumerate(path.follow(depth)):
                actions[row, k], variables[row, k] = knot.action, knot.variable
                if k + 1 in asked:
                    drops[row, k] = path.covariance_drop(k)
        return steps

    def entry_tests(self, replication: int, testing: Testing) -> Iterator[EntryTest]:
        X, y = self.data(replication)
        path = FamilyPath(X, self.cell.family, ridge=self.cell.ridge)
        return path.tests(y, self.event(replication), testing, self.experiment.depth)

    def find_residuals(self) -> SumsOfSquares:
        raise NotImplementedError("only the linear model has sums of squares")
