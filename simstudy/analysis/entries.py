"""Estimates and intervals for the first variables to enter the path."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from simstudy.analysis import options
from simstudy.analysis.data import Data
from simstudy.analysis.frames import take_labels
from simstudy.analysis.inference import noise_of, require_linear
from simstudy.analysis.model_result import InferenceResult, ModelChoice, interval_table
from simstudy.analysis.responses import blocks, only_block, untestable
from simstudy.errors import InputError
from simstudy.inference import intervals
from simstudy.progress import Progress


def entries_inference(
    data: Data,
    entries: int,
    *,
    sigma: float | str | None = None,
    confidence: float = 0.9,
    path: str = "lasso",
    robust: bool = True,
    ridge: float = 0.0,
    progress: bool = True,
) -> InferenceResult:
    """Condition on the set of the first `entries` variables, a number fixed beforehand."""
    entries, confidence = options.whole("entries", entries, 1), _checked(data, ridge, confidence)
    stepwise = path == "stepwise"
    first = "variable" if entries == 1 else f"{entries:,} variables"
    choice = ModelChoice(
        f"for the first {first} to enter the {path} path",
        "the selection, if the number of entries was chosen without looking at y",
        entries=entries,
    )
    if data.many:
        if entries > 1:
            raise InputError(
                "With many outcomes, intervals are for the first entry: ask for 1. For more "
                "entries, analyse an outcome by itself."
            )
        return _first_entries(data, choice, sigma, confidence, stepwise, robust, progress)
    block = only_block(data)
    noise = noise_of(data, block, sigma, robust)
    found = intervals.entry_intervals(
        block.design.X, block.Y[:, 0], entries, noise, confidence, stepwise=stepwise
    )
    return InferenceResult(data, interval_table(data.design, found), choice, noise, confidence)


def stop_inference(
    data: Data,
    p_values: Sequence[float],
    rate: float,
    *,
    sigma: float | str | None = None,
    confidence: float = 0.9,
    path: str = "lasso",
    robust: bool = True,
    ridge: float = 0.0,
) -> InferenceResult:
    """Condition on ForwardStop's choice too; `p_values` are those of the entries that it keeps."""
    confidence, block = _checked(data, ridge, confidence), only_block(data)
    noise, stepwise = noise_of(data, block, sigma, robust), path == "stepwise"
    found = intervals.stop_intervals(
        block.design.X, block.Y[:, 0], p_values, rate, noise, confidence, stepwise=stepwise
    )
    choice = ModelChoice(
        f"at ForwardStop's stop on the {path} path",
        "the selection and, approximately, for the stop",
        entries=len(p_values),
    )
    return InferenceResult(data, interval_table(data.design, found), choice, noise, confidence)


def _checked(data: Data, ridge: float, confidence: float) -> float:
    require_linear(data)
    if ridge:
        raise InputError(
            "The elastic net's path has no intervals after its entries. Leave ridge out, or use "
            "split_inference (--split), which takes one."
        )
    return options.proportion("confidence", confidence)


def _first_entries(
    data: Data,
    choice: ModelChoice,
    sigma: float | str | None,
    confidence: float,
    stepwise: bool,
    robust: bool,
    progress: bool,
) -> InferenceResult:
    """A row for each outcome. R^2 is of what the intercept and the covariates leave."""
    skipped: dict[int, str] = {}
    tables, positions, noises = [], [], []
    with Progress("outcomes", len(data.outcomes), shown=progress) as bar:
        for block in blocks(data, skipped):
            design, outcomes = block.design, block.outcomes
            try:
                noise = noise_of(data, block, sigma, robust)
            except InputError as error:
                if design is data.design:
                    raise
                skipped |= dict.fromkeys(outcomes.tolist(), untestable(error))
                continue
            Y, total_ss, sigmas = (
                block.Y,
                block.total_ss,
                np.broadcast_to(noise.sigma, len(outcomes)),
            )
            if not (noisy := sigmas > 0).all():
                exact = "is fitted exactly by the predictors, so its interval needs sigma"
                skipped |= dict.fromkeys(outcomes[~noisy].tolist(), exact)
                Y, total_ss, outcomes = Y[:, noisy], total_ss[noisy], outcomes[noisy]
            if not len(outcomes):
                continue
            noise = noise._replace(sigma=sigmas[noisy])
            found = intervals.first_entry_intervals(
                design.X, Y, noise, confidence, stepwise=stepwise
            )
            r_squared = (found.estimate * design.lengths[found.variables]) ** 2 / total_ss
            tables.append(interval_table(design, found))
            tables[-1].insert(tables[-1].columns.get_loc("upper") + 1, "r_squared", r_squared)
            positions.append(outcomes)
            noises.append(noise)
            bar.advance(len(outcomes))
    left_out: dict[Hashable, str] = {data.outcomes[at]: skipped[at] for at in sorted(skipped)}
    if not tables:
        raise InputError(f"No outcome has an interval: {data.outcomes[0]!r} {skipped[0]}.")
    at = np.concatenate(positions)
    order = at.argsort()
    table = pd.concat(tables).take(order).reset_index(drop=True)
    table.insert(0, "outcome", take_labels(data.outcomes.to_flat_index().tolist(), at[order]))
    sigmas = pd.Series(np.concatenate([noise.sigma for noise in noises])[order], table["outcome"])
    return InferenceResult(
        data, table, choice, noises[0]._replace(sigma=sigmas), confidence, left_out
    )
