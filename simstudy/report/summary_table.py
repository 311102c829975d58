"""Lay out a study of statistics like the paper's table: sections by size, groups by design."""

import numpy as np

from simstudy.core.values import one_of
from simstudy.measures.moments import MOMENTS
from simstudy.measures.proportions import FAMILY_LEVEL, familywise
from simstudy.report.estimates import estimate_of, is_about_power
from simstudy.report.keys import all_keys, distinct, following, grouped, varying
from simstudy.report.labels import Labels
from simstudy.report.sheet import BLANK, Entry, SheetTable
from simstudy.study.columns import Row
from simstudy.study.spec.figures import STATISTICS_COLUMNS
from simstudy.study.spec.study import Study
from simstudy.text import with_error

_MOST_GROUPS = 4


def summary_tables(rows: list[Row], labels: Labels) -> tuple[list[SheetTable], list[str]]:
    """The tables, and the notes that are particular to them."""
    study = labels.study
    measures = _measures(rows, study)
    if not {"tail", "familywise"} & set(measures):
        rows = [row for row in rows if row["level"] == rows[0]["level"]]
    keys = varying(rows, all_keys(study))
    across = _across(rows, keys)
    down = [key for key in keys if key not in across]
    sections = following(rows, [k for k in study.keys if k not in across], ["n", "p"])
    if not {"n", "p"} & set(keys) or set(down) <= set(sections):
        sections = []
    stub = [key for key in down if key not in sections]
    groups = list(grouped(rows, across))

    laid_out = {}
    for section in grouped(rows, sections).values():
        lines = []
        for line in grouped(section, stub).values():
            entries = [(labels.value(key, line[0].get(key)), "") for key in stub]
            by_group = grouped(line, across)
            for group in groups:
                found = _entries(by_group[group][0], study) if group in by_group else {}
                entries += [labels.entry(found.get(measure, BLANK)) for measure in measures]
            lines.append(entries)
        laid_out[labels.describe(section, sections)] = lines
    names = [labels.setting(across[0], group[0]) if across else "" for group in groups]
    headings = [_heading(name, rows, labels) for name in measures]
    table = SheetTable(list(map(labels.key, stub)), headings, laid_out, names)
    return [table], [labels.setting_note(rows, but=sections), *_notes(rows, labels, measures)]


def _across(rows: list[Row], keys: list[str]) -> list[str]:
    """The key, if any, whose values stand side by side with the fewest blanks."""
    places: dict[str, int] = {}
    for key in ("design", "statistic", "sigma", "noise", "x"):
        if key in keys and (groups := len(grouped(rows, [key]))) <= _MOST_GROUPS:
            places[key] = groups * len(grouped(rows, [k for k in keys if k != key]))
    return sorted(places, key=places.__getitem__)[:1]


def _measures(rows: list[Row], study: Study) -> list[str]:
    """Unused replications are shown whatever the study chooses."""
    usual = ["tail"] if is_about_power(rows, study) else list(MOMENTS)
    if shows_familywise(rows, study):
        usual.append("familywise")
    chosen = list(map(one_of(STATISTICS_COLUMNS), study.file.columns or usual))
    if any(row["used"] < row["replications"] for row in rows):
        chosen.append("discarded")
    if not study.file.columns and len(distinct(rows, "replications")) > 1:
        chosen.append("replications")
    return list(dict.fromkeys(chosen))


def shows_familywise(rows: list[Row], study: Study) -> bool:
    """It has a meaning under the null alone, at levels that a Bonferroni correction leads to."""
    null = not (study.has_methods or is_about_power(rows, study))
    return null and min(study.file.levels) <= FAMILY_LEVEL / 10


def _heading(name: str, rows: list[Row], labels: Labels) -> str:
    if name == "tail" and is_about_power(rows, labels.study) and not labels.chosen(name):
        return "Rejection rate"
    return labels.heading(name)


def _is_mostly_unused(row: Row) -> bool:
    return 2 * row["used"] < row["replications"]


def _entries(row: Row, study: Study) -> dict[str, Entry]:
    tail, level = row["tail"], row["level"]
    entries = {"tail": estimate_of(row, "tail").rounded()}
    if level <= FAMILY_LEVEL and tail > 0:
        rate, shifted = familywise(np.array([tail, min(1, tail + row["tail_se"])]), level)
        entries["familywise"] = with_error(rate, shifted - rate)
    if level == study.file.levels[0]:  # the others would repeat these
        value, error = with_error(*estimate_of(row, "discarded")[:2])
        entries |= {
            "mean": estimate_of(row, "mean").rounded(),
            "variance": estimate_of(row, "variance").rounded(),
            "discarded": (f"{value}*" if _is_mostly_unused(row) else value, error),
            "replications": (f"{row['replications']:,}", ""),
        }
    return entries


def _notes(rows: list[Row], labels: Labels, measures: list[str]) -> list[str]:
    meanings = {
        "tail": "the share of p-values at or under the level",
        "familywise": f"the error of {FAMILY_LEVEL} / level independent such tests",
        "discarded": "the share of replications not used; summary.csv has the reasons",
    }
    notes = [f"{_heading(m, rows, labels)}: {meanings[m]}." for m in measures if m in meanings]
    if labels.study.file.estimator != "plain":
        notes.append(
            "Each value is a mean of conditional expectations; one with no error is exact."
        )
    if "tail" in measures and any(estimate_of(row, "tail").is_limit for row in rows):
        notes.append("< and > give the 95% limit where no p-value, or every one, was that small.")
    if any(map(_is_mostly_unused, rows)):
        notes.append("A star marks a cell that uses under half of its replications.")
    return notes
