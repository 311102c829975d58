"""The columns of the results, after the grid's keys. No grid key may share a name with one."""

from typing import Any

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
