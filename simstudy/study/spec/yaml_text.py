"""Read YAML as mappings, lists and strings. What a string means is for the schema to say."""

import re
from pathlib import Path
from typing import Any

import yaml

from simstudy.core.values import Place
from simstudy.errors import InputError

MOST_BYTES = 256 * 1024
MOST_DEPTH = 12
MOST_VALUES = 200_000  # once aliases are expanded


class Document:
    """`content` has lower-case keys; a key with no value holds None."""

    def __init__(self, path: Path) -> None:
        self._path, self._values = path, 0
        self._lines: dict[Place, int] = {}
        root = self._compose()
        if not isinstance(root, yaml.MappingNode):
            found = "is empty" if root is None else "is not a set of `key: value` lines"
            raise self.error(
                f"the file {found}. A study needs `replications`, and a `grid` with n, p and "
                "design; `simstudy init` writes one to edit."
            )
        self.content = self._plain(root, (), 0)

    def error(self, message: str, place: Place = (), line: int | None = None) -> InputError:
        """An error at a line, or at the nearest written key on the way to `place`."""
        while place and place not in self._lines:
            place = place[:-1]
        line = line or self._lines.get(place)
        return InputError(f"{self._path}{f', line {line}' if line else ''}: {message}")

    def _compose(self) -> yaml.Node | None:
        try:
            with self._path.open("rb") as file:
                source = file.read(MOST_BYTES + 1)
            if len(source) > MOST_BYTES:
                raise self.error(f"the file is over the limit of {MOST_BYTES // 1024} KB.")
            source = source.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # pasted from a page
            depth = 0
            # Composing recurses, so the depth is checked on the flat events first.
            for event in yaml.parse(source, yaml.BaseLoader):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                self._check_depth(depth)
            return yaml.compose(source, yaml.BaseLoader)
        except OSError as error:
            raise self.error(f"the file cannot be read ({error.strerror}).") from None
        except yaml.MarkedYAMLError as error:
            raise self.error(
                f"this is not valid YAML: {error.problem}. Check the brackets, put a space after "
                "each colon, and indent with spaces, not tabs.",
                line=error.problem_mark.line + 1 if error.problem_mark else None,
            ) from None
        except yaml.YAMLError:
            raise self.error("this is not UTF-8 text. Save the study as UTF-8.") from None

    def _check_depth(self, depth: int) -> None:
        if depth > MOST_DEPTH:
            raise self.error(f"values are nested past the limit of {MOST_DEPTH} levels.")

    def _plain(self, node: yaml.Node, place: Place, depth: int) -> Any:
        self._values += 1
        if self._values > MOST_VALUES:
            raise self.error(f"its aliases expand past the limit of {MOST_VALUES:,} values.")
        self._check_depth(depth)
        self._lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            self._refuse_thousands(node, place)
            return [self._plain(item, (*place, i), depth + 1) for i, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        return None if not node.style and node.value in ("", "~", "null") else node.value.strip()

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise self.error("a key must be a plain word.", line=line)
            key = key_node.value.strip().lower()
            if key in own:
                raise self.error(
                    f"the key {key!r} is duplicated (see line {self._lines[*place, key]}). "
                    "Keep one; several values go in a list, as in [10, 50].",
                    line=line,
                )
            if key != "<<":
                self._lines[*place, key] = line
                own[key] = self._plain(value, (*place, key), depth)
                continue
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise self.error("<< merges only sets of `key: value` lines.", line=line)
                merged = self._plain(source, place, depth) | merged
        return merged | own

    def _refuse_thousands(self, node: yaml.SequenceNode, place: Place) -> None:
        for before, item in zip(node.value, node.value[1:], strict=False):
            touching = item.start_mark.index == before.end_mark.index + 1
            if touching and isinstance(item.value, str) and re.fullmatch(r"0\d+", item.value):
                raise self.error(
                    f"{before.value},{item.value} in a list reads as two values. Write numbers "
                    "without commas, as in 10000 or 0.05.",
                    place,
                )
