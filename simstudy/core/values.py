"""What one typed value means, alike in a study file, on the command line and from Python."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any

from simstudy.errors import nearest

MOST_REPLICATIONS = 10**11


class Vector(tuple[float, ...]):
    """Several numbers that make one setting. It prints as it is typed."""

    def __repr__(self) -> str:
        return f"[{', '.join(map(str, self))}]"


class WholeFloat(int):
    """A number typed as 1.0: the same setting as 1, but a float to a generator or a method."""


def as_typed(value: Any) -> Any:
    if isinstance(value, Vector):
        return Vector(map(as_typed, value))
    return float(value) if isinstance(value, WholeFloat) else value


Setting = int | float | str | bool | Vector | None
Place = tuple[str | int, ...]


class Refusal(ValueError):
    """A mistake at a known place in the study."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place: Place = place


def several(parse: Callable[[Any], Any], typed: object) -> list[Any]:
    """One value stands for a list of one; equal values count once."""
    if typed == []:
        raise ValueError("is an empty list; give at least one value.")
    return list(dict.fromkeys(map(parse, typed if isinstance(typed, list) else [typed])))


def _decimal(typed: object) -> Decimal | None:
    try:
        value = Decimal(str(typed).replace("\N{MINUS SIGN}", "-"))
    except InvalidOperation:
        return None
    return value if value.is_finite() and math.isfinite(value) else None


def _shown(typed: object) -> str:
    if typed is None:
        return "nothing"
    hint = " (a list goes in brackets, and decimals take a point)" if "," in str(typed) else ""
    return f"{typed!r:.60}{hint if isinstance(typed, str) else ''}"


def _tidy(value: float) -> float:
    """0, 0.0 and -0.0 are one setting."""
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def _tidy_as_typed(value: Any, typed: object) -> float:
    found = _tidy(float(value))
    return WholeFloat(found) if isinstance(found, int) and "." in str(typed) else found


def whole(least: int, most: int) -> Callable[[object], int]:
    def parse(typed: object) -> int:
        value = _decimal(typed)
        if value is None or not least <= value <= most or value != int(value):
            raise ValueError(
                f"must be a whole number from {least} to {most:,}, not {_shown(typed)}."
            )
        return int(value)

    return parse


def between(low: float, high: float) -> Callable[[object], float]:
    def parse(typed: object) -> float:
        value = _decimal(typed)
        if value is None or not low < float(value) < high:
            raise ValueError(
                f"must be a number above {low:g} and below {high:g}, not {_shown(typed)}."
            )
        return _tidy(float(value))

    return parse


def count(typed: object) -> int:
    """A number of replications. It is never a list, so commas can only group its digits."""
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+", str(typed)):
        typed = re.sub("[, ]", "", str(typed))
    return whole(1, MOST_REPLICATIONS)(typed)


def one_of(names: Iterable[str], others: str = "") -> Callable[[object], str]:
    """Case and punctuation do not matter: AR(1) is ar1, and cv-refit is cv_refit."""
    by_letters = {_letters(name): name for name in names}

    def parse(typed: object) -> str:
        if isinstance(typed, str) and _letters(typed) in by_letters:
            return by_letters[_letters(typed)]
        known = list(by_letters.values())
        raise ValueError(
            f"must be one of {', '.join(known)}{others}, not {_shown(typed)}."
            f"{nearest(str(typed), known)}"
        )

    return parse


def _letters(name: str) -> str:
    return re.sub(r"[\s_()|-]", "", name.lower())


def is_plugin(name: str) -> bool:
    return bool(re.fullmatch(r"\w+:\w+", name))


def vector(typed: Any) -> Vector:
    """A list of numbers, or its text in brackets, as `--cell` and a table of results have it."""
    items = typed.strip("[] ").split(",") if isinstance(typed, str) else typed
    numbers = [_decimal(item) for item in items] if isinstance(items, list | tuple) else []
    if not numbers or None in numbers:
        raise ValueError(f"must be a list of numbers, such as [3, -2, 0], not {typed!r:.60}.")
    return Vector(map(_tidy_as_typed, numbers, items))


def free(typed: object) -> Setting:
    """The value of a plug-in's own key: a number, true or false, text, or a list of numbers."""
    if isinstance(typed, list | tuple) or re.fullmatch(r"\[[-+\d\s.,e]+\]", str(typed)):
        return vector(typed)
    if not isinstance(typed, str | Real):
        raise ValueError(f"must be a number or a word, not {_shown(typed)}.")
    if (value := _decimal(typed)) is not None:
        return _tidy_as_typed(value, typed)
    words = {"true": True, "false": False}
    return typed if isinstance(typed, float) else words.get(str(typed).lower(), str(typed))


def text(typed: object) -> str:
    if not isinstance(typed, str) or not typed:
        raise ValueError("must be one line of text; quote it if it holds a colon.")
    return typed


step = whole(1, 10_000)
level = between(0, 1)


def pairs(text: str) -> dict[str, str]:
    """Split `p=50,rho=0.4,beta=[3,-2]`."""
    found: dict[str, str] = {}
    for part in filter(str.strip, re.split(r",(?![^\[]*\])", text)):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        if not (key and equals and value):
            raise ValueError(
                f"{part.strip()!r} is not of the form key=value; a key takes one value."
            )
        if key.lower() in found:
            raise ValueError(f"the key {key!r} is given twice.")
        found[key.lower()] = value
    return found


def unknown_key(key: str, known: Iterable[str]) -> str:
    known = list(known)
    return f"unknown key {key!r}.{nearest(key, known)} The keys allowed are {', '.join(known)}."
