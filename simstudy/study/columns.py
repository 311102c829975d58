"""The columns of the results, after the grid's keys. No grid key may share a name with one."""

from collections.abc import Sequence
from typing import Any

from simstudy.errors import InputError

Row = dict[str, Any]

ESTIMATES = ("mean", "mean_se", "variance", "variance_se", "tail", "tail_se")
UNUSED = ("wrong_first", "drop_step", "path_ended", "undefined", "failed")
SUMMARY_COLUMNS = (
    *("statistic", "step", "level", "replications", "used"),
    *ESTIMATES,
    *("seed", "sampler"),
    *UNUSED,
    *("warned", "draws"),
)
DRAW_COLUMNS = ("replication", "value", "p_value")

DIFFERENCES = ("difference", "difference_se")  # only with a reference
PERFORMANCE_COLUMNS = (
    *("method", "measure", "level", "estimate", "se", "replications", "used", "failed"),
    *DIFFERENCES,
)


def after_keys(keys: Sequence[str], columns: Sequence[str], table: str) -> list[str]:
    """The columns of a table that only some studies have, and so cannot reserve its names."""
    if shared := [key for key in keys if key in columns]:
        raise InputError(f"The grid's key {shared[0]!r} is also a column of {table}; rename it.")
    return [*keys, *columns]
