"""Lay out a study of methods: a line for each cell and method, and a column for each measure."""

import math
from collections.abc import Callable

from simstudy.report.estimates import by_family, own_difference, own_estimate
from simstudy.report.keys import distinct, grouped, varying
from simstudy.report.labels import Labels
from simstudy.report.sheet import BLANK, Entry, SheetTable
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study

_MOST_COLUMNS = 6
_MOST_STUB_KEYS = 3  # more than these name a cell above its methods, not beside them

Column = tuple[str, float | None]  # a measure and its level

_MEANINGS = {
    "infinite": "the share of intervals with an infinite end, which count in coverage and length",
    "fdr": "the mean share of false selections",
    "fwer": "the chance of any false selection",
    "power": "the share of true variables selected",
}


def performance_tables(rows: list[Row], labels: Labels) -> tuple[list[SheetTable], list[str]]:
    """The tables, and the notes that are particular to them."""
    study, columns = labels.study, _columns(rows, labels.study)
    parts, counts = _side_by_side(columns), _counts(rows)
    tables = [
        _table(rows, part, _estimate, labels, counts if part is parts[0] else {}) for part in parts
    ]
    paired = [row for row in rows if not math.isnan(row["difference"])]
    reference = labels.value("method", study.file.reference)
    for part in parts:
        if part := [column for column in part if column in grouped(paired, ["measure", "level"])]:
            tables.append(_table(paired, part, _difference, labels, {}))
            tables[-1].heading = f"Paired differences: each method minus {reference}"
    return tables, _notes(rows, labels, {measure for measure, _ in columns}, bool(paired))


def _columns(rows: list[Row], study: Study) -> list[Column]:
    """Infinite intervals are shown if there are any, whatever the study chooses."""
    found = distinct(rows, "measure")
    names = [name for family in by_family(found).values() for name in family if name != "infinite"]
    if chosen := study.file.columns or study.file.measures:
        spelled = {name.lower(): name for name in found}
        names = [spelled[name.lower()] for name in chosen if name.lower() in spelled]
    if "infinite" not in names and _has_infinite(rows):
        after = [i for i, name in enumerate(names) if name in ("coverage", "median_length")]
        names.insert(max(after, default=len(names)) + 1, "infinite")
    levels = grouped(rows, ["measure", "level"])
    return [(name, level) for name in names for measure, level in levels if measure == name]


def _has_infinite(rows: list[Row]) -> bool:
    return any(row["measure"] == "infinite" and row["estimate"] > 0 for row in rows)


def _side_by_side(columns: list[Column]) -> list[list[Column]]:
    """The columns of each table. Too many for one are parted between families."""
    if len(columns) <= _MOST_COLUMNS:
        return [columns]
    parts: list[list[Column]] = [[]]
    for family in by_family([measure for measure, _ in columns]).values():
        own = [column for column in columns if column[0] in family]
        if parts[-1] and len(parts[-1]) + len(own) > _MOST_COLUMNS:
            parts.append([])
        parts[-1] += own
    return [list(dict.fromkeys(part)) for part in parts]


def _is_mostly_unused(row: Row) -> bool:
    return 0 < 2 * row["used"] < row["replications"]


def _estimate(row: Row) -> Entry:
    if row["measure"] == "infinite" and row["estimate"] == 0:
        return "0", ""
    value, error = own_estimate(row).rounded()
    return f"{value}*" if _is_mostly_unused(row) else value, error


def _difference(row: Row) -> Entry:
    return own_difference(row).rounded()


def _least_used(rows: list[Row]) -> int:
    return min((row["used"] for row in rows if row["used"]), default=0)


def _counts(rows: list[Row]) -> dict[str, Callable[[list[Row]], int]]:
    """Columns of counts, from the rows of one cell and method, where they have something to say."""
    counts: dict[str, Callable[[list[Row]], int]] = {}
    if len(distinct(rows, "replications")) > 1:
        counts["replications"] = lambda own: own[0]["replications"]
    if any(row["failed"] for row in rows):
        counts["failed"] = lambda own: own[0]["failed"]
    if any(0 < row["used"] < row["replications"] - row["failed"] for row in rows):
        counts["used"] = _least_used
    return counts


def _table(
    rows: list[Row],
    columns: list[Column],
    entry: Callable[[Row], Entry],
    labels: Labels,
    counts: dict[str, Callable[[list[Row]], int]],
) -> SheetTable:
    keys = varying(rows, labels.study.keys)
    above = keys if len(keys) > _MOST_STUB_KEYS else []
    stub = [*(key for key in keys if key not in above), "method"]
    sections: dict[str, list[list[Entry]]] = {}
    for own in grouped(rows, [*keys, "method"]).values():
        found = {(row["measure"], row["level"]): row for row in own}
        if not counts and found.keys().isdisjoint(columns):
            continue
        line = [(labels.value(key, own[0].get(key)), "") for key in stub]
        line += [labels.entry(entry(found[c])) if c in found else BLANK for c in columns]
        line += [(f"{count(own):,}", "") for count in counts.values()]
        sections.setdefault(labels.describe(own, above), []).append(line)
    several = len(distinct(rows, "level")) > 1
    headings = [labels.heading(measure, level if several else None) for measure, level in columns]
    return SheetTable(
        list(map(labels.key, stub)), [*headings, *map(labels.heading, counts)], sections
    )


def _notes(rows: list[Row], labels: Labels, shown: set[str], is_paired: bool) -> list[str]:
    notes = [labels.setting_note(rows, but=["method"])]
    notes += [f"{labels.heading(m)}: {meaning}." for m, meaning in _MEANINGS.items() if m in shown]
    if is_paired:
        notes.append("A difference uses the replications in which both methods gave a value.")
    counts, rows_shown = _counts(rows), [row for row in rows if row["measure"] in shown]
    if "failed" in counts:
        notes.append("Failed: replications that raised an error, which the estimates leave out.")
    else:
        notes.append("No replication failed.")
    if "infinite" in distinct(rows, "measure") and not _has_infinite(rows):
        notes.append("No interval was infinite.")
    if "used" in counts:
        notes.append("Used: the fewest replications behind a measure, as some reported no value.")
    if any(own_estimate(row).is_limit for row in rows_shown if row["measure"] != "infinite"):
        notes.append("< and > give the 95% limit of a share that was 0 or 1 throughout.")
    if any(map(_is_mostly_unused, rows_shown)):
        notes.append("A star marks a value from under half of the replications.")
    return notes
