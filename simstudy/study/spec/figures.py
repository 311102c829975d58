"""How a study asks for its results to be shown: `figures`, `labels` and `columns`."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Protocol

from pydantic import Field, PlainValidator

from simstudy.core import values
from simstudy.core.values import Refusal
from simstudy.errors import nearest
from simstudy.measures.moments import MOMENTS
from simstudy.measures.performance import MEASURES
from simstudy.study.spec.validation import KnownKeys, Text, list_of

ROLES = ("x", "colour", "panel")
STATISTICS_COLUMNS = (*MOMENTS, "familywise", "discarded", "replications")


class Vocabulary(Protocol):
    """What a figure needs of its study."""

    @property
    def file(self) -> Any: ...

    @property
    def has_methods(self) -> bool: ...

    def spelled(self, key: str, *others: str) -> str: ...

    def parse(self, key: str, typed: object) -> Any: ...

    @property
    def row_keys(self) -> dict[str, Any]: ...


def _pairs(parse: Callable[[Any], Any], example: str) -> PlainValidator:
    def read(typed: object) -> dict[str, Any]:
        if not isinstance(typed, dict):
            raise ValueError(f"must be `name: value` pairs, as in {{{example}}}.")
        return {str(name).lower(): parse(value) for name, value in typed.items()}

    return PlainValidator(read)


def _inches(typed: object) -> tuple[float, ...]:
    if not isinstance(typed, list | tuple) or len(typed) != 2:
        raise ValueError("must be a width and a height in inches, as in [7, 4.5].")
    try:
        return tuple(map(values.between(1, 50), typed))
    except ValueError as error:
        raise ValueError(f"is in inches, and each side {error}") from None


Labels = Annotated[dict[str, str], _pairs(values.text, "rho: Correlation")]
_Keys = Annotated[list[str], list_of(lambda typed: values.text(typed).lower())]
_TextOrEmpty = Annotated[str, PlainValidator(lambda typed: typed and values.text(typed))]
_Kind = Annotated[str, PlainValidator(values.one_of(["summary", "difference", "qq", "size"]))]
_Nominal = Annotated[dict[str, float], _pairs(values.between(-1e300, 1e300), "coverage: 0.9")]


class FigureSpec(KnownKeys):
    kind: _Kind = "summary"
    name: Text | None = None
    x: _Keys | None = None
    colour: _Keys | None = None
    panel: _Keys | None = None
    measures: Annotated[list[str], list_of(values.text)] | None = None
    where: dict[str, Any] = Field(default={})
    title: _TextOrEmpty | None = None
    caption: _TextOrEmpty | None = None
    labels: Labels = Field(default={})
    size: Annotated[tuple[float, float], PlainValidator(_inches)] | None = None
    nominal: _Nominal = Field(default={})
    upto: Annotated[float, PlainValidator(values.between(0.5, 1))] | None = None

    @property
    def shows_measures(self) -> bool:
        return self.kind in ("summary", "difference")

    def checked(self, study: Vocabulary) -> "FigureSpec":
        """With keys and values as the results spell them. A mistake is a ValueError."""
        self._check_kind(study)
        row_keys = [key for key in study.row_keys if key != "measure"]
        changes: dict[str, Any] = {
            role: [study.spelled(key, *row_keys) for key in getattr(self, role)]
            for role in ROLES
            if getattr(self, role)
        }
        named = [key for keys in changes.values() for key in keys]
        if len(set(named)) < len(named):
            raise ValueError("x, colour and panel must be different keys.")
        if self.measures:
            changes["measures"] = _measures("measures", self.measures, study, ["discarded"])
        _measures("nominal", list(self.nominal), study, [])
        changes["where"] = {}
        for key, typed in self.where.items():
            name = study.spelled(key, *row_keys)
            changes["where"][name] = values.several(partial(study.parse, name), typed)
        if self.name and not re.fullmatch(r"\w[\w-]{0,80}", self.name):
            raise ValueError("name may hold only letters, digits, - and _.")
        return self.model_copy(update=changes)

    def _check_kind(self, study: Vocabulary) -> None:
        if not self.shows_measures and (self.measures or self.x not in (None, ["level"])):
            raise ValueError(f"x and measures belong to kind: summary, not {self.kind}.")
        if self.nominal and not self.shows_measures:
            raise ValueError(f"nominal belongs to kind: summary, not {self.kind}.")
        if self.upto and self.kind != "qq":
            raise ValueError(f"upto belongs to kind: qq, not {self.kind}.")
        if self.kind == "difference" and not study.file.reference:
            raise ValueError("kind: difference needs `methods` and a `reference`. Add one.")
        if self.kind == "qq" and (study.has_methods or study.file.estimator != "plain"):
            raise ValueError(
                "kind: qq needs the draws of a statistic, so neither `methods` nor "
                "`estimator: conditional`. Use kind: summary or size."
            )


def check_columns(columns: Sequence[str] | None, study: Vocabulary) -> None:
    try:
        _measures("columns", columns or [], study, STATISTICS_COLUMNS)
    except ValueError as error:
        raise Refusal(str(error), "columns") from None


def _measures(key: str, typed: Sequence[str], study: Vocabulary, more: Sequence[str]) -> list[str]:
    """`more` are those that a statistic has here. A method's own are known only once it has run."""
    if not study.has_methods:
        try:
            return list(map(values.one_of([*MOMENTS, *more]), typed))
        except ValueError as error:
            raise ValueError(f"{key} {error}") from None
    if study.file.measures:
        known = [*study.file.measures, "failed"]
        for name in typed:
            if name.lower() not in map(str.lower, known):
                raise ValueError(
                    f"{key} names {name!r}, which the study's own `measures` leave out."
                    f"{nearest(name, known)} Choose from {', '.join(known)}, or add it there."
                )
    return [name.lower() if name.lower() in MEASURES else name for name in typed]
