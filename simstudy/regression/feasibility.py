"""Refuse, by name, a cell that cannot be run or would not fit in memory."""

from collections.abc import Iterator
from itertools import chain

from simstudy.core.values import Refusal
from simstudy.regression.designs import DESIGNS, ORTHOGONAL
from simstudy.regression.experiment import CROSS_VALIDATED, Experiment, PredictorTable
from simstudy.regression.statistics import STATISTICS

MOST_NUMBERS = 50_000_000  # in one array of one replication: 400 MB


def check(experiment: Experiment) -> None:
    """For a study of statistics."""
    cell = experiment.cell
    if cell.k0 >= cell.p and cell.beta is None:
        _refuse(experiment, iter([f"k0 must be below p: from 0 to {cell.p - 1}."]))
    kinds = _data_problems, _conditional_problems, _model_problems, _statistic_problems
    _refuse(experiment, chain.from_iterable(problems(experiment) for problems in kinds))


def check_data(experiment: Experiment) -> None:
    """For a study of methods, which always draws X."""
    cell = experiment.cell
    _refuse(experiment, chain(_data_problems(experiment), _memory_problems(cell.n * cell.p)))


def _refuse(experiment: Experiment, problems: Iterator[str]) -> None:
    if problem := next(problems, None):
        raise Refusal(f"in the cell {experiment.cell.label()}, {problem}", "grid")


def _data_problems(experiment: Experiment) -> Iterator[str]:
    cell = experiment.cell
    if cell.beta is not None and len(cell.beta) > cell.p:
        yield f"beta has {len(cell.beta)} entries, and p is {cell.p}. Shorten it, or raise p."
    if cell.k0 > cell.p:
        yield f"k0 must be at most p = {cell.p}."
    if cell.design in DESIGNS:
        if (cell.blocks or 1) > cell.p:
            yield f"blocks must be from 1 to p = {cell.p}."
        if cell.rho is not None and cell.rho <= (least := DESIGNS[cell.design].least_rho(cell)):
            yield f"rho must be above {least:.6g} and below 1 for this design."
    if cell.design == ORTHOGONAL and cell.p > cell.dimension:
        yield f"p must be at most n - 1 = {cell.dimension}: no more centred columns are orthogonal."


def _conditional_problems(experiment: Experiment) -> Iterator[str]:
    if experiment.estimator != "conditional":
        return
    cell = experiment.cell
    for name, _ in experiment.series:
        if not (name in STATISTICS and STATISTICS[name].conditional):
            yield f"{name} has no conditional estimator. Remove it, or `estimator: conditional`."
    for needed, holds in {
        "the global null, with k0: 0 and no beta": cell.k0 == 0,
        "step 1 alone": experiment.depth == 1,
        "family: gaussian": cell.family == "gaussian",
        "noise: normal": cell.noise == "normal",
        "sigma: known or full": cell.sigma in ("known", "full"),
        "ridge: 0": not cell.ridge,
    }.items():
        if not holds:
            yield f"`estimator: conditional` needs {needed}. Change that, or remove the estimator."


def _model_problems(experiment: Experiment) -> Iterator[str]:
    cell, remedy = experiment.cell, "Use covariance or next_entry there."
    for name, _ in experiment.series:
        if statistic := STATISTICS.get(name):
            if cell.family != "gaussian" and not statistic.any_family:
                yield f"{name} has no meaning for family: {cell.family}. {remedy}"
            if cell.ridge and not statistic.any_ridge:
                yield f"{name} has no meaning with a ridge. {remedy}"


def _statistic_problems(experiment: Experiment) -> Iterator[str]:
    cell, source = experiment.cell, experiment.source
    rank = source.rank if isinstance(source, PredictorTable) else min(cell.p, cell.dimension)
    if experiment.depth > rank:
        yield (
            f"the path cannot be sure to reach step {experiment.depth}: X has rank {rank}. Keep "
            f"steps, or k0 + null_steps, at most {rank}."
        )
    if cell.sigma == "full" and rank >= cell.dimension:
        yield "sigma: full has no residual degrees of freedom. Use p < n - 1, or sigma: cv."
    if cell.sigma in CROSS_VALIDATED and cell.n < 3:
        yield "cross-validation needs n of 3 or more."
    has_max_t = False
    for name, step in experiment.series:
        if name in STATISTICS and STATISTICS[name].path is None:
            has_max_t = True
            if cell.x == "random":
                yield f"{name} needs a fixed X. Set x: fixed, or use orthogonal or a table."
            if step != 1:
                yield f"{name} exists at step 1 only. Ask for it with steps: [1]."
    draws_x = experiment.sampler != "tree" and (
        experiment.sampler != "orthogonal" or cell.noise != "normal" or experiment.needs_rows
    )
    largest = max(
        cell.p * (cell.k0 + experiment.paths * experiment.depth),
        cell.n * (cell.p if draws_x else cell.noise != "normal"),
        cell.p * max(rank, 256) * has_max_t,
    )
    yield from _memory_problems(largest)


def _memory_problems(largest: int) -> Iterator[str]:
    if largest > MOST_NUMBERS:
        yield (
            f"one replication would hold {largest:,} numbers in memory, and the limit is "
            f"{MOST_NUMBERS:,}. Lower n, p or the steps."
        )
