"""A report to hand over: one HTML file that needs nothing else."""

import base64
import logging
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml

from simstudy import __version__, style
from simstudy.errors import InputError
from simstudy.files import write_whole
from simstudy.report.audit_table import audit_sheet
from simstudy.report.failures import failures_sheet
from simstudy.report.figures import figures_of
from simstudy.report.labels import Labels
from simstudy.report.saved import current_rows
from simstudy.report.settings import settings_in_words
from simstudy.report.sheet import Sheet
from simstudy.report.tables import results_sheet
from simstudy.study.columns import Row
from simstudy.study.spec.loading import StudyChoice, load_study
from simstudy.study.spec.published import Published, read_published
from simstudy.study.spec.study import Study
from simstudy.study.summaries.audit import audit
from simstudy.study.summaries.results import Results
from simstudy.text import listed, one_line

log = logging.getLogger("simstudy")

_PIXELS_AN_INCH = 110
_PROVENANCE = {
    "seed": "Seed",
    "drawn_with": "Drawn with",
    "sampler_versions": "Sampler versions",
    "sha256": "Code and data",
}


class _Picture(NamedTuple):
    name: str
    description: str
    svg: str  # in base 64
    width: int
    height: int


class _Chapter(NamedTuple):
    name: str
    title: str
    notices: list[str]  # what is out of date, or left out
    settings: list[tuple[str, list[str]]]
    pictures: list[_Picture]
    results: Sheet
    audit: Sheet | None
    failures: Sheet
    provenance: dict[str, list[str]]


def report_study(
    study: StudyChoice | Sequence[StudyChoice],
    results: str | Path = "results",
    output: str | Path = "report.html",
) -> Path:
    """Write one self-contained HTML file about one or several studies that have been run.

    It has each study's settings in words, figures, tables, audit, failures and provenance. Nothing
    is drawn: where ``results`` lacks the draws, what needs them is left out, with a notice.

    Parameters
    ----------
    study : str, Path or dict, or a list of these
        As for `run_study`.
    results : str or Path
        The folder that holds a folder for each study.
    output : str or Path
        The file to write or replace. Its name must end in ``.html``.

    Returns
    -------
    Path
        The file.

    Raises
    ------
    InputError
        If a study has no results, or ``output`` is one of a study's own files.

    Examples
    --------
    >>> report_study(["global_null", "power"], output="talk.html")  # doctest: +SKIP
    """
    chosen = [study] if isinstance(study, str | Path | Mapping) else list(study)
    if not chosen:
        raise InputError("A report needs at least one study. Name one.")
    return write_report(list(map(load_study, chosen)), Path(results), Path(output))


def write_report(studies: Sequence[Study], results: Path, output: Path) -> Path:
    _check_output(output, studies)
    found = [Results(study, results) for study in studies]
    for item in found:  # a study that was never run is refused before any figure is drawn
        current_rows(item, note=lambda text: None)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    page = template.render(chapters=list(map(_chapter, found)), version=__version__)
    content = page.encode(errors="backslashreplace")
    write_whole(output, content)
    log.info(f"Wrote {output} ({len(content) / 1e6:.1f} MB).")
    return output


def _check_output(output: Path, studies: Sequence[Study]) -> None:
    for study in studies:
        if any(_is_same_file(output, path) for path in _inputs(study)):
            raise InputError(f"{output} is an input of {study.name}. Choose another --output.")
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise InputError(f"--output must name a file that ends in .html, not {output}.")


def _inputs(study: Study) -> Iterator[Path]:
    """Its file, and whatever in it may name another: a design, or a plug-in's argument."""
    typed: list[Any] = [value for grid in study.grids for own in grid.values() for value in own]
    typed += [value for method in study.methods for _, value in method.options]
    typed += [study.file.published and study.file.published.file, study.path and study.path.name]
    return (study.folder / value for value in typed if isinstance(value, str))


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):  # not a file's name at all
        return False


def _chapter(results: Results) -> _Chapter:
    study, notices = results.study, []

    def note(text: str) -> None:
        notices.append(text.replace("`", ""))
        log.warning(f"{study.name}: {text}")

    labels, rows = Labels(study, "page"), current_rows(results, note)
    published = read_published(study, quiet=True)
    return _Chapter(
        study.name,
        study.file.title or study.name,
        notices,
        settings_in_words(rows, labels),
        [_picture(*pair) for pair in figures_of(results, rows, published, note)],
        results_sheet(rows, study, "page"),
        _audit(results, published, rows),
        failures_sheet(results, rows, labels),
        _provenance(results),
    )


def _picture(name: str, figure: style.Figure) -> _Picture:
    """As an image, not as markup, so that nothing in a figure is part of the page."""
    words = " ".join(text.get_text() for text in figure.texts).replace("\\$", "$")
    width, height = (round(inches * _PIXELS_AN_INCH) for inches in figure.get_size_inches())
    svg = base64.b64encode(style.render(figure, "svg")).decode()
    return _Picture(name, " ".join(words.split()) or name, svg, width, height)


def _audit(results: Results, published: list[Published], rows: list[Row]) -> Sheet | None:
    study = results.study
    if not study.file.published:
        return None
    found = audit(results, published, rows, results.folder / "audit.csv")
    size = study.file.published.replications
    sheet = audit_sheet(found, study, size, "page") if found else Sheet("", [], [])
    if len(found) < len(published) or not found:
        sheet.notes.append(
            f"{len(published) - len(found):,} of {len(published):,} published values are not "
            f"audited. That needs at least {size:,} plain draws of the cell, or an audit.csv that "
            "was written from them."
        )
    return sheet


def _provenance(results: Results) -> dict[str, list[str]]:
    """From the file that was written with the results. Empty if that cannot be read."""

    def lines(entry: Any) -> list[str]:
        if not isinstance(entry, dict):
            return [one_line(entry)]
        texts = {k: listed(v if isinstance(v, list) else [v]) for k, v in entry.items()}
        return [text if text.startswith(f"{k} ") else f"{k} {text}" for k, text in texts.items()]

    try:
        saved = yaml.safe_load((results.folder / "provenance.yaml").read_bytes())
        found = {name: lines(saved[key]) for key, name in _PROVENANCE.items() if key in saved}
    except (OSError, yaml.YAMLError, TypeError):
        return {}
    return {name: own for name, own in found.items() if own}
