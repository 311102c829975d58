"""The comparison of replication counts as a table."""

from simstudy.report.keys import compared_keys, grouped, varying
from simstudy.report.labels import Labels
from simstudy.report.sheet import Sheet, SheetTable
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.text import with_error


def comparison_sheet(rows: list[Row], study: Study) -> Sheet:
    labels, keys = Labels(study), varying(rows, compared_keys(study))
    columns = ["Repeats", "Average", "95% of repeats", "Observed sd", "Formula se", "Published"]
    sections = {
        labels.describe(part, keys) or "The other cell" * bool(keys): [
            [(text, "") for text in _cells(row, labels)] for row in part
        ]
        for part in grouped(rows, keys).values()
    }
    notes = [
        labels.setting_note(rows, but=["level"]),
        "Each repeat is an independent study of that many replications.",
        "Needed: the replications that bring the standard error down to the target.",
    ]
    title = f"{study.name}: estimates by the number of replications"
    stub = ["Measure", "Replications"]
    return Sheet(title, [SheetTable(stub, [*columns, "Target se", "Needed"], sections)], notes)


def _cells(row: Row, labels: Labels) -> list[str]:
    def rounded(key: str) -> str:
        return with_error(row[key], row["observed_sd"] / 10)[0]

    level = row["level"] if row["measure"] in ("tail", "rejection_rate") else None
    return [
        labels.heading(row["measure"], level),
        f"{row['replications']:,}",
        f"{row['repeats']:,}",
        rounded("average"),
        f"{rounded('lower')} to {rounded('upper')}",
        rounded("observed_sd"),
        rounded("formula_se"),
        "" if row["published"] is None else f"{row['published']:g}",
        "-" if row["target_se"] is None else f"{row['target_se']:g}",
        "-" if row["needed"] is None else f"{row['needed']:,}",
    ]
