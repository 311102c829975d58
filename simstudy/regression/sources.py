"""The plug-ins and tables of predictors that a study names."""

import hashlib
import logging
from pathlib import Path

import numpy as np

from simstudy.core.plugin import Plugin
from simstudy.core.plugin_files import Plugins
from simstudy.core.values import is_plugin
from simstudy.errors import InputError
from simstudy.lasso.span import basis_of, standardise
from simstudy.regression.designs import DESIGNS, ORTHOGONAL
from simstudy.regression.experiment import PredictorTable
from simstudy.text import counted, listed

log = logging.getLogger("simstudy")


class Sources:
    """Each is read once, from the study file's folder."""

    def __init__(self, plugins: Plugins, statistics: list[str]) -> None:
        self._plugins, self.for_methods = plugins, not statistics
        self._designs: dict[str, Plugin | PredictorTable] = {}
        self.statistics = tuple(
            self._plugin(name, "X", "y") for name in statistics if is_plugin(name)
        )

    def design(self, name: str) -> Plugin | PredictorTable | None:
        if name not in self._designs:
            if is_plugin(name):
                self._designs[name] = self._plugin(name, "rng", "n", "p")
            elif name not in (*DESIGNS, ORTHOGONAL):
                self._designs[name] = _read_predictors(self._plugins.path / name)
        return self._designs.get(name)

    def _plugin(self, name: str, *positional: str) -> Plugin:
        plugin = self._plugins.read(name)
        try:
            plugin.signature.bind(*positional, **plugin.keywords)
        except TypeError:
            wanted = f"{plugin.bare_name}({', '.join(positional)}, *, its own grid keys)"
            raise InputError(f"the plug-in {name} must have the signature {wanted}.") from None
        return plugin


def _read_predictors(path: Path) -> PredictorTable:
    from simstudy.datafiles.predictors import encode, missing_rows
    from simstudy.datafiles.reading import read_table

    table = read_table(path)
    missing = missing_rows(table.frame)
    notes = list(table.notes)
    if missing.any():
        notes.append(f"{counted(missing.sum(), 'row')} with missing values left out.")
    try:
        if len(missing) - missing.sum() < 2:
            raise InputError("it has fewer than two complete rows.")
        raw, names = encode(table.frame[~missing])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    raw = np.ascontiguousarray(raw)
    matrix = standardise(raw)
    varies = matrix.any(axis=0)
    if not varies.any():
        raise InputError(f"{path}: every column is constant, so there is no predictor.")
    if not varies.all():
        constant = [names[at] for at in np.flatnonzero(~varies)]
        notes.append(f"Constant columns set aside: {listed(constant)}.")
    for note in notes:
        log.warning(f"{path}: {note}")
    matrix = np.ascontiguousarray(matrix[:, varies])
    # The numbers are hashed, not the file, so saving it again in another way redraws nothing.
    digest = hashlib.sha256(str(raw.shape).encode() + raw.tobytes()).hexdigest()
    return PredictorTable(digest, basis_of(matrix).shape[1], matrix)
