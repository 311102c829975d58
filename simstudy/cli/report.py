"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from simstudy.cli.studies import ResultsFolder, Several, load_all


def report(
    studies: Several,
    results: ResultsFolder = Path("results"),
    output: Annotated[Path, Option(metavar="FILE", help="The file to write.")] = Path(
        "report.html"
    ),
) -> None:
    """Write one HTML file about studies that have been run, to hand over."""
    from simstudy.report.page import write_report

    write_report(load_all(studies), results, output)
