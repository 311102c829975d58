"""Lay out a methods study: a line for each cell and method, and a column for each measure."""

from simstudy.report import labels
from simstudy.report.sheet import Sheet
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.text import with_error


def performance_sheet(rows: list[Row], study: Study) -> Sheet:
    stub = [*labels.varying(rows, study.keys), "method"]
    columns = list(labels.grouped(rows, ["measure", "level"]))
    lines = []
    for values, own in labels.grouped(rows, stub).items():
        found = {(r["measure"], r["level"]): with_error(r["estimate"], r["se"]) for r in own}
        lines.append(
            [(labels.value_label(*pair), "") for pair in zip(stub, values, strict=True)]
            + [found.get(column, ("", "")) for column in columns]
            + [(f"{own[0]['failed']:,}", "")]
        )
    names = [f"{measure} at {level:g}" if level else str(measure) for measure, level in columns]
    notes = [labels.setting_note(rows, study), "Each value has its Monte-Carlo standard error."]
    return Sheet(study.file.title or study.name, stub, [""], [*names, "failed"], {"": lines}, notes)
