"""Check what a method returned, and turn it into the arrays that measures read."""

import re
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from simstudy.core.plugin import Misfit, PluginFailure
from simstudy.core.records import Records, join

Z95 = NormalDist().inv_cdf(0.975)

ABOUT_TARGETS = ("estimate", "se", "lower", "upper")
# What measures read. `relevant` marks the targets that are not zero, beside `selected`.
STANDARD = (*ABOUT_TARGETS, "p_value", "selected", "target", "relevant")
_NEVER_CONSTANT = ("estimate", "lower", "upper", "p_value")
_BY_LETTERS = {name.replace("_", ""): name for name in STANDARD} | {"pval": "p_value"}


class Unlike(Exception):
    """The replications differ in form, and must be read one at a time."""


def of_replications(returned: Sequence[Any], truths: Sequence[Any]) -> dict[str, np.ndarray]:
    """From one dict and one truth, or None, for each replication."""
    first = returned[0]
    if len(returned) > 1 and any(
        type(item) is not dict or item.keys() != first.keys() for item in returned
    ):
        raise Unlike
    _check_dict(first)
    truth = None if all(item is None for item in truths) else truths
    try:
        if any(hasattr(value, "reindex") for value in first.values()):
            returned = list(map(_aligned, returned, truths))
        columns = {name: [item[name] for item in returned] for name in first}
        return _arrays(columns, truth)
    except PluginFailure:
        if len(returned) > 1:
            raise Unlike from None
        raise


def _aligned(returned: Mapping[str, Any], truth: Any) -> dict[str, Any]:
    """pandas Series go by their labels, where the truth or the target has labels too."""
    found = dict(returned)
    by_target = [name for name in (*ABOUT_TARGETS, "p_value", "selected") if name in found]
    candidates: tuple[Any, ...] = (found.get("target"), truth, *(found[name] for name in by_target))
    labels = next((item.index for item in candidates if hasattr(item, "reindex")), None)
    for name in by_target:
        value = found[name]
        is_mask = name == "selected"
        if (
            not hasattr(value, "reindex")
            or (is_mask and value.dtype != bool)
            or value.index.equals(labels)
        ):
            continue
        if not (value.index.is_unique and value.index.isin(labels).all()):
            raise Misfit(
                f"the labels of {name!r} are not among those of the targets. Use the same labels, "
                "or return an array in the targets' order."
            )
        found[name] = value.reindex(labels, fill_value=False if is_mask else np.nan)
    return found


def of_batch(returned: Any, truth: Any, size: int) -> dict[str, np.ndarray]:
    """From one dict for `size` replications. A lone se, target or own number holds for all."""
    _check_dict(returned)
    columns = {}
    for name, value in returned.items():
        if name != "selected":
            _as_numbers(name, value)
            value = np.asarray(value)
            like = [np.shape(returned[key]) for key in ABOUT_TARGETS if key in returned]
            is_shared = not value.ndim and (size == 1 or name not in _NEVER_CONSTANT)
            if is_shared or (name == "target" and (size, *value.shape) in like):
                value = np.broadcast_to(value, (size, *value.shape))
        if (
            np.isscalar(value)
            or getattr(value, "ndim", 1) == 0
            or value is None
            or len(value) != size
        ):
            raise Misfit(
                f"it asks for size, so {name!r} must have one entry for each of the {size:,} "
                "replications, on its first axis. Is an `axis` missing?"
            )
        columns[name] = value
    return _arrays(columns, truth)


def _check_dict(returned: Any) -> None:
    if not isinstance(returned, Mapping) or not returned or {*map(type, returned)} != {str}:
        raise Misfit(
            f"it returned {returned!r:.60}. Return a dict of named numbers, such as "
            "{'estimate': 1.2, 'p_value': 0.03}."
        )
    for name in returned:
        if (meant := _BY_LETTERS.get(re.sub(r"[\W_]", "", name.lower()), name)) != name:
            raise Misfit(
                f"it returned {name!r}. Measures read {meant!r}: spell it so, or choose "
                "a name less like it."
            )
    if ("lower" in returned) != ("upper" in returned):
        raise Misfit("it returned one of 'lower' and 'upper'. Give both; one may be infinite.")
    if "relevant" in returned:
        raise Misfit("it returned 'relevant', a name that the store uses. Call it something else.")


def _as_numbers(name: str, value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biufO":
            return array.astype(float, copy=False)
    except (TypeError, ValueError):
        pass
    raise Misfit(f"{name!r} must be a number or a vector of numbers, not {value!r:.60}.")


def _column(name: str, values: Any) -> np.ndarray:
    array = _as_numbers(name, values)
    if array.ndim > 2:
        raise Misfit(f"{name!r} has shape {array.shape[1:]}; it must be a number or a vector.")
    return array


def _width(array: np.ndarray) -> int:
    return 1 if array.ndim == 1 else array.shape[1]


def _arrays(columns: dict[str, Any], truths: Any) -> dict[str, np.ndarray]:
    arrays = {name: _column(name, value) for name, value in columns.items() if name != "selected"}
    by_target = np.ndim(arrays.get("p_value", 0)) > 1 or not arrays.keys().isdisjoint(ABOUT_TARGETS)
    needs_truth = "selected" in columns or (by_target and "target" not in columns)
    truth = _column("truth", truths) if needs_truth and truths is not None else None
    target = arrays.pop("target", truth)
    _check_lengths(arrays, target, "its target" if "target" in columns else "the truth")
    if "p_value" in arrays:
        _check_p_values(arrays["p_value"], columns["p_value"])
    if "se" in arrays and (arrays["se"] < 0).any():
        raise Misfit("its 'se' is negative.")
    if "lower" in arrays and (arrays["lower"].ravel() > arrays["upper"].ravel()).any():
        raise Misfit("its 'lower' is above its 'upper'. Are they swapped?")
    if {"estimate", "se"} <= arrays.keys() and not {"lower", "upper"} & arrays.keys():
        half = Z95 * arrays["se"].reshape(arrays["estimate"].shape)
        with np.errstate(invalid="ignore"):
            arrays |= {"lower": arrays["estimate"] - half, "upper": arrays["estimate"] + half}
    if target is not None and not arrays.keys().isdisjoint(ABOUT_TARGETS):
        arrays["target"] = target
    if "selected" in columns:
        if truth is not None and target is not None:
            # A target is often given for the selected variables alone.
            same = truth.shape == target.shape
            target = np.where(np.isnan(target), truth, target) if same else truth
        width = None if target is None else _width(target) or None
        arrays["selected"] = _masks(columns["selected"], width)
        if target is not None and width:
            arrays["relevant"] = (np.nan_to_num(target) != 0).astype(np.int8).reshape(-1, width)
    return arrays


def _check_lengths(arrays: dict[str, np.ndarray], target: np.ndarray | None, what: str) -> None:
    names = [name for name in ABOUT_TARGETS if name in arrays]
    if "p_value" in arrays and arrays["p_value"].ndim > 1:  # a lone p-value is a global test's
        names.append("p_value")
    if names and target is None:
        target, what = arrays[names[0]], repr(names[0])
    for name in names:
        if target is not None and _width(arrays[name]) != _width(target):
            raise Misfit(
                f"{name!r} has length {_width(arrays[name]):,}, and {what} has length "
                f"{_width(target):,}. Give one entry for each target, with NaN where there is "
                "none, or return a `target` of your own."
            )


def _check_p_values(p_values: np.ndarray, typed: Any) -> None:
    if np.asarray(typed[0]).dtype == bool:
        raise Misfit(
            "its 'p_value' is True or False. Return the p-value, or give the decision another "
            "name, such as 'reject', to get its mean."
        )
    if (outside := (p_values < 0) | (p_values > 1)).any():
        raise PluginFailure(f"it returned the p-value {p_values[outside][0]}, not between 0 and 1")


def _masks(selections: Any, width: int | None) -> np.ndarray:
    if isinstance(selections, np.ndarray) and selections.dtype == bool:
        masks = selections.reshape(len(selections), -1)
        _mask(masks[0], width)
        return masks.astype(np.int8)
    rows = [_mask(item, width) for item in selections]
    if width is None:
        status = np.zeros(1, np.uint8)
        return join([Records({"": row[None]}, status) for row in rows]).arrays[""]
    return np.array(rows)


def _mask(selected: Any, width: int | None) -> np.ndarray:
    """From a Boolean vector, or a list of positions."""
    if selected is None or (isinstance(selected, float) and np.isnan(selected)):
        return np.full(width or 1, -1, np.int8)
    if isinstance(selected, tuple) and len(selected) == 1:  # as from np.where
        (selected,) = selected
    listed = list(selected) if isinstance(selected, set | frozenset) else selected
    is_boolean = getattr(listed, "dtype", None) == np.dtype(bool)
    found = np.atleast_1d(listed if is_boolean else _as_numbers("selected", listed))
    is_boolean = is_boolean or (found.size > 0 and np.asarray(listed).dtype == bool)
    # Positions do not repeat, so three or more zeros and ones can only be a mask.
    if found.ndim == 1 and (is_boolean or (len(found) > 2 and np.isin(found, (0, 1)).all())):
        if width not in (None, len(found)):
            raise Misfit(
                f"'selected' has length {len(found):,}, and the truth has length {width:,}. Give "
                "True or False for each target, or a list of positions."
            )
        return found.astype(np.int8)
    if width == 2 and (
        found.tolist() == [1, 0] or (found.tolist() == [0, 1] and np.asarray(listed).dtype != int)
    ):
        raise Misfit(f"'selected' is {selected!r:.60}: a mask or positions? Return True and False.")
    end = width or 10**7
    if found.ndim > 1 or not ((found >= 0) & (found < end) & (found == np.floor(found))).all():
        raise Misfit(
            f"'selected' must be a Boolean vector, or positions from 0 to {end - 1:,}, not "
            f"{selected!r:.60}."
        )
    mask = np.zeros(width or int(found.max(initial=0)) + 1, np.int8)
    mask[found.astype(int)] = 1
    if mask.sum() < len(found):
        raise Misfit(f"'selected' repeats a position in {selected!r:.60}. A mask must be Boolean.")
    return mask
