"""Read a study that is given as a dict, into the form that a YAML file has."""

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from simstudy.core.plugin_files import Plugins
from simstudy.core.plugin_functions import capture
from simstudy.core.values import Place
from simstudy.errors import InputError
from simstudy.study.spec.yaml_text import MOST_DEPTH


class DictDocument:
    """Functions become plug-ins: themselves among the methods, and by name anywhere else."""

    def __init__(self, typed: Mapping[str, Any], plugins: Plugins) -> None:
        self._plugins, self.name = plugins, typed.get("name")
        if not (isinstance(self.name, str) and re.fullmatch(r"\w[\w .+-]{0,100}", self.name)):
            raise InputError(
                "A study given as a dict needs a 'name' of letters, digits, - and _, as its "
                "results are filed under it."
            )
        self.content = self._plain({k: v for k, v in typed.items() if k != "name"}, ())

    def error(self, message: str, place: Place = ()) -> InputError:
        return InputError(f"The study {self.name!r}: {message}")

    def _plain(self, item: Any, place: Place) -> Any:
        if len(place) > MOST_DEPTH:
            raise self.error(f"values are nested past the limit of {MOST_DEPTH} levels.")
        if isinstance(item, Mapping):
            found = {
                str(k).lower(): self._plain(v, (*place, str(k).lower())) for k, v in item.items()
            }
            if len(found) < len(item):
                raise self.error("two keys differ only in their capitals. Rename one.")
            return found
        if isinstance(item, np.ndarray | np.generic):
            return self._plain(item.tolist(), place)
        if isinstance(item, list | tuple | range):
            return [self._plain(value, (*place, i)) for i, value in enumerate(item)]
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        return self._function(item, place) if callable(item) else item

    def _function(self, item: Any, place: Place) -> Any:
        key = next(part for part in reversed(place) if isinstance(part, str))
        if key not in ("methods", "use", "reference", "data", "design", "statistics"):
            raise self.error(f"{key} cannot be a function. Bind it with functools.partial instead.")
        plugin = capture(item)
        if key in ("methods", "use"):
            return plugin
        if key == "reference":
            return plugin.name
        return self._plugins.add(
            plugin, plugin.name if key == "data" else f"function:{plugin.name}"
        )
