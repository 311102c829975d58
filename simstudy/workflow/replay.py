"""Draw one replication again, in this process, so that a debugger or a traceback can show it."""

import sys
from contextlib import redirect_stdout

from simstudy.core.records import Records
from simstudy.core.scenario import Scenario, Series
from simstudy.errors import InputError
from simstudy.study.running.environment import one_blas_thread
from simstudy.study.spec.study import CellChoice, Study


def replay(study: Study, cell: CellChoice, replication: int) -> dict[Series, Records]:
    """A plug-in's failure is raised, as a PluginFailure whose cause is its own exception."""
    scenarios: list[Scenario] = study.select(cell).scenarios
    if len(scenarios) > 1:
        raise InputError(
            f"--cell matches {len(scenarios):,} cells. Name one, as in "
            f"--cell {scenarios[0].label()}"
        )
    if replication < 0:
        raise InputError(f"Replications are numbered from 0, so there is no {replication}.")
    with one_blas_thread(), redirect_stdout(sys.stderr):
        (scenario,) = scenarios
        return scenario.simulate(scenario.series, replication, replication + 1, strict=True)


def values_of(series: Series, records: Records) -> dict[str, object]:
    """What the one replication gave, by name."""
    arrays = records.arrays
    if series.step and "value" in arrays:
        arrays = {"value": records.value, "p_value": records.p_value}
    found = {name: array[0] for name, array in arrays.items() if name != "relevant"}
    if "selected" in found:
        found["selected"] = (found["selected"] > 0).nonzero()[0]
    return {name: value.tolist() for name, value in found.items()}
