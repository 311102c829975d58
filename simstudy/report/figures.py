"""Decide which figures a study gets, whichever keys vary, and save them."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from simstudy import style
from simstudy.errors import InputError
from simstudy.measures.moments import MOMENTS
from simstudy.report import labels
from simstudy.report.panels import Plan
from simstudy.report.qq_figure import qq_figure
from simstudy.report.size_figure import size_figure
from simstudy.report.summary_figure import summary_figure
from simstudy.study.columns import Row
from simstudy.study.spec.figures import FigureSpec
from simstudy.study.spec.published import read_published
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results
from simstudy.text import listed

log = logging.getLogger("simstudy")

KINDS = {"summary": summary_figure, "qq": qq_figure, "size": size_figure}

MOST_FIGURES = 12  # from one entry of `figures`
MOST_COLOURS = 12
MOST_PANELS = 6

_FOR_X = ("rho", "signal", "k0", "step", "p", "n")
_FOR_COLOUR = ("statistic", "design", "sigma", "noise", "x", "rho")
_FOR_PANEL = ("p", "n", "design", "step", "k0")


def draw_figures(results: Results) -> Iterator[tuple[str, style.Figure]]:
    study, rows = results.study, _current_rows(results)
    kinds = ["summary", "qq", *["size"] * (len(study.file.levels) > 1)]
    specs = study.file.figures or [FigureSpec(kind=kind) for kind in kinds]
    taken = {"compare"}  # that command's figure
    for spec in specs:
        for name, plan in _plans(spec, rows, results):
            while name.lower() in taken:
                name += "_2"
            taken.add(name.lower())
            with style.styled(), np.errstate(invalid="ignore", divide="ignore"):
                figure = KINDS[spec.kind](plan)
            yield name, figure


def save_figures(drawn: Iterable[tuple[str, style.Figure]], folder: Path, study: Study) -> None:
    saved = [save_figure(figure, folder, study, name) for name, figure in drawn]
    others = sorted(set((folder / study.name).glob("*.png")) - set(saved))
    if old := [path.name for path in others if path.stem != "compare"]:
        log.warning(f"{folder / study.name} also holds figures no longer drawn: {listed(old)}.")


def save_figure(figure: style.Figure, folder: Path, study: Study, name: str) -> Path:
    path = folder / study.name / f"{name}.png"
    style.save(figure, path, path.with_suffix(".pdf"))
    log.info(f"Wrote {path} and .pdf")
    return path


def _current_rows(results: Results) -> list[Row]:
    study, rows = results.study, results.saved_rows()
    if not rows:
        raise InputError(
            f"{results.table_path} has no results for this study as it stands. Run "
            f"`simstudy run {study.path}` first."
        )
    expected = len(results.sources) * len(study.file.levels)
    if len(rows) < expected:
        log.warning(f"Only {len(rows):,} of {expected:,} rows are up to date; `run` adds the rest.")
    if (least := min(row["replications"] for row in rows)) < study.file.replications:
        log.warning(
            f"The results have as few as {least:,} replications, and the file asks for "
            f"{study.file.replications:,}; `run` adds the rest."
        )
    by_place = {(results.sources[row["draws"]], row["level"]): row for row in rows}
    for item in read_published(study):
        if row := by_place.get(((results.cell(item.scenario), item.series), item.level)):
            row.setdefault("published", {})[item.measure] = item.value
    return rows


def _plans(spec: FigureSpec, rows: list[Row], results: Results) -> Iterator[tuple[str, Plan]]:
    """Keys without a role take the free ones; any left over give a figure for each value."""
    study = results.study
    spec = spec.model_copy(
        update={r: (getattr(spec, r) or [None])[0] for r in ("x", "colour", "panel")}
    )
    named = [key for key in (spec.x, spec.colour, spec.panel) if key]
    where = dict(spec.where)
    if spec.kind == "qq" or (spec.kind == "summary" and "level" not in named):
        where = {"level": study.file.levels[:1]} | where
    # A cell to which a key does not apply holds for all of that key's values.
    rows = [row for row in rows if all(row.get(k) in (*v, None) for k, v in where.items())]
    if not rows:
        log.warning(f"No result matches `where` in a {spec.kind} figure, so it is left out.")
        return
    x = "level" if spec.kind == "size" else spec.x
    free = labels.independent(rows, labels.all_keys(study), [*named, *filter(None, [x])])

    def choose(preferred: tuple[str, ...], most: float) -> str | None:
        for key in [*(key for key in preferred if key in free), *free]:
            if len(labels.grouped(rows, [key])) <= most:
                free.remove(key)
                return key
        return None

    if spec.kind == "summary":
        x = x or choose((*_FOR_X, *study.keys[::-1]), np.inf)
    colour = spec.colour or choose(_FOR_COLOUR, MOST_COLOURS)
    panel = spec.panel or choose(_FOR_PANEL, MOST_PANELS)
    roles = [key for key in (x, colour, panel) if key]
    for key, most in ((colour, MOST_COLOURS), (panel, 2 * MOST_PANELS)):
        if key and len(labels.grouped(rows, [key])) > most:
            raise InputError(
                f"{study.path}: a figure shows at most {most} values of {key}; use where."
            )
    split = labels.independent(rows, labels.all_keys(study), roles)
    parts = list(labels.grouped(rows, split).items())
    if len(parts) > MOST_FIGURES:
        log.warning(
            f"Drawing {MOST_FIGURES} of {len(parts):,} {spec.kind} figures. Choose others with "
            "`where` under `figures`."
        )
    for values, part in parts[:MOST_FIGURES]:
        pairs = [f"{k}-{v}" for k, v in zip(split, values, strict=True) if v is not None]
        name = re.sub(r"[^\w.-]+", "-", "_".join([spec.name or spec.kind, *pairs]))[:150]
        measures = spec.measures or _default_measures(part, study)
        yield (
            name,
            Plan(results, part, x, [colour] if colour else [], [panel] if panel else [], measures),
        )


def _default_measures(rows: list[Row], study: Study) -> list[str]:
    if not study.discards and any(row["signal"] for row in rows):
        return ["tail"]
    return [*MOMENTS, *["discarded"] * any(row["used"] < row["replications"] for row in rows)]
