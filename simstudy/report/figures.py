"""Draw a study's figures from its saved results, and save them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from simstudy import style
from simstudy.report.estimates import side_by_side
from simstudy.report.panels import Plan
from simstudy.report.plans import plans_for
from simstudy.report.qq_figure import qq_figure
from simstudy.report.saved import current_rows, has_draws, how_to_run
from simstudy.report.size_figure import size_figure
from simstudy.report.summary_figure import summary_figure
from simstudy.study.columns import Row
from simstudy.study.spec.published import Published, read_published
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results
from simstudy.text import listed

log = logging.getLogger("simstudy")

KINDS = {
    "summary": summary_figure,
    "difference": summary_figure,
    "qq": qq_figure,
    "size": size_figure,
}


def draw_figures(results: Results) -> Iterator[tuple[str, style.Figure]]:
    """Each figure with its name. Those that need draws which are not there are left out."""
    rows = current_rows(results, log.warning)
    return figures_of(results, rows, read_published(results.study), log.warning)


def figures_of(
    results: Results, rows: list[Row], published: list[Published], note: Callable[[str], None]
) -> Iterator[tuple[str, style.Figure]]:
    left_out = []
    for name, plan in plans_for(results, _with_published(results, rows, published)):
        if plan.spec.kind == "qq" and not all(has_draws(results, row) for row in plan.rows):
            left_out.append(name)
        else:
            yield name, _draw(plan)
    if left_out:
        note(
            f"Left out, as QQ plots need draws that {results.study.name}/draws does not hold: "
            f"{listed(left_out)}. {how_to_run(results.study)} draws them again."
        )


def _draw(plan: Plan) -> style.Figure:
    with style.styled(), np.errstate(invalid="ignore", divide="ignore"):
        return KINDS[plan.spec.kind](plan)


def _with_published(results: Results, rows: list[Row], published: list[Published]) -> list[Row]:
    """A row for each cell, series and level, with any published values under "published"."""
    study = results.study
    theirs: dict[tuple, Row] = {}
    for item in published:
        place = results.cell(item.scenario), item.series, item.level
        theirs.setdefault(place, {})[item.measure] = item.value
    found = []
    for row in side_by_side(rows, study) if study.has_methods else rows:
        source = results.sources[row["draws"]]
        values = theirs.get((*source, None), {}) | theirs.get((*source, row["level"]), {})
        found.append(row | {"published": values})
    return found


def save_figures(drawn: Iterable[tuple[str, style.Figure]], folder: Path, study: Study) -> None:
    saved = [save_figure(figure, folder, study, name) for name, figure in drawn]
    others = sorted(set((folder / study.name).glob("*.png")) - set(saved))
    if old := [path.name for path in others if path.stem != "compare"]:
        log.warning(f"{folder / study.name} also holds figures not drawn this time: {listed(old)}.")


def save_figure(figure: style.Figure, folder: Path, study: Study, name: str) -> Path:
    path = folder / study.name / f"{name}.png"
    style.save(figure, path, path.with_name(f"{name}.pdf"))
    log.info(f"Wrote {path} and .pdf")
    return path
