"""Two kinds of plug-in draws that store format 1 holds wrongly. Drawing one again tells them."""

from contextlib import redirect_stdout, suppress
from dataclasses import replace
from functools import lru_cache
from io import StringIO

import numpy as np

from simstudy.core.plugin import Plugin, PluginFailure
from simstudy.core.records import FAILED, GIVEN, REASON, WRONG_FIRST, Records
from simstudy.core.scenario import Series
from simstudy.regression.experiment import Experiment
from simstudy.regression.explicit_batch import plugged_in_predictors
from simstudy.regression.simulate import simulate


def mended(experiment: Experiment, series: Series, start: int, records: Records) -> Records | None:
    """None where a constant column stood among the true predictors: y itself was wrong."""
    if not experiment.runs_user_code:
        return records
    with redirect_stdout(StringIO()):
        drawn = records.status[records.status & REASON != FAILED]
        # Such a column never enters, so it flags every replication; max_t has no flags.
        suspect = series.name == "max_t" or (drawn & WRONG_FIRST).all()
        if experiment.cell.k0 and len(drawn) and suspect and _leads_with_a_constant(experiment):
            return None
        given = np.flatnonzero(records.status & REASON == GIVEN)
        p_values = records.p_value[given]
        if experiment.plugin(series.name) and len(given) and np.isin(p_values, (0, 1)).all():
            at, was_boolean = start + int(given[0]), _verdicts(experiment)
            if series not in was_boolean:
                again = simulate(experiment, [series], at, at + 1)[series].p_value[0]
                was_boolean[series] = again == 1 - p_values[0]
            if was_boolean[series]:  # True and False were read as p-values
                return replace(records, arrays=records.arrays | {"p_value": 1 - records.p_value})
    return records


@lru_cache(maxsize=2)
def _verdicts(experiment: Experiment) -> dict[Series, bool]:
    """A series may have many files, and one replication decides for them all."""
    return {}


@lru_cache(maxsize=2)
def _leads_with_a_constant(experiment: Experiment) -> bool:
    cell, source = experiment.cell, experiment.source
    if isinstance(source, Plugin):
        with suppress(PluginFailure):
            X = plugged_in_predictors(source, cell, experiment.stream("design"), [])
            return not X[:, : cell.k0].any(axis=0).all()
    return False
