"""An entry of a study's `figures`."""

import re
from functools import partial
from typing import Annotated, Any, Protocol

from pydantic import Field, PlainValidator

from simstudy.core import values
from simstudy.measures.moments import MOMENTS
from simstudy.study.spec.validation import KeyName, KnownKeys, Text, list_of


class Vocabulary(Protocol):
    """What a figure needs of its study."""

    @property
    def has_methods(self) -> bool: ...

    def spelled(self, key: str, *others: str) -> str: ...

    def parse(self, key: str, typed: object) -> Any: ...

    @property
    def row_keys(self) -> dict[str, Any]: ...


class FigureSpec(KnownKeys):
    kind: Annotated[str, PlainValidator(values.one_of(["summary", "qq", "size"]))]
    name: Text | None = None
    x: KeyName | None = None
    colour: KeyName | None = None
    panel: KeyName | None = None
    measures: Annotated[list[str], list_of(values.text)] | None = None
    where: dict[str, Any] = Field(default={})

    def checked(self, study: Vocabulary) -> "FigureSpec":
        """With keys and values as the results spell them. A mistake is a ValueError."""
        changes: dict[str, Any] = {"where": {}}
        for role in ("x", "colour", "panel"):
            if key := getattr(self, role):
                changes[role] = study.spelled(key, *study.row_keys)
        if len(set(map(str, changes.values()))) < len(changes):
            raise ValueError("x, colour and panel must be different keys.")
        if self.kind != "summary" and (self.measures or self.x not in (None, "level")):
            raise ValueError(f"x and measures belong to kind: summary, not {self.kind}.")
        if self.measures and not study.has_methods:
            try:
                changes["measures"] = list(
                    map(values.one_of([*MOMENTS, "discarded"]), self.measures)
                )
            except ValueError as error:
                raise ValueError(f"measures {error}") from None
        for key, typed in self.where.items():
            name = study.spelled(key, *study.row_keys)
            changes["where"][name] = values.several(partial(study.parse, name), typed)
        if self.name and not re.fullmatch(r"\w[\w-]{0,80}", self.name):
            raise ValueError("name may hold only letters, digits, - and _.")
        return self.model_copy(update=changes)
