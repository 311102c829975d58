"""Try a methods study on one replication a cell, to refuse what does not fit before any work."""

from contextlib import closing, suppress

from simstudy.errors import InputError, nearest
from simstudy.measures.performance import MEASURES, applicable
from simstudy.study.running.tasks import Task
from simstudy.study.running.workers import Workers
from simstudy.study.store.cell_store import CellStore
from simstudy.study.store.draws_file import DamagedFile
from simstudy.study.summaries.results import Results

_SECOND_LOOK = 50  # replications, as a method may give a number only now and then
_HOW_TO_GIVE = {"target": "the generator's 'truth'", "relevant": "the generator's 'truth'"}


def rehearse(results: Results, cells: list[CellStore], workers: Workers) -> None:
    """Methods whose draws are stored have shown that they fit, and are not run."""
    study, file = results.study, results.study.file
    if not study.has_methods:
        return
    tasks = []
    for number, cell in enumerate(cells):
        missing = tuple(
            s for s in cell.scenario.series if workers.options.force or not cell.pieces(s)
        )
        if missing:
            tasks.append(Task(number, cell.scenario, missing, 0, 1, is_check=True))
    supplied = _try(tasks, workers)
    asked = [*(file.measures or ()), *(file.precision.targets if file.precision else ())]

    def unsupplied() -> list[str]:
        # Where nothing ran without failing, the run itself will say why.
        return [name for name in asked if supplied and name.lower() not in map(str.lower, supplied)]

    for cell in cells:
        for series in cell.scenario.series if asked and (unsupplied() or not supplied) else ():
            with suppress(DamagedFile):
                supplied |= applicable(cell.array_names(series, file.replications)).keys()
    if unsupplied():
        longer = [task._replace(stop=_SECOND_LOOK, seconds=1, is_check=False) for task in tasks]
        supplied |= _try(longer[:_SECOND_LOOK], workers)
    for name in unsupplied()[:1]:
        raise InputError(f"{study.path or study.name}: {_no_supplier(name, supplied)}")


def _try(tasks: list[Task], workers: Workers) -> set[str]:
    """Return the measures that the methods supply."""
    supplied: set[str] = set()
    if not tasks:
        return supplied
    labels = {task.number: task.scenario.label() for task in tasks}
    with closing(workers.pool(runs_python=True)[0](tasks)) as finished:
        for done in finished:
            if done.misfit:
                raise InputError(f"In the cell {labels[done.number]}, {done.misfit}")
            for series, records in done.records.items():
                for _, kind, text in records.messages:
                    if kind == "misfit":
                        raise InputError(
                            f"The method {series.name} does not fit the cell "
                            f"{labels[done.number]}: {text}"
                        )
                supplied |= applicable(records.arrays).keys()
    return supplied


def _no_supplier(name: str, supplied: set[str]) -> str:
    if name.lower() in MEASURES:
        needs = [_HOW_TO_GIVE.get(item, repr(item)) for item in MEASURES[name.lower()].needs]
        remedy = f" It needs {' and '.join(needs)}. Return what is missing, or remove the measure."
    else:
        remedy = nearest(name, [*supplied, *MEASURES]) or " Return a number of that name."
    known = ", ".join(sorted(supplied))
    return f"no method supplies the measure {name!r}.{remedy} The methods supply {known}."
