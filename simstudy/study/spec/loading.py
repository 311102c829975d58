"""Find a study, and check all of it that can be checked without running it."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from simstudy.core import values
from simstudy.core.applying import unknown_name
from simstudy.core.grid_model import Cell, GridModel
from simstudy.core.method import SUPPLIED, BuiltInMethod, Method, unclear_parameter
from simstudy.core.plugin_files import Plugins
from simstudy.core.trial import Trial
from simstudy.core.values import Refusal
from simstudy.errors import InputError
from simstudy.measures.performance import MEASURES
from simstudy.study.columns import DRAW_COLUMNS, PERFORMANCE_COLUMNS, SUMMARY_COLUMNS
from simstudy.study.spec.figures import check_columns
from simstudy.study.spec.finding import find_study
from simstudy.study.spec.grid import note_idle_values, read_grids
from simstudy.study.spec.methods import method_named, read_methods
from simstudy.study.spec.own_data import OwnGrid
from simstudy.study.spec.python_dict import DictDocument
from simstudy.study.spec.schema import StudyFile
from simstudy.study.spec.study import Study
from simstudy.study.spec.validation import validate
from simstudy.study.spec.yaml_text import Document

StudyChoice = str | Path | Mapping[str, Any]


def load_study(choice: StudyChoice) -> Study:
    document: Document | DictDocument
    if isinstance(choice, Mapping):
        path, plugins = None, Plugins(Path())
        document = DictDocument(choice, plugins)
        name = str(document.name)
    else:
        path = find_study(choice)
        logging.getLogger("simstudy").info(f"Reading {path}")
        name, plugins, document = path.stem, Plugins(path.parent), Document(path)
    try:
        if not name.strip("."):
            raise Refusal("the file needs a name, as its results are filed under it.")
        file = validate(StudyFile, document.content)
        study = (_of_methods if file.methods else _of_statistics)(name, path, file, plugins)
        note_idle_values(study.parts, [item.settings() for item in study.scenarios])
        if study.file.precision:
            study.check_precision(study.file.precision)
        check_columns(study.file.columns, study)
        for i, figure in enumerate(study.file.figures or []):
            try:
                study.file.figures[i] = figure.checked(study)  # type: ignore[index]
            except ValueError as error:
                raise Refusal(f"in figures, {error}", "figures", i) from None
    except Refusal as refusal:
        raise document.error(str(refusal), refusal.place) from None
    except InputError as error:
        raise document.error(str(error)) from None
    return study


def _named_keys(grids: object) -> set[str]:
    found = grids if isinstance(grids, list) else [grids]
    return {key for grid in found if isinstance(grid, dict) for key in grid}


def _of_statistics(name: str, path: Path | None, file: StudyFile, plugins: Plugins) -> Study:
    from simstudy.regression import registry

    try:
        statistics = values.several(registry.statistic, file.statistics)
    except ValueError as error:
        raise Refusal(f"statistics {error}", "statistics") from None
    sources, named = registry.Sources(plugins, statistics), _named_keys(file.grid)
    named -= registry.own_keys(file.grid, sources)
    null_steps = file.null_steps if "null_steps" in file.model_fields_set else None

    def model_for(typed: dict[str, Any]) -> GridModel:
        if "data" in typed and "design" not in typed:
            raise Refusal("a generator of your own needs `methods`, not statistics.", "data")
        return registry.RegressionGrid(typed, named, (), sources)

    def scenario_for(file: StudyFile, model: GridModel, cell: Any) -> Any:
        return registry.scenario_for(
            cell,
            sources,
            seed=file.seed,
            statistics=statistics,
            steps=file.steps,
            null_steps=null_steps,
            estimator=file.estimator,
        )

    parts = read_grids(file.grid, model_for, (*SUMMARY_COLUMNS, *DRAW_COLUMNS))
    row_keys = {"statistic": registry.statistic, "step": values.step, "level": values.level}
    file = file.model_copy(update={"statistics": statistics})
    return Study(name, path, file, parts, (), row_keys, scenario_for)


def _built_in_methods() -> Mapping[str, BuiltInMethod]:
    """Imported late, so that a study with no regression in it loads no compiler."""
    from simstudy.regression import registry

    return registry.METHODS


def _of_methods(name: str, path: Path | None, file: StudyFile, plugins: Plugins) -> Study:
    built_in = read_methods(file.methods, plugins, _built_in_methods)
    methods, named = tuple(built_in), _named_keys(file.grid)
    asked = [
        key
        for method in methods
        for key in method.plugin.parameters
        if key.lower() in named and key not in (*SUPPLIED, *dict(method.options))
        if method.reads is None or key in method.reads
    ]
    for method in methods:
        typed = {*named, *(key.lower() for key, _ in method.options)} - {"x"}
        if problem := unclear_parameter(method.plugin, typed):
            raise Refusal(f"in methods, {problem}", "methods")
    shared: list[Any] = []

    def model_for(grid: dict[str, Any]) -> GridModel:
        if "data" in grid:
            return OwnGrid(grid, asked, plugins)
        from simstudy.regression import registry

        shared[:] = shared or [registry.Sources(plugins, [])]
        return registry.RegressionGrid(grid, named, asked, shared[0])

    parts = read_grids(file.grid, model_for, (*PERFORMANCE_COLUMNS, "replication", "draws"))
    changes: dict[str, Any] = {}
    if file.measures:
        spelled = (item.lower() if item.lower() in MEASURES else item for item in file.measures)
        changes["measures"] = list(dict.fromkeys(spelled))
    try:
        changes["reference"] = file.reference and method_named(methods, file.reference)
    except ValueError as error:
        raise Refusal(f"reference {error}", "reference") from None
    row_keys: dict[str, Any] = {
        "method": partial(method_named, methods),
        "measure": values.text,
        "level": values.level,
    }
    file = file.model_copy(update=changes)
    return Study(name, path, file, parts, methods, row_keys, partial(_trial, built_in, named))


def _trial(
    built_in: dict[Method, BuiltInMethod | None],
    typed: set[str],
    file: StudyFile,
    model: GridModel,
    cell: Cell,
) -> Trial:
    generator = model.generator(cell, file.seed)
    offered = dict(generator.offers) | cell.settings()
    methods = tuple(method.in_cell(offered, typed) for method in built_in)
    settings, identity = (tuple(item.items()) for item in (cell.settings(), cell.identity()))
    trial = Trial(file.seed, settings, identity, generator, methods)
    for method, entry in zip(methods, built_in.values(), strict=True):
        problem = unknown_name(method, generator.gives) if generator.gives else None
        if entry and not problem:
            seen = {k: v for k, v in offered.items() if k in entry.reads or k not in entry.options}
            problem = entry.problem(seen | dict(method.options))
        if problem:
            raise Refusal(
                f"{method.name} cannot run in the cell {trial.label()}: {problem}", "methods"
            )
    return trial
