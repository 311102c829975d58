"""What made a study's results. No path or time is in it, so equal runs give equal files."""

import json
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import yaml

from simstudy.study.columns import Row
from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries.precision import next_count
from simstudy.study.summaries.results import Results

_OF_STATISTICS = {"statistics", "null_steps", "steps", "estimator"}


def provenance(results: Results, rows: dict[CellStore, list[Row]], read: list[CellStore]) -> str:
    """It describes `rows` and nothing else. `read` are the cells that were just summarised."""
    study = results.study
    content = {"study": study.name} | _settings(results, rows, read)
    made_by: dict[str, dict[str, Any]] = defaultdict(dict)
    for cell in rows:
        for heading, entries in cell.scenario.provenance().items():
            made_by[heading] |= entries
    versions: dict[str, set[str]] = defaultdict(set)
    for name, version in {pair for cell in read for pair in cell.versions}:
        versions[name].add(version)
    if rows.keys() - set(read):
        for name, earlier in _earlier_versions(results).items():
            versions[name].update(earlier)
    content |= made_by | {"drawn_with": {k: sorted(found) for k, found in sorted(versions.items())}}
    plain = json.loads(json.dumps(content))
    return yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _settings(
    results: Results, rows: dict[CellStore, list[Row]], read: list[CellStore]
) -> dict[str, Any]:
    study, file = results.study, results.study.file
    hidden = {"figures", "labels", "columns", "grid", "methods", "precision"}
    if study.has_methods:
        hidden |= _OF_STATISTICS
    if file.steps:
        hidden.add("null_steps")
    if file.estimator == "plain":
        hidden.add("estimator")
    settings = file.model_dump(exclude=hidden, exclude_none=True, warnings=False)
    if study.has_methods:
        settings["methods"] = {
            method.name: {"use": method.plugin.name, **dict(method.options)}
            for method in study.methods
        }
    counts = {cell: own[0]["replications"] for cell, own in rows.items()}
    least, most = min(counts.values(), default=0), max(counts.values(), default=0)
    settings["replications"] = least if least == most else f"{least} to {most}"
    is_precise = file.precision and not any(next_count(own, file) for own in rows.values())
    if file.precision and is_precise:
        precision = asdict(file.precision)
        settings["precision"] = precision.pop("targets") | precision
    present = {row["draws"] for own in rows.values() for row in own}
    is_whole = present == results.sources.keys() or rows.keys() == set(read) == set(results.cells)
    if is_whole:
        settings["grid"] = study.grids
    if not is_whole or (least < most and not is_precise):
        settings["cells"] = {cell.scenario.label(): _held(cell, rows[cell]) for cell in rows}
    return settings


def _held(cell: CellStore, rows: list[Row]) -> int | dict[str, int]:
    """A cell's replications; by name, if it lacks rows for some methods or statistics."""
    key = next(iter(cell.scenario.series[0].columns()))
    counts = {row[key]: row["replications"] for row in rows}
    whole = counts.keys() == {series.name for series in cell.scenario.series}
    return rows[0]["replications"] if whole else counts


def _earlier_versions(results: Results) -> dict[str, list[str]]:
    try:
        saved = yaml.safe_load((results.folder / "provenance.yaml").read_bytes())
        return {name: list(map(str, found)) for name, found in saved["drawn_with"].items()}
    except (OSError, yaml.YAMLError, KeyError, TypeError, AttributeError):
        return {}
