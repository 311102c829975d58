"""A study's results as tables to read."""

import logging
from pathlib import Path

from simstudy.errors import nearest
from simstudy.files import write_whole
from simstudy.report.keys import distinct
from simstudy.report.labels import Labels, Medium
from simstudy.report.latex import as_latex
from simstudy.report.performance_table import performance_tables
from simstudy.report.sheet import Sheet, as_markdown
from simstudy.report.summary_table import summary_tables
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.text import counted_range


def results_sheet(rows: list[Row], study: Study, medium: Medium = "text") -> Sheet:
    title = study.file.title or study.name
    if not rows:
        return Sheet(title, [], ["No method gave a measure that the study asks for."])
    lay_out = performance_tables if study.has_methods else summary_tables
    tables, (setting, *notes) = lay_out(rows, Labels(study, medium))
    drawn = (
        f"{counted_range(distinct(rows, 'replications'), 'replication')} a cell, seed "
        f"{study.file.seed}. Each value has its Monte-Carlo standard error."
    )
    return Sheet(title, tables, [setting, drawn, *notes])


def write_tables(folder: Path, rows: list[Row], study: Study) -> None:
    found = distinct(rows, "measure")
    for name in study.file.columns or () if study.has_methods else ():
        if name.lower() not in (*map(str.lower, found), "failed"):
            logging.getLogger("simstudy").warning(
                f"No method gives {name!r}, which `columns` names.{nearest(name, found)}"
            )
    write_whole(folder / "table.md", as_markdown(results_sheet(rows, study)))
    write_whole(folder / "table.tex", as_latex(results_sheet(rows, study, "latex")))
