"""The audit of published values as a table, with its verdict."""

import math

from simstudy.report.keys import all_keys, grouped, varying
from simstudy.report.labels import Labels, Medium
from simstudy.report.sheet import Sheet, SheetTable
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.study.summaries.audit import RESAMPLES
from simstudy.text import counted, with_error

UNEXPLAINED = 0.0027  # the two-sided chance of three normal standard errors


def audit_sheet(rows: list[Row], study: Study, size: int, medium: Medium = "text") -> Sheet:
    labels = Labels(study, medium)
    stub = varying(rows, all_keys(study))
    sections = {
        labels.measure(measure): [
            [(labels.value(key, row.get(key)), "") for key in stub]
            + [(labels.number(text), "") for text in _cells(row)]
            for row in part
        ]
        for (measure,), part in grouped(rows, ["measure"]).items()
    }
    columns = ["Published", "Simulated", "95% of studies", "Percentile", "True se", "Printed se"]
    notes = [
        verdict(rows, size),
        labels.setting_note(rows),
        f"Each value is placed among {RESAMPLES:,} studies of {size:,} replications, resampled "
        "from the stored draws and widened by the error of the simulated value.",
        f"A star marks a two-sided chance under {UNEXPLAINED}.",
    ]
    if min(row["replications"] for row in rows) < 20 * size:
        notes.append(f"Percentiles near 0 and 100 are rough under {20 * size:,} replications.")
    table = SheetTable(list(map(labels.key, stub)), columns, sections)
    return Sheet(f"Published values of {study.name}", [table], notes)


def _cells(row: Row) -> list[str]:
    def rounded(value: float) -> str:
        return with_error(value, row["true_se"] / 10)[0]

    star = "*" * (row["chance"] < UNEXPLAINED)
    return [
        f"{row['published']:zg}",
        rounded(row["simulated"]),
        f"{rounded(row['lower'])} to {rounded(row['upper'])}",
        "-" if math.isnan(row["percentile"]) else f"{row['percentile']:.2f}{star}",
        rounded(row["true_se"]),
        "" if row["printed_se"] is None else f"{row['printed_se']:zg}",
    ]


def verdict(rows: list[Row], size: int) -> str:
    chances = [row["chance"] for row in rows if not math.isnan(row["chance"])]
    return (
        f"Of {counted(len(chances), 'published value')}, {sum(c >= 0.05 for c in chances)} lie in "
        f"the central 95% of studies of {size:,} replications, and "
        f"{sum(c < UNEXPLAINED for c in chances)} outside the central {1 - UNEXPLAINED:.1%}."
    )
