"""Lay out any summary like the paper's table: sections by size, column groups by design."""

import math

import numpy as np

from simstudy.measures.proportions import FAMILY_LEVEL, familywise, wilson
from simstudy.report import labels
from simstudy.report.sheet import Entry, Sheet
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.text import with_error

_MOST_GROUPS = 4
_BLANK = ("", "")


def is_mostly_unused(row: Row) -> bool:
    return 2 * row["used"] < row["replications"]


def summary_sheet(rows: list[Row], study: Study) -> Sheet:
    keys = labels.varying(rows, labels.all_keys(study))
    across = _across(rows, keys)
    stub = [key for key in keys if key not in ("n", "p", *across)]
    sections = ["n", "p"] if stub and {"n", "p"} & set(keys) else []
    stub = stub or [key for key in keys if key not in across]
    groups = list(labels.grouped(rows, across))
    measures = _measures(rows, study)

    laid_out = {}
    for section in labels.grouped(rows, sections).values():
        lines = []
        for stub_values, line in labels.grouped(section, stub).items():
            entries = [
                (labels.value_label(*pair), "") for pair in zip(stub, stub_values, strict=True)
            ]
            by_group = labels.grouped(line, across)
            for group in groups:
                found = _entries(by_group[group][0], study) if group in by_group else {}
                entries += [found.get(measure, _BLANK) for measure in measures]
            lines.append(entries)
        laid_out[labels.describe(section, sections)] = lines
    return Sheet(
        study.file.title or study.name,
        stub,
        [labels.label(across[0], group[0]) if across else "" for group in groups],
        measures,
        laid_out,
        _notes(rows, study, measures, sections),
    )


def _across(rows: list[Row], keys: list[str]) -> list[str]:
    """The key, if any, whose values stand side by side with the fewest blanks."""
    places: dict[str, int] = {}
    for key in ("design", "statistic", "sigma", "noise", "x"):
        if key in keys and (groups := len(labels.grouped(rows, [key]))) <= _MOST_GROUPS:
            places[key] = groups * len(labels.grouped(rows, [k for k in keys if k != key]))
    return sorted(places, key=places.__getitem__)[:1]


def _measures(rows: list[Row], study: Study) -> list[str]:
    measures = ["Mean", "Var", "Tail pr"]
    if shows_familywise(rows, study):
        measures.append("Family-wise")
    if any(row["used"] < row["replications"] for row in rows):
        measures.append("Discarded")
    if len(labels.distinct(rows, "replications")) > 1:
        measures.append("Replications")
    return measures


def shows_familywise(rows: list[Row], study: Study) -> bool:
    """It has a meaning under the null alone, at levels that a Bonferroni correction leads to."""
    null = study.discards or not any(row["signal"] for row in rows)
    return null and min(study.file.levels) <= FAMILY_LEVEL / 10


def _entries(row: Row, study: Study) -> dict[str, Entry]:
    tail, level, count = row["tail"], row["level"], row["replications"]
    entries = {"Tail pr": with_error(tail, row["tail_se"])}
    if level <= FAMILY_LEVEL and tail > 0:
        rate, shifted = familywise(np.array([tail, min(1, tail + row["tail_se"])]), level)
        entries["Family-wise"] = with_error(rate, shifted - rate)
    if tail in (0, 1):
        limit = float(wilson(np.array(0.0), row["used"])[1])
        digits = 1 - math.floor(math.log10(limit))
        entries["Tail pr"] = f">{1 - limit:.{digits}f}" if tail else f"<{limit:.{digits}f}", ""
    if level == study.file.levels[0]:  # the others would repeat these
        share = 1 - row["used"] / count
        value, error = with_error(share, math.sqrt(share * (1 - share) / count))
        entries |= {
            "Mean": with_error(row["mean"], row["mean_se"]),
            "Var": with_error(row["variance"], row["variance_se"]),
            "Discarded": (value + "*" * is_mostly_unused(row), error),
            "Replications": (f"{count:,}", ""),
        }
    return entries


def _notes(rows: list[Row], study: Study, measures: list[str], shown: list[str]) -> list[str]:
    counts = labels.distinct(rows, "replications")
    drawn = f"{counts[0]:,} replications a cell, s" if len(counts) == 1 else "S"
    notes = [
        labels.setting_note(rows, study, but=shown),
        f"{drawn}eed {study.file.seed}. Each value has its Monte-Carlo standard error.",
        "Tail pr: the share of p-values at or under the level.",
    ]
    if any(row["tail"] in (0, 1) for row in rows):
        notes.append("< and > give the 95% limit where none, or all, were.")
    if "Family-wise" in measures:
        notes.append(f"Family-wise: the error of {FAMILY_LEVEL} / level independent such tests.")
    if "Discarded" in measures:
        notes.append("Discarded: the share of replications not used; summary.csv has the reasons.")
    if any(map(is_mostly_unused, rows)):
        notes.append("A star marks a cell that uses under half of its replications.")
    return notes
