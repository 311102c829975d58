"""A grid whose `data` are drawn by the user's own generator."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from simstudy.core import values
from simstudy.core.grid_model import GridModel, Key
from simstudy.core.method import SUPPLIED, Generator, Settings, unclear_parameter
from simstudy.core.plugin import REQUIRED
from simstudy.core.plugin_files import Plugins
from simstudy.core.values import Refusal, Setting

_DATA = Key(values.text)


class OwnCell(NamedTuple):
    pairs: Settings

    def settings(self) -> dict[str, Setting]:
        return dict(self.pairs)

    def identity(self) -> dict[str, Setting]:
        return self.settings()


class OwnGrid(GridModel):
    """Its keys are the generators' parameters, and those that methods ask for."""

    def __init__(self, typed: Mapping[str, Any], asked: Iterable[str], plugins: Plugins) -> None:
        self._plugins, self._asked = plugins, set(asked)
        try:
            generators = [plugins.read(str(name)) for name in _DATA.read(typed["data"])]
        except ValueError as error:
            raise Refusal(f"in data, {error}", "data") from None
        for key in typed.keys() & set(SUPPLIED):
            raise Refusal(f"{key} is given by the study itself. Call this key something else.", key)
        for problem in filter(None, (unclear_parameter(item, typed) for item in generators)):
            raise Refusal(f"in data, {problem}", "data")
        taken = [key for item in generators for key in item.parameters if key not in SUPPLIED]
        if any(item.takes_any for item in generators):
            taken = [*typed, *taken]
        spelled = {key.lower(): key for key in (*self._asked, *taken)}
        names = [spelled[key] for key in (*typed, *spelled) if key in spelled and key != "data"]
        self.keys = {"data": _DATA} | dict.fromkeys(names, Key(unused_as="no function takes it"))
        self.required = [
            key
            for item in generators
            for key, default in item.parameters.items()
            if default is REQUIRED and key not in SUPPLIED
        ]

    def _arguments(self, typed: Mapping[str, Setting]) -> dict[str, Setting]:
        plugin = self._plugins.read(str(typed["data"]))
        return {
            key: value
            for key, value in typed.items()
            if key != "data" and (plugin.takes_any or key in plugin.parameters)
        }

    def cell(self, typed: Mapping[str, Setting]) -> OwnCell:
        applies = {"data", *self._arguments(typed), *self._asked}
        return OwnCell(tuple(sorted(pair for pair in typed.items() if pair[0] in applies)))

    def generator(self, cell: OwnCell, seed: int) -> Generator:
        """Keys that only methods read leave the data alone."""
        plugin = self._plugins.read(str(cell.settings()["data"]))
        arguments = tuple(self._arguments(cell.settings()).items())
        return Generator(plugin, arguments, (("data", plugin.bare_name), *arguments))
