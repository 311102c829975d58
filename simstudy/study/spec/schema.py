"""The keys of a study file, other than those inside a grid or a method."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from simstudy.core import values
from simstudy.core.values import Refusal
from simstudy.study.spec.figures import FigureSpec, Labels
from simstudy.study.spec.validation import Count, KnownKeys, Text, list_of

DEFAULT_CAP = 10_000_000

Steps = Annotated[list[int], list_of(values.step)]
Names = Annotated[list[str], list_of(values.text)]

_OF_STATISTICS = ("statistics", "null_steps", "steps", "estimator")
_OF_METHODS = ("reference", "measures")
_USUAL_GRID_KEYS = (
    "data",
    "n",
    "p",
    "rho",
    "design",
    "blocks",
    "k0",
    "signal",
    "sigma",
    "x",
    "noise",
)


@dataclass(frozen=True)
class Precision:
    """Standard errors to reach, by the measure's name in lower case, within `cap` replications."""

    targets: dict[str, float]
    cap: int = DEFAULT_CAP


def read_precision(typed: object) -> Precision:
    if not isinstance(typed, dict):
        raise ValueError("must be `measure: standard error` pairs, and may have a `cap`.")
    found = {}
    for key, value in typed.items():
        try:
            found[str(key).lower()] = (values.count if key == "cap" else values.between(0, 1e9))(
                value
            )
        except ValueError as error:
            raise Refusal(f"{key} {error}", key) from None
    cap = int(found.pop("cap", DEFAULT_CAP))
    if not found:
        raise ValueError("needs a standard error to reach, as in tail: 0.001 or coverage: 0.002.")
    return Precision(found, cap)


class PublishedFile(KnownKeys):
    file: Text
    replications: Count


class StudyFile(KnownKeys):
    title: Text | None = None
    seed: Annotated[int, PlainValidator(values.whole(0, 2**128))] = 0
    replications: Count
    grid: Any
    methods: Any = None
    reference: Text | None = None
    measures: Names | None = None
    statistics: Names = Field(default=["covariance"])
    null_steps: Steps = Field(default=[1])
    steps: Steps | None = None
    estimator: Annotated[str, PlainValidator(values.one_of(["plain", "conditional"]))] = "plain"
    levels: Annotated[list[float], list_of(values.level)] = Field(default=[0.05])
    published: PublishedFile | None = None
    precision: Annotated[Precision, PlainValidator(read_precision)] | None = None
    figures: list[FigureSpec] | None = None
    labels: Labels = Field(default={})
    columns: Names | None = None

    @classmethod
    def hint(cls, key: str) -> str:
        return f" Indent {key} under `grid:`." if key in _USUAL_GRID_KEYS else ""

    @model_validator(mode="before")
    @classmethod
    def _one_figure_is_a_list(cls, typed: Any) -> Any:
        if isinstance(typed.get("figures"), dict):
            return typed | {"figures": [typed["figures"]]}
        return typed

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        given = self.model_fields_set
        if self.steps and "null_steps" in given:
            raise Refusal("give either `steps` or `null_steps`, not both.", "steps")
        if "methods" in given and not self.methods:
            raise Refusal("methods is empty; name at least one.", "methods")
        for key in _OF_STATISTICS if self.methods else _OF_METHODS:
            if key in given and self.methods:
                advice = f"`{key}` belongs to a study of statistics, and this one has `methods`."
                raise Refusal(f"{advice} Remove one of the two.", key)
            if key in given:
                raise Refusal(f"`{key}` needs `methods`. Add them, or remove it.", key)
        return self
