"""The keys of a regression grid, and which of them apply to a cell."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from simstudy.core import values
from simstudy.core.grid_model import GridModel, Key
from simstudy.core.method import Generator
from simstudy.core.plugin import REQUIRED, Plugin
from simstudy.core.values import Refusal, Setting, between, one_of, whole
from simstudy.lasso.outcomes import FAMILIES
from simstudy.regression.cell import FROZEN_KEYS, LATER_KEYS, Cell
from simstudy.regression.coefficients import SIGNS, SUPPORTS
from simstudy.regression.designs import DESIGNS, ORTHOGONAL
from simstudy.regression.experiment import PredictorTable
from simstudy.regression.generator import generator_for
from simstudy.regression.noise import NOISES
from simstudy.regression.sources import Sources

_OF_TRUE_PREDICTORS = ("signal", "support", "signs", "r2")
_OF_FAMILY = {"prevalence": "binomial", "censoring": "cox"}
_OF_LINEAR_MODEL = ("sigma", "noise", "r2")
_IN_PLACE_OF = {"beta": ("k0", *_OF_TRUE_PREDICTORS), "r2": ("signal",)}


def _design(typed: object) -> str:
    if isinstance(typed, str) and (values.is_plugin(typed) or re.search(r"\.\w+$", typed)):
        return typed
    return one_of([*DESIGNS, ORTHOGONAL], ", a file of predictors or module:function")(typed)


def _from_zero(high: float) -> Callable[[object], float]:
    def parse(typed: object) -> float:
        with suppress(ValueError):
            if (value := between(-1, high)(typed)) >= 0:
                return value
        raise ValueError(f"must be 0 or a positive number below {high:g}, not {typed!r:.60}.")

    return parse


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
    "beta": Key(values.vector, is_vector=True),
    "support": Key(one_of(SUPPORTS), "first", "k0 is 0"),
    "signs": Key(one_of(SIGNS), "positive", "k0 is 0"),
    "r2": Key(_from_zero(1)),
    "scale": Key(one_of(["length", "variance"]), "length"),
    "family": Key(one_of(["gaussian", *FAMILIES]), "gaussian"),
    "prevalence": Key(between(0, 1), 0.5),
    "censoring": Key(_from_zero(1), 0),
    "ridge": Key(_from_zero(1e6), 0),
}


def _read(key: str, typed: Mapping[str, Any]) -> list[Setting]:
    """A key's values in one grid."""
    try:
        return KEYS[key].read(typed[key]) if key in typed else [KEYS[key].default]
    except ValueError as error:
        raise Refusal(f"{key} {error}", key) from None


def _refuse_contradictions(typed: Mapping[str, Any]) -> None:
    """`typed` holds the built-in keys of one grid."""
    for key, replaced in _IN_PLACE_OF.items():
        for other in replaced:
            if key in typed and other in typed:
                raise Refusal(
                    f"{key} and {other} contradict each other, as one takes the other's place. "
                    "Remove one, or give each a grid of its own.",
                    other,
                )
    if "r2" in typed and not any(_read("k0", typed)):
        raise Refusal("r2 needs true predictors. Set k0 to their number.", "r2")
    families = _read("family", typed)
    for key, family in _OF_FAMILY.items():
        if key in typed and family not in families:
            raise Refusal(f"{key} belongs to family: {family}. Add that, or remove {key}.", key)
    other_family = next((family for family in families if family != "gaussian"), None)
    for key in _OF_LINEAR_MODEL if other_family else ():
        if _read(key, typed) != [KEYS[key].default]:
            raise Refusal(
                f"{key} has no meaning for family: {other_family}. Remove it, or give the gaussian "
                "family a grid of its own.",
                key,
            )


class RegressionGrid(GridModel):
    """`typed` is this grid; `named` the keys of all the study's; `asked` what its methods take."""

    always_shown = FROZEN_KEYS
    floats = ("rho", "blocks", "signal", "r2", "prevalence", "censoring")

    def __init__(
        self,
        typed: Mapping[str, Any],
        named: Collection[str],
        asked: Iterable[str],
        sources: Sources,
    ) -> None:
        self._sources = sources
        self._supplied = ["step", "rng"]  # to statistics
        if "family" in named and "event" not in named:
            self._supplied.append("event")
        names = _read("design", typed) if "design" in typed else []
        designs = [sources.design(str(name)) for name in names]
        plugins = [*sources.statistics, *(item for item in designs if isinstance(item, Plugin))]
        # A design's or a statistic's own key wins over a later built-in key of that name.
        self._own = {key for plugin in plugins for key in self._own_keys(plugin)}
        self._everywhere = {key for plugin in sources.statistics for key in self._own_keys(plugin)}
        self._everywhere |= {key for key in asked if key.lower() not in KEYS}
        taken = {key.lower() for key in self._own}
        self._built_in = {key: item for key, item in KEYS.items() if key not in taken}
        _refuse_contradictions({key: typed[key] for key in self._built_in if key in typed})
        self._shown = tuple(key for key in LATER_KEYS if key in named and key not in taken)
        self.keys = self._built_in | dict.fromkeys(sorted(self._own | self._everywhere), Key())
        tables_only = designs and all(isinstance(item, PredictorTable) for item in designs)
        self.required = ["design"] if tables_only else ["design", "n", "p"]
        for plugin in plugins:
            self.required += [k for k in self._own_keys(plugin) if plugin.keywords[k] is REQUIRED]

    def _own_keys(self, plugin: Plugin) -> list[str]:
        supplied = self._supplied if plugin in self._sources.statistics else ()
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
        applies = {"design", "n", "p", "k0", "beta", "scale", "family", "ridge"}
        applies = applies & self._built_in.keys() | self._everywhere
        if isinstance(source, PredictorTable):
            settings["n"], settings["p"] = source.matrix.shape
        elif name != ORTHOGONAL:
            applies.update(["x", *(source.keywords if source else DESIGNS[name].keys)])
        for key, is_used in self._conditions(settings, typed).items():
            if key in self._built_in:
                applies.add(key)
                settings[key] = settings.get(key) if is_used else None
        if "beta" in self._built_in and "beta" in typed:
            settings["k0"] = sum(value != 0 for value in settings["beta"])
        for key in ("n", "p"):
            if key not in settings:
                raise Refusal(f"the design {name} needs a value for {key}.", "grid")
        kept = {key: value for key, value in settings.items() if key in applies}
        extra = tuple(sorted((key, kept.pop(key)) for key in kept.keys() - self._built_in.keys()))
        return Cell(**kept, extra=extra, shown=self._shown)

    def _conditions(
        self, settings: Mapping[str, Any], typed: Mapping[str, Setting]
    ) -> dict[str, bool]:
        """Whether each key that depends on others applies to this cell."""
        built_in = {key: value for key, value in settings.items() if key in self._built_in}
        family = built_in.get("family", "gaussian")
        found = dict.fromkeys(_OF_TRUE_PREDICTORS, settings["k0"] > 0)
        found["signal"] &= "r2" not in built_in
        found["noise"] = family == "gaussian"
        # Like users, methods have no sigma unless the grid gives them one.
        found["sigma"] = found["noise"] and ("sigma" in typed or not self._sources.for_methods)
        return found | {key: family == own for key, own in _OF_FAMILY.items()}

    def generator(self, cell: Cell, seed: int) -> Generator:
        return generator_for(cell, seed, self._sources.design(cell.design))

    def overruled(self, key: str) -> tuple[str, ...]:
        return {
            "design": ("rho", "blocks", "x"),
            "k0": _OF_TRUE_PREDICTORS,
            "family": ("sigma", "noise", *_OF_FAMILY),
        }.get(key, ())
