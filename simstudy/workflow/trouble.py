"""Tell the user what went wrong in a run that finished."""

import logging
import shlex

from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries.aggregate import CellSummary
from simstudy.study.summaries.precision import shortfall
from simstudy.text import counted, listed, one_line

log = logging.getLogger("simstudy")

_MOST_REPORTED = 20
_VERBS = {"failed": "failed", "warned": "warned", "undefined": "gave no finite value"}


def all_failed(rows: list[Row]) -> bool:
    return bool(rows) and all(row["failed"] == row["replications"] for row in rows)


def report_trouble(study: Study, cells: list[CellStore], summaries: list[CellSummary]) -> None:
    reports, sparse, imprecise = [], [], []
    for cell, (rows, troubles) in zip(cells, summaries, strict=True):
        label = cell.scenario.label()
        if not study.has_methods and any(2 * row["used"] < row["replications"] for row in rows):
            sparse.append(label)
        if shortfall(rows, study.file) > 1:
            imprecise.append(label)
        for series, trouble in troubles.items():
            firsts = {}
            for message in reversed(trouble.messages):
                firsts[message.kind if message.kind in _VERBS else "failed"] = message
            for kind, (replication, _, text) in reversed(firsts.items()):
                reports.append(
                    f"{label}: {series.name} {_VERBS[kind]} in {trouble.counts()[kind]:,} of "
                    f"{counted(trouble.count, 'replication')}, first with: {one_line(text)}\n"
                    f"  {_replay(study, label, replication)}"
                )
    for report in reports[:_MOST_REPORTED]:
        log.warning(report)
    if len(reports) > _MOST_REPORTED:
        log.warning("There are more such reports; the results count them, and --cell shows each.")
    if silent := _without_results(study, summaries):
        log.warning(f"{listed(silent)} gave none of the study's measures, and so has blank rows.")
    if sparse:
        log.warning(f"Under half of the replications are used in {counted(len(sparse), 'cell')}.")
    if imprecise and study.file.precision:
        measure, target = next(iter(study.file.precision.targets.items()))
        log.warning(
            f"{counted(len(imprecise), 'cell')} reached the cap short of the precision: "
            f"{listed(imprecise, 3)}. Raise it, as in --precision {measure}={target:g},cap=1e8."
        )


def _without_results(study: Study, summaries: list[CellSummary]) -> list[str]:
    """Methods with no estimate anywhere, other than those whose failures were reported."""
    rows = [row for summary in summaries for row in summary.rows] if study.has_methods else []
    heard = {row["method"] for row in rows if row["used"] or all_failed([row])}
    return [method.name for method in study.methods if method.name not in heard]


def _replay(study: Study, cell: str, replication: int) -> str:
    if study.path is None:
        return f"simstudy.replay_study(study, {replication}, cell={cell!r})"
    arguments = [str(study.path), "--cell", cell, "--replication", str(replication)]
    return f"simstudy replay {shlex.join(arguments)}"
