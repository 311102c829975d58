"""Which of a column's two values is the event."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simstudy.errors import InputError
from simstudy.text import listed

_EVENTS = {
    *("yes", "y", "true", "t", "event", "case", "present", "positive", "pos", "disease", "sick"),
    *("dead", "death", "died", "deceased", "failed", "failure", "relapse", "malignant"),
}
_NON_EVENTS = {
    *("no", "n", "false", "f", "none", "control", "absent", "negative", "neg", "healthy"),
    *("alive", "living", "survived", "censored", "censor", "normal", "benign"),
}
_ANSWERS = {"yes", "y", "true", "t", "no", "n", "false", "f"}
# Not smoking_status, nor marital_status.
_EVENT_NAME = re.compile(
    r"(os|pfs|dfs|rfs|efs|dss|vital|surv(ival)?|death|event|censor(ing)?|fu|is)?"
    r"(stat(us)?|events?|cens(or(ed|ing)?)?|cnsr|dead|death|died|deceased)"
    r"(flag|ind(icator)?|observed|\d)?"
)
_MARKS_CENSORING = re.compile(r"(?!.*(un|not|non)cens).*(censored|cnsr).*")
_MARKS_EITHER = re.compile(r".*(cens(?!ored)|alive|living|surviv(ed|or)|free).*")


class Coded(NamedTuple):
    indicator: np.ndarray  # 1 for an event, 0 for none, NaN where it is missing
    sentence: str


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def _word(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip()  # type: ignore[call-overload]


def levels_of(column: pd.Series) -> dict[str, str]:
    """Map each value, whatever its case, to its spelling; words in alphabetical order."""
    values = column.dropna().drop_duplicates()
    ordered = values.dtype.kind != "O" or values.dtype == "category"
    words = map(_word, values.sort_values().tolist() if ordered else values.tolist())
    found = {word.casefold(): word for word in words}
    return found if ordered else dict(sorted(found.items()))


def split_event(typed: Any) -> tuple[Any, str | None]:
    """The column and the value in "status=2"."""
    if isinstance(typed, str) and "=" in typed:
        name, _, value = typed.rpartition("=")
        return name.strip(), value
    return typed, None


def _indicator(column: pd.Series, event: str) -> np.ndarray:
    codes, values = pd.factorize(column)
    return np.array([*(_word(value).casefold() == event for value in values), np.nan])[codes]


def _by_meaning(words: list[str]) -> str | None:
    scores = [(word in _EVENTS) - (word in _NON_EVENTS) for word in words]
    return None if scores[0] == scores[1] else words[int(np.argmax(scores))]


def code_response(column: pd.Series) -> Coded:
    """The event is the value whose word says so, or else the later one."""
    levels = levels_of(column)
    words = list(levels)
    event = _by_meaning(words) or words[1]
    name = "y" if column.name in (None, 0) else column.name
    (other,) = set(words) - {event}
    sentence = f"The event is {name} = {levels[event]}, against {levels[other]}"
    return Coded(_indicator(column, event), sentence)


def code_event(column: pd.Series, value: str | None, by_name: bool) -> Coded:
    """A column that was named, rather than passed, may mark the censored rows instead."""
    levels, name = levels_of(column), "event" if column.name in (None, 0) else column.name
    words, letters = list(levels), _letters(name) if by_name else ""
    example = levels[words[-1]] if words else 1
    how = f"--event {name}={example}" if by_name else f"event=(values == {example!r})"
    ask = f"Say which value is the event, as in {how}"
    if value is not None:
        if (event := value.strip().casefold()) not in levels:
            raise InputError(f"{name} is never {value}. Its values: {listed([*levels.values()])}.")
    elif not 1 <= len(words) <= 2:
        shown = listed([*levels.values()], 6) or "none"
        raise InputError(f"{name} must have two values, but has {shown}. {ask}.")
    elif not all(word in _ANSWERS or word.lstrip("-").isdigit() for word in words):
        if not (event := _by_meaning([*words, ""][:2]) or "") and words[0] not in _NON_EVENTS:
            raise InputError(f"{name} has the values {listed([*levels.values()])}. {ask}.")
    elif _MARKS_EITHER.fullmatch(letters):
        raise InputError(f"A column called {name} may mark events or censored times. {ask}.")
    else:
        # A lone value is set against the one that it leaves unsaid.
        pair = words if len(words) == 2 else sorted([words[0], "0.5"])
        event = _by_meaning(pair) or pair[1]
        if _MARKS_CENSORING.fullmatch(letters):
            event = pair[1 - pair.index(event)]
    return Coded(_indicator(column, event), f"The event is {name} = {levels.get(event, event)}")


def refuse_unstated_censoring(beside: pd.DataFrame, y: np.ndarray) -> None:
    """Times to an event look like any other positive response, but for the column beside them."""
    if np.any(y < 0):
        return
    for name in beside.columns.tolist():
        named = isinstance(name, str) and len(name) < 24 and _EVENT_NAME.fullmatch(_letters(name))
        if named and beside[name].nunique() in (2, 3):
            raise InputError(
                f"The response is positive, and {name!r} is beside it, so these may be censored "
                f"times. For a Cox model give --event {name} (in Python, event={name!r}). If they "
                "are not, give --family gaussian (family='gaussian'), or poisson for counts."
            )
