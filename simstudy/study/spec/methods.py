"""Read a study's `methods`: one for each value of each option, each with a name of its own."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from simstudy.core import values
from simstudy.core.grid_model import Key
from simstudy.core.method import SUPPLIED, BuiltInMethod, Method
from simstudy.core.plugin import Plugin
from simstudy.core.plugin_files import Plugins
from simstudy.core.values import Refusal, Setting
from simstudy.errors import nearest

MOST_METHODS = 1000

Registry = Callable[[], Mapping[str, BuiltInMethod]]  # called only if a built-in is named


def read_methods(
    typed: object, plugins: Plugins, registry: Registry
) -> dict[Method, BuiltInMethod | None]:
    """Each method, with its entry in the registry if it is built in."""
    found: dict[Method, BuiltInMethod | None] = {}
    names: set[str] = set()
    for i, entry in enumerate(typed if isinstance(typed, list) else [typed]):
        try:
            methods, built_in = _read_entry(entry, plugins, registry)
            for method in methods:
                if method.name.lower() in names:
                    raise ValueError(
                        f"two are called {method.name!r}. Tell them apart with a name, as in "
                        "{use: ..., name: other}."
                    )
                names.add(method.name.lower())
                found[method] = built_in
            if len(found) > MOST_METHODS:
                raise ValueError(f"there are more than the limit of {MOST_METHODS:,}.")
        except ValueError as error:
            raise Refusal(f"in methods, {error}", "methods", i) from None
    return found


def _read_entry(
    entry: object, plugins: Plugins, registry: Registry
) -> tuple[list[Method], BuiltInMethod | None]:
    typed = dict(entry) if isinstance(entry, dict) else {"use": entry}
    use, name, built_in = typed.pop("use", None), typed.pop("name", None), None
    if isinstance(use, Plugin):
        plugin = use
    elif not isinstance(use, str):
        raise ValueError(
            'each is a name, "module:function" or {use: ..., option: value}. Leave out any '
            "space after the colon of module:function."
        )
    elif ":" in use:
        plugin = plugins.read(use)
    else:
        try:
            built_in = registry()[values.one_of(registry(), " or module:function")(use)]
        except ValueError as error:
            raise ValueError(f"each {error}") from None
        plugin = built_in.plugin
    if name is not None and not (isinstance(name, str) and name):
        raise ValueError(f"the name of {plugin.name} must be one line of text.")
    if any(item.kind == item.POSITIONAL_ONLY for item in plugin.signature.parameters.values()):
        raise ValueError(f"{plugin.name} must take its arguments by name; wrap it in a function.")
    options = _read_options(typed, plugin, built_in)
    varying = [key for key, given in options.items() if len(given) > 1]
    methods = []
    for combination in product(*options.values()):
        chosen = dict(zip(options, combination, strict=True))
        shown = ", ".join(f"{key}={chosen[key]}" for key in varying)
        full = f"{name or plugin.name}({shown})" if shown else name or plugin.name
        methods.append(
            Method(full, plugin, tuple(chosen.items()), reads=built_in.reads if built_in else None)
        )
        if len(methods) > MOST_METHODS:
            break
    return methods, built_in


def _read_options(
    typed: dict[str, Any], plugin: Plugin, built_in: BuiltInMethod | None
) -> dict[str, list[Setting]]:
    parsers: Mapping[str, Callable[[Any], Setting]]
    if built_in:
        parsers = built_in.options
    else:
        names = [*(typed if plugin.takes_any else ()), *plugin.parameters]
        parsers = {name: _option for name in names if name not in SUPPLIED}
    spelled, options = {name.lower(): name for name in parsers}, {}
    for key, value in typed.items():
        if key not in spelled:
            known = f"It takes {', '.join(parsers)}." if parsers else "It takes none."
            raise ValueError(f"{plugin.name} has no option {key!r}.{nearest(key, parsers)} {known}")
        try:
            options[spelled[key]] = Key(parsers[spelled[key]]).read(value)
        except ValueError as error:
            raise ValueError(f"the option {key} of {plugin.name} {error}") from None
    return options


def _option(typed: object) -> Setting:
    return None if typed is None else values.free(typed)


def method_named(methods: Sequence[Method], typed: object) -> str:
    """Case and spaces do not matter."""
    names = {method.name.lower().replace(" ", ""): method.name for method in methods}
    if (name := names.get(str(typed).lower().replace(" ", ""))) is None:
        known = list(names.values())
        raise ValueError(
            f"must be one of the study's methods ({', '.join(known)}), not {typed!r}."
            f"{nearest(str(typed), known)}"
        )
    return name
