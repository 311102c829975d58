"""A path's tests in words: the conclusion first, then the steps that bear on it."""

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd

from simstudy.analysis.display import Page, number
from simstudy.analysis.options import PathOptions
from simstudy.analysis.selection import StopSelection
from simstudy.analysis.steps_table import NOTES
from simstudy.text import counted, listed, p_value_text

STEPS_PAST_THE_STOP = 3
_MOST_OUTCOMES, _MOST_ROWS = 10, 60
_CLEAR, _UNCONFIRMED = 1e-4, 0.1
_SIGNS = {1: "+", -1: "-"}
_ALL_ROWS = "The table, and --format csv, hold them all."


def one_outcome(
    table: pd.DataFrame, options: PathOptions, selection: StopSelection, rate: float
) -> Page:
    names = [f"{name} ({_SIGNS[sign]})" for name, sign in selection.signs.items()]
    before = [
        f"Selected: {listed(names, 50) or 'nothing'}.",
        f"ForwardStop at {rate:g} lets on average at most {100 * rate:g}% of its steps come after "
        "every true predictor is in, but does not promise that each selected variable is true "
        "(--split tests that).",
    ]
    if math.isnan(table["p_value"].iloc[0]):
        before = ["Nothing can be selected, since the first step has no p-value."]
    else:
        before += _cautions(table, selection)
    last, after = options.steps or selection.stop + STEPS_PAST_THE_STOP, []
    if len(table) > last + 1:
        after.append(f"Shown: {last} of {len(table):,} steps. {_ALL_ROWS}")
        table = table.head(last)
    elif selection.stop > len(table):
        after.append(f"The stop is at step {selection.stop}, past the steps that were asked for.")
    return _steps_page(before, table, options, after)


def _cautions(table: pd.DataFrame, selection: StopSelection) -> list[str]:
    """Say when it was not the evidence that ended the selection."""
    later = table[(table["step"] > selection.stop) & (table["action"] == "enter")]
    later = later[~later["note"].isin(["re-entry", "spanned"])]
    if later.empty:
        return []
    following = later.iloc[0]
    if math.isnan(following["p_value"]):
        return [
            f"The selection may be incomplete: ForwardStop had not stopped when the tests ended, "
            f"at step {following['step']}."
        ]
    if following["p_model"] < _CLEAR < _UNCONFIRMED < following["p_value"]:
        return [
            f"The evidence for {following['variable']} rests on too few rows to confirm, which may "
            "have ended the selection early. To look past it, name it in --covariates."
        ]
    return []


def many_outcomes(table: pd.DataFrame, options: PathOptions) -> Page:
    firsts, after = table[table["step"] == 1], []
    before = [
        f"Of {counted(len(firsts), 'outcome')}, {(firsts['p_holm'] <= 0.05).sum():,} are related "
        "to some predictor at a family-wise error of 0.05 (p_holm), and "
        f"{(firsts['p_bh'] <= 0.05).sum():,} at a false discovery rate of 0.05 (p_bh)."
    ]
    if len(firsts) > _MOST_OUTCOMES:
        best = firsts.nsmallest(_MOST_OUTCOMES, "log10_p_value")["outcome"]
        table = table[table["outcome"].isin(best)]
        after.append(
            f"Shown: the {len(best)} of {len(firsts):,} outcomes with the smallest first p_value. "
            + _ALL_ROWS
        )
    if len(table) > _MOST_ROWS:
        depth = _MOST_ROWS // table["outcome"].nunique()
        table = table[table["step"] <= depth]
        after.append(f"Shown: {counted(depth, 'step')} of each. {_ALL_ROWS}")
    return _steps_page(before, table, options, after)


def _steps_page(
    before: list[str], table: pd.DataFrame, options: PathOptions, after: list[str]
) -> Page:
    words = [name for name in ("outcome", "step", "variable", "action") if name in table]
    columns = {name: list(map(str, table[name])) for name in words}
    columns["knot"] = list(map(number, table["knot"]))
    null = "that every true predictor was already in before this step"
    after = [*after, f"p_value: the {_test_name(options)} {null}."]
    if table["p_covariance"].notna().any():
        columns["statistic"] = list(map(number, table["statistic"]))
        columns["p_covariance"] = list(map(p_value_text, table["log10_p_covariance"]))
        after.append("p_covariance: the paper's test of the same, which can be far too small.")
    columns["p_value"] = list(map(p_value_text, table["log10_p_value"]))
    if options.test != "spacing":
        errors = np.maximum(table["relative_error"], 0.01)
        columns["mc_error"] = [f"{error:.0%}" if error > 0 else "" for error in errors]
    for name in ("p_holm", "p_bh"):
        if name in table:
            columns[name] = [f"{p:#.3g}" if p > 0 else "<1e-300" * (p == 0) for p in table[name]]
    if notes := [note for note in table["note"].unique() if note]:
        columns["note"] = table["note"].tolist()
        after += [f"{note}: {NOTES[note]}" for note in notes]
    return Page(before, columns, after)


def _test_name(options: PathOptions) -> str:
    if options.test == "spacing":
        return "spacing test, for Gaussian noise of equal variance,"
    return "next-entry test" if options.robust else "next-entry test, under the model alone,"


def global_line(log10_p: float, relative_error: float, outcome: Hashable | None) -> str:
    if math.isnan(log10_p):
        return "There is no global test: one predictor fits y exactly. Give sigma."
    p_value = p_value_text(log10_p)
    if outcome is not None:
        return (
            f"Is any predictor related to an outcome? The strongest case is {outcome}: global "
            f"p = {p_value}, not corrected for the number of outcomes."
        )
    error = "a bound"
    if not math.isnan(relative_error):
        error = f"Monte-Carlo error under {math.floor(1000 * relative_error + 1) / 1000:.1%}"
    return f"Is any predictor related to y? Global test: p = {p_value} ({error})."
