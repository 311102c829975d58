"""The outcomes that the logistic, Poisson and Cox models accept. Nothing here is compiled."""

import numpy as np

from simstudy.errors import InputError, nearest

FAMILIES = ("binomial", "poisson", "cox")
FEWEST_EVENTS = 5
_LARGEST_COUNT = 1e12  # past this, rounding in the fitted means is as large as Poisson noise


def check_outcome(family: str, y: np.ndarray, event: np.ndarray | None = None) -> None:
    """Refuse an outcome that the family cannot describe, or that has too few events to test.

    Parameters
    ----------
    family : {"binomial", "poisson", "cox"}
    y : ndarray of shape (n,)
        Zeros and ones, counts, or times.
    event : ndarray of shape (n,), optional
        For Cox: 1 where the time is that of an event, 0 where it is censored. By default no time
        is censored.

    Raises
    ------
    InputError
    """
    if family not in FAMILIES:
        known = ", ".join(FAMILIES)
        raise InputError(f"The family {family!r} is not one of {known}.{nearest(family, FAMILIES)}")
    if event is not None and family != "cox":
        raise InputError(f"An event indicator belongs to the cox family, not to {family}.")
    _refuse(y, ~np.isfinite(y), "The response must be finite", "Leave those rows out.")
    if family == "binomial":
        _check_cases(y)
    elif family == "poisson":
        _check_counts(y)
    else:
        _check_times(y, np.ones(len(y)) if event is None else event)


def _check_cases(y: np.ndarray) -> None:
    remedy = "Recode it to two values, or choose another family."
    _refuse(y, (y != 0) & (y != 1), "A binomial response must be 0 or 1", remedy)
    _require_enough(y > 0, "rows with the event")
    _require_enough(y == 0, "rows without the event")


def _check_counts(y: np.ndarray) -> None:
    remedy = "If that is a code for a missing value, mark it so; otherwise use the gaussian family."
    _refuse(y, y < 0, "Counts cannot be negative", remedy)
    remedy = "For rates or measurements use the gaussian family."
    _refuse(y, y != np.rint(y), "Counts must be whole numbers", remedy)
    remedy = "Use the gaussian family on their logarithms."
    _refuse(y, y > _LARGEST_COUNT, f"Counts must be at most {_LARGEST_COUNT:g}", remedy)
    _require_enough(y > 0, "rows with a count above zero")
    if y.min() == y.max():
        raise InputError(f"Every count is {y[0]:g}, so there is nothing to explain.")


def _check_times(time: np.ndarray, event: np.ndarray) -> None:
    if event.shape != time.shape:
        raise InputError(f"There are {len(time)} times but {event.size} event indicators.")
    remedy = "Give the time from the start of follow-up, and mark any code for a missing value."
    _refuse(time, time < 0, "Times cannot be negative", remedy)
    remedy = "Use 1 for an event and 0 for a censored time."
    _refuse(event, (event != 0) & (event != 1), "The event indicator must be 0 or 1", remedy)
    _require_enough(event == 1, "events (times that are not censored)")
    if event[time >= time[event == 1].min()].all() and np.ptp(time[event == 1]) == 0:
        raise InputError(
            "Every event is at the same time and no row outlasts it, so the times rank nothing."
            " Use the binomial family on the event indicator."
        )


def _refuse(values: np.ndarray, wrong: np.ndarray, rule: str, remedy: str) -> None:
    if count := np.count_nonzero(wrong):
        others = f", and {count - 1:,} more like it" if count > 1 else ""
        raise InputError(f"{rule}, but there is a value of {values[wrong][0]:g}{others}. {remedy}")


def _require_enough(rows: np.ndarray, what: str) -> None:
    if (count := np.count_nonzero(rows)) < FEWEST_EVENTS:
        raise InputError(
            f"There are {'too few' if count else 'no'} {what}: {count}, where a test needs at"
            f" least {FEWEST_EVENTS}. Check how the outcome is coded, or use more rows."
        )
