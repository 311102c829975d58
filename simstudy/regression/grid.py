"""The keys of a regression grid, and which of them apply to a cell."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from simstudy.core import values
from simstudy.core.grid_model import GridModel, Key
from simstudy.core.method import Generator
from simstudy.core.plugin import REQUIRED, Plugin
from simstudy.core.values import Refusal, Setting, between, one_of, whole
from simstudy.regression.cell import FROZEN_KEYS, LATER_KEYS, Cell
from simstudy.regression.designs import DESIGNS, ORTHOGONAL
from simstudy.regression.experiment import PredictorTable
from simstudy.regression.generator import generator_for
from simstudy.regression.noise import NOISES
from simstudy.regression.sources import Sources

_SUPPLIED_TO_STATISTICS = ("step", "rng")


def _design(typed: object) -> str:
    if isinstance(typed, str) and (values.is_plugin(typed) or re.search(r"\.\w+$", typed)):
        return typed
    return one_of([*DESIGNS, ORTHOGONAL], ", a file of predictors or module:function")(typed)


KEYS = {
    "n": Key(whole(2, 10**9)),
    "p": Key(whole(1, 10**6)),
    "rho": Key(between(-1, 1), 0),
    "design": Key(_design),
    "blocks": Key(whole(1, 10**6), 2),
    "k0": Key(whole(0, 10_000), 0),
    "signal": Key(between(-1e6, 1e6), 8, "k0 is 0"),
    "sigma": Key(one_of(["known", "full", "cv", "cv_refit"]), "known"),
    "x": Key(one_of(["random", "fixed"]), "random"),
    "noise": Key(one_of(NOISES), "normal"),
}


class RegressionGrid(GridModel):
    """`typed` is this grid; `named` the keys of all the study's; `asked` what its methods take."""

    always_shown = FROZEN_KEYS
    floats = ("rho", "blocks", "signal")

    def __init__(
        self,
        typed: Mapping[str, Any],
        named: Collection[str],
        asked: Iterable[str],
        sources: Sources,
    ) -> None:
        self._sources = sources
        try:
            names = KEYS["design"].read(typed["design"]) if "design" in typed else []
        except ValueError as error:
            raise Refusal(f"design {error}", "design") from None
        designs = [sources.design(str(name)) for name in names]
        plugins = [*sources.statistics, *(item for item in designs if isinstance(item, Plugin))]
        # A design's or a statistic's own key wins over a later built-in key of that name.
        self._own = {key for plugin in plugins for key in self._own_keys(plugin)}
        self._everywhere = {key for plugin in sources.statistics for key in self._own_keys(plugin)}
        self._everywhere |= {key for key in asked if key.lower() not in KEYS}
        self._built_in = {key: item for key, item in KEYS.items() if key not in self._own}
        self._shown = tuple(key for key in LATER_KEYS if key in named and key not in self._own)
        self.keys = self._built_in | dict.fromkeys(sorted(self._own | self._everywhere), Key())
        tables_only = designs and all(isinstance(item, PredictorTable) for item in designs)
        self.required = ["design"] if tables_only else ["design", "n", "p"]
        for plugin in plugins:
            self.required += [k for k in self._own_keys(plugin) if plugin.keywords[k] is REQUIRED]

    def _own_keys(self, plugin: Plugin) -> list[str]:
        supplied = _SUPPLIED_TO_STATISTICS if plugin in self._sources.statistics else ()
        keys = [key for key in plugin.keywords if key not in FROZEN_KEYS and key not in supplied]
        for key in keys:
            if key.lower() in FROZEN_KEYS:
                raise Refusal(f"{plugin.name} takes {key!r}, a column of the results; rename it.")
        return keys

    def cell(self, typed: Mapping[str, Setting]) -> Cell:
        defaults = {k: key.default for k, key in self._built_in.items() if key.default is not None}
        settings: dict[str, Any] = defaults | dict(typed)
        name = settings["design"]
        source = self._sources.design(name)
        applies = {"design", "n", "p", "k0", "sigma", "noise", *self._everywhere}
        if isinstance(source, PredictorTable):
            settings["n"], settings["p"] = source.matrix.shape
        elif name != ORTHOGONAL:
            applies.update(["x", *(source.keywords if source else DESIGNS[name].keys)])
        if settings["k0"]:
            applies.add("signal")
        else:
            applies.discard("signal")
        for key in ("n", "p"):
            if key not in settings:
                raise Refusal(f"the design {name} needs a value for {key}.", "grid")
        kept = {key: value for key, value in settings.items() if key in applies}
        extra = tuple(sorted((key, kept.pop(key)) for key in kept.keys() - self._built_in.keys()))
        return Cell(**kept, extra=extra, shown=self._shown)

    def generator(self, cell: Cell, seed: int) -> Generator:
        return generator_for(cell, seed, self._sources.design(cell.design))

    def overruled(self, key: str) -> tuple[str, ...]:
        return {"design": ("rho", "blocks", "x"), "k0": ("signal",)}.get(key, ())
