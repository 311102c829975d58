"""A study's results as a table to read."""

from pathlib import Path

from simstudy.files import write_whole
from simstudy.report.performance_table import performance_sheet
from simstudy.report.sheet import Sheet, as_latex, as_markdown
from simstudy.report.summary_table import summary_sheet
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study


def results_sheet(rows: list[Row], study: Study) -> Sheet:
    return (performance_sheet if study.has_methods else summary_sheet)(rows, study)


def write_tables(folder: Path, rows: list[Row], study: Study) -> None:
    sheet = results_sheet(rows, study)
    write_whole(folder / "table.md", as_markdown(sheet))
    write_whole(folder / "table.tex", as_latex(sheet))
