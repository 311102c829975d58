"""Sets of known keys, checked by pydantic, with mistakes put in words that name the key."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, model_validator

from simstudy.core import values
from simstudy.core.values import Refusal


def list_of(parse: Callable[[Any], Any]) -> PlainValidator:
    return PlainValidator(lambda typed: values.several(parse, typed))


Text = Annotated[str, PlainValidator(values.text)]
Count = Annotated[int, PlainValidator(values.count)]


class KnownKeys(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def hint(cls, key: str) -> str:
        """More advice on an unknown key."""
        return ""

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, typed: object) -> object:
        if not isinstance(typed, dict):
            raise ValueError(f"must be `key: value` pairs, from {', '.join(cls.model_fields)}.")
        for key in typed:
            if key not in cls.model_fields:
                raise Refusal(values.unknown_key(key, cls.model_fields) + cls.hint(key), key)
        return typed


Model = TypeVar("Model", bound=KnownKeys)


def validate(model: type[Model], typed: object) -> Model:
    """Raise the first mistake as a `Refusal`."""
    try:
        return model.model_validate(typed)
    except ValidationError as errors:
        first = errors.errors()[0]
    place, cause = first["loc"], first.get("ctx", {}).get("error")
    key = next((part for part in reversed(place) if isinstance(part, str)), "it")
    if isinstance(cause, Refusal):
        raise Refusal(str(cause), *place, *cause.place)
    if first["type"] == "missing":
        raise Refusal(f"the key {key!r} is missing; add it.", *place)
    raise Refusal(f"{key} {cause}" if cause else f"{key}: {first['msg'].lower()}.", *place)
