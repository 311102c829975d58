"""The table with a row for each outcome and step, collected a block of outcomes at a time."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from simstudy.analysis.frames import take_labels
from simstudy.analysis.responses import Block
from simstudy.inference import multiple_testing
from simstudy.inference.next_entry import NOISE, EntryTest
from simstudy.inference.p_values import covariance_log_p
from simstudy.lasso.records import ENTER

NOTES = {
    "": "",
    "tie": "another knot is equal to this one, so p_value is conservative.",
    "exact fit": "no noise is left to measure against; give sigma for a p-value.",
    "no df left": "the model uses every row; give sigma for a p-value.",
    NOISE: "null draws so seldom give this path that testing ends, as it does in the noise.",
    "re-entry": "only a variable's first entry is tested.",
    "spanned": "the variable adds nothing to those that have entered, so it has no test.",
    "bound": "p_value is about an upper bound.",
    "separation": "the earlier variables separate the outcomes, so there is no fit to test from.",
}
NOTE_CODES = {note: code for code, note in enumerate(NOTES)}
_NOTES, _ACTIONS = pd.Index(list(NOTES)).array, pd.Index(["", "enter", "drop"]).array


class Steps:
    """The steps of a block's paths, end to end, and what is found out about them."""

    def __init__(self, traced: np.ndarray) -> None:
        """`traced` has a row of step records for each outcome."""
        self.outcome, self.step = traced["action"].nonzero()
        self.taken = self.outcome * traced.shape[1] + self.step
        self.records = traced.take(self.taken)
        self.log_spacing, self.log_model, self.log_flips, self.error = np.full(
            (4, len(self.step)), np.nan
        )
        self.note = np.zeros(len(self.step), np.uint8)

    def fill(self, outcome: int, tests: Iterable[EntryTest]) -> None:
        first, end = self.outcome.searchsorted([outcome, outcome + 1])
        entering = self.records["action"][first:end] == ENTER
        notes, tested = self.note[first:end], 0
        notes[:] = NOTE_CODES["re-entry"] * entering
        for entry in tests:
            if entry.step > len(notes):
                break
            at, tested = first + entry.step - 1, entry.step
            self.log_model[at], self.log_flips[at] = entry.model.log_p, entry.flips.log_p
            self.error[at], self.note[at] = entry.reported.relative_error, NOTE_CODES[entry.note]
        if tested and math.isnan(self.log_model[first + tested - 1]):  # why testing ended
            notes[tested:] = notes[tested - 1] * entering[tested:]


class StepsTable:
    def __init__(self, outcomes: pd.Index | None, spacing: bool) -> None:
        self._outcomes, self._spacing = outcomes, spacing
        self._parts: dict[str, list[np.ndarray]] = defaultdict(list)
        self._codes: dict[Hashable, int] = {}
        self._names: list[Hashable] = []

    def add(self, block: Block, steps: Steps) -> None:
        if block.design.names is not self._names:
            self._names, codes = block.design.names, self._codes
            self._variable_codes = np.array(
                [codes.setdefault(name, len(codes)) for name in self._names], np.int32
            )
        records = steps.records
        for name, values in {
            "outcome": block.outcomes[steps.outcome],
            "step": steps.step + 1,
            "variable": self._variable_codes[records["variable"]],
            "action": records["action"].astype(np.uint8),
            "sign": records["sign"].astype(np.int8),
            "knot": records["knot"].copy(),
            "drop": np.where(records["action"] == ENTER, records["covariance_drop"], np.nan),
            "log_spacing": steps.log_spacing,
            "log_model": steps.log_model,
            "log_flips": steps.log_flips,
            "error": steps.error,
            "note": steps.note,
        }.items():
            self._parts[name].append(values)

    @cached_property
    def variables(self) -> list[Hashable]:
        """The names that the codes in `columns` stand for."""
        return list(self._codes)

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """Join the blocks a column at a time, so that the result is never held twice."""
        order: np.ndarray | slice = slice(None)
        joined = {}
        for name in list(self._parts):
            parts = self._parts.pop(name)
            whole = parts[0] if len(parts) == 1 else np.concatenate(parts)
            if name == "outcome" and len(parts) > 1 and (np.diff(whole) < 0).any():
                order = np.argsort(whole, kind="stable")
            joined[name] = whole[order]
        larger = np.fmax(joined["log_model"], joined["log_flips"])
        return joined | {"log_p": joined["log_spacing"] if self._spacing else larger}

    def frame(self, variance: np.ndarray, df: np.ndarray | None, paper: bool) -> pd.DataFrame:
        """T_k is the drop over each outcome's `variance`; only the `paper`'s path has its law."""
        found = self.columns
        outcome, log_p = found["outcome"], found["log_p"]
        statistic = found["drop"] / np.where(variance > 0, variance, np.nan)[outcome]
        log_covariance = covariance_log_p(statistic, None if df is None else df[outcome])
        log_covariance = np.minimum(log_covariance, 0) if paper else np.full(len(log_p), np.nan)
        p_value = np.exp(log_p)
        columns = {
            "step": found["step"].copy(),
            "variable": take_labels(self.variables, found["variable"]),
            "action": _ACTIONS.take(found["action"]),
            "knot": found["knot"].copy(),
            "statistic": statistic,
            "p_covariance": np.exp(log_covariance),
            "p_value": p_value,
            "log10_p_value": log_p / math.log(10),
            "log10_p_covariance": log_covariance / math.log(10),
            "note": _NOTES.take(found["note"]),
            "sign": found["sign"].copy(),
            "p_value_se": p_value * found["error"],
            "p_model": np.exp(found["log_model"]),
            "p_flips": np.exp(found["log_flips"]),
            "p_spacing": np.exp(found["log_spacing"]),
        }
        if self._outcomes is not None:
            first = np.where(found["step"] == 1, p_value, np.nan)
            columns = {"outcome": take_labels(self._outcomes.to_flat_index(), outcome)} | columns
            columns["p_holm"] = multiple_testing.holm(first)
            columns["p_bh"] = multiple_testing.benjamini_hochberg(first)
        return pd.DataFrame(columns, copy=False)
