"""Walk along the curved lasso path of a likelihood, from one knot to the next.

Each move follows the tangent and is then corrected by Newton steps on the active set. Every
variable has a slack: the penalty less its |correlation| if it is inactive, its signed coefficient
if it is active. A knot is the first root of any slack. The tangent predicts that root, which
makes the search Newton's method in the penalty; bisection guards it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.lasso.compiled import kernel, routine
from simstudy.lasso.likelihood import Likelihood, combine, differentiate, dot, weigh
from simstudy.lasso.newton import COLLAPSED, factorise, solve
from simstudy.lasso.records import DROP, ENTER, SPANNED, TIE

REACHED, STOPPED = -1, -2  # beside ENTER and DROP, how a walk can end
INACTIVE, ACTIVE, IN_SPAN, BARRED = range(4)
MOST_ACTIVE = 2000

_PRECISION = 1e-10  # of a knot, relatively
_MOVES = 2000  # between two knots
_DIVERGING = 0.1  # change in the linear predictor for each e-fold fall of a vanishing penalty

_STATE = np.dtype(
    [
        ("ridge", "f8"),
        ("rounding", "f8"),  # in a correlation
        ("vanishing", "f8"),  # under this penalty, the fit of data that do not separate is still
        ("penalty", "f8"),
        ("n_active", "i8"),  # free columns included
        ("settled", "i8"),  # whether the derivatives and the factor are those of this point
        # The nearest root, as the tangent predicts it.
        ("column", "i8"),
        ("sign", "f8"),
        ("slack", "f8"),
        ("distance", "f8"),
    ],
    align=True,
)


class Curve(NamedTuple):
    """A point on the path. Slopes are for each unit by which the penalty falls."""

    now: Any
    status: np.ndarray  # by column, as are the next two
    down: np.ndarray  # the least value so far of penalty + correlation
    up: np.ndarray  # and of penalty - correlation
    correlation: np.ndarray
    active: np.ndarray  # by position, as are the next five
    signs: np.ndarray
    coefficients: np.ndarray
    last_good: np.ndarray
    coef_slope: np.ndarray
    step: np.ndarray
    factor: np.ndarray
    eta_slope: np.ndarray


def new_curve(model: Likelihood, ridge: float, rounding: float, vanishing: float) -> Curve:
    width, n = model.columns.shape
    most = min(width, model.n_free + MOST_ACTIVE, width if ridge else n + 1)
    now = np.array([(ridge, rounding, vanishing, 0, 0, 0, 0, 0, 0, 0)], _STATE)[0]
    by_column = (np.zeros(width, np.int8), *np.full((3, width), np.inf))
    by_position = (np.zeros(most, np.int64), *np.zeros((5, most)))
    return Curve._make((now, *by_column, *by_position, np.empty((most, most)), np.empty(n)))


@kernel
def advance(model: Likelihood, curve: Curve, target: float) -> int:
    """Lower the penalty to the next knot and act there, or to `target` if that comes first.

    After STOPPED, the penalty and the coefficients are those of the last point that was reached.
    """
    now = curve.now
    good, overshot, longest = now.penalty, -1.0, math.inf
    _copy(curve.coefficients[: now.n_active], curve.last_good)
    for _ in range(_MOVES):
        # Large coefficients cancel in the linear predictor, which then has fewer good digits.
        size = math.sqrt(dot(curve.last_good[: now.n_active], curve.last_good) / len(model.eta))
        tolerance = _PRECISION * now.penalty + now.rounding * (1 + size / 10)
        if not now.settled and not _correct(model, curve, tolerance / 10):
            longest = (good - now.penalty) / 4
            if longest < 1e-6 * good:
                break
            now.penalty = good
            _copy(curve.last_good[: now.n_active], curve.coefficients)
            continue
        now.settled = 1
        least_slack = _look_ahead(model, curve, tolerance)
        if least_slack < -10 * tolerance and good - now.penalty > tolerance:
            overshot = now.penalty
            aim = now.penalty - now.distance
            _move(curve, aim if overshot < aim < good else (overshot + good) / 2)
            continue
        good = now.penalty
        _accept(model, curve)
        fastest, reach = _speed(model, curve)
        if good < now.vanishing and good * fastest > _DIVERGING:
            break
        if good <= target:
            return REACHED
        if now.slack <= tolerance:
            if curve.status[now.column] == ACTIVE:
                _drop(curve)
                _copy(curve.coefficients[: now.n_active], curve.last_good)
                # Between near copies the coefficient moves too fast to be caught at exactly zero.
                if _correct(model, curve, tolerance / 10):
                    return DROP
                break
            if now.n_active == len(curve.active):
                break
            if _enter(model, curve):
                return ENTER
            overshot = -1.0
            continue
        aim = max(good - min(now.distance, reach, longest), target)
        if aim <= overshot < good:
            aim = overshot if good - overshot <= tolerance else (overshot + good) / 2
        longest = math.inf
        _move(curve, aim)
    now.penalty, now.settled = good, 0
    _copy(curve.last_good[: now.n_active], curve.coefficients)
    return STOPPED


@routine
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for k in range(len(source)):
        destination[k] = source[k]


@routine
def _move(curve: Curve, penalty: float) -> None:
    for k in range(curve.now.n_active):
        curve.coefficients[k] += (curve.now.penalty - penalty) * curve.coef_slope[k]
    curve.now.penalty, curve.now.settled = penalty, 0


@routine
def _correct(model: Likelihood, curve: Curve, tolerance: float) -> bool:
    """Solve the active set's optimality conditions, and factorise there. Say if that worked."""
    now = curve.now
    active, step = curve.active[: now.n_active], curve.step[: now.n_active]
    previous = math.inf
    for iteration in range(30):
        combine(model, active, curve.coefficients, model.eta)
        differentiate(model)
        for k in range(len(active)):
            step[k] = dot(model.columns[active[k]], model.score)
            if k >= model.n_free:
                step[k] -= now.penalty * curve.signs[k] + now.ridge * curve.coefficients[k]
        error = math.sqrt(dot(step, step))
        if not error < 4 * previous:
            return False
        # One factor serves for as long as it keeps cutting the error quickly.
        if iteration == 0 or error <= tolerance or error > previous / 20:
            rank = factorise(model, active, 0, now.ridge, COLLAPSED, curve.factor)
            if rank < len(active):
                return False
        if error <= tolerance:
            return True
        solve(curve.factor, step)
        for k in range(len(active)):
            curve.coefficients[k] += step[k]
        previous = error
    return False


@routine
def _look_ahead(model: Likelihood, curve: Curve, tolerance: float) -> float:
    """Find the tangent and the nearest root along it. Return the least slack."""
    now = curve.now
    slope = curve.coef_slope[: now.n_active]
    _copy(curve.signs[: now.n_active], slope)
    solve(curve.factor, slope)
    combine(model, curve.active[: now.n_active], slope, curve.eta_slope)
    weigh(model, curve.eta_slope)
    now.distance = now.slack = least = math.inf
    steepest = 0.0  # puts the coefficients' slacks in the penalty's units
    for k in range(model.n_free, now.n_active):
        steepest = max(steepest, abs(slope[k]))
    for k in range(model.n_free, now.n_active):
        sign = curve.signs[k]
        slack, closing = sign * curve.coefficients[k] / steepest, -sign * slope[k] / steepest
        least = min(least, slack)
        _consider(now, curve.active[k], sign, slack, closing, tolerance)
    for j in range(model.n_free, len(curve.status)):
        if curve.status[j] == ACTIVE or curve.status[j] == BARRED:
            continue
        correlation = curve.correlation[j] = dot(model.columns[j], model.score)
        if curve.status[j] == INACTIVE:
            fall = dot(model.columns[j], model.work)
            least = min(least, now.penalty - abs(correlation))
            _consider(now, j, 1.0, now.penalty - correlation, 1 - fall, tolerance)
            _consider(now, j, -1.0, now.penalty + correlation, 1 + fall, tolerance)
    return least


@routine
def _consider(
    now: Any, column: int, sign: float, slack: float, closing: float, tolerance: float
) -> None:
    """Keep this root if it is plainly the nearest, so that a tie goes to the first one seen."""
    if closing > TIE and slack < (now.distance - tolerance) * closing:
        now.column, now.sign, now.slack, now.distance = column, sign, slack, slack / closing


@routine
def _accept(model: Likelihood, curve: Curve) -> None:
    _copy(curve.coefficients[: curve.now.n_active], curve.last_good)
    for j in range(model.n_free, len(curve.status)):
        if curve.status[j] == INACTIVE or curve.status[j] == IN_SPAN:
            curve.down[j] = min(curve.down[j], curve.now.penalty + curve.correlation[j])
            curve.up[j] = min(curve.up[j], curve.now.penalty - curve.correlation[j])


@routine
def _speed(model: Likelihood, curve: Curve) -> tuple[float, float]:
    """Return the fastest change in the linear predictor, and how far the tangent can be trusted.

    The weights change by a factor of at most exp(change in eta), whatever the family. Rows far
    out are allowed more, or one outlier would set the pace.
    """
    fastest = pace = 0.0
    for i in range(len(model.eta)):
        fastest = max(fastest, abs(curve.eta_slope[i]))
        pace = max(pace, abs(curve.eta_slope[i]) / (0.5 + 0.1 * abs(model.eta[i])))
    return fastest, 1 / pace if pace else np.inf


@routine
def _enter(model: Likelihood, curve: Curve) -> bool:
    now, k = curve.now, curve.now.n_active
    curve.active[k], curve.signs[k], curve.coefficients[k] = now.column, now.sign, 0.0
    if factorise(model, curve.active[: k + 1], k, now.ridge, SPANNED, curve.factor) == k:
        curve.status[now.column] = IN_SPAN
        return False
    curve.status[now.column] = ACTIVE
    now.n_active += 1
    return True


@routine
def _drop(curve: Curve) -> None:
    now, kept = curve.now, 0
    for k in range(now.n_active):
        if curve.active[k] != now.column:
            curve.active[kept], curve.signs[kept] = curve.active[k], curve.signs[k]
            curve.coefficients[kept] = curve.coefficients[k]
            kept += 1
    for j in range(len(curve.status)):
        if j == now.column or curve.status[j] == IN_SPAN:
            curve.status[j] = INACTIVE
    now.n_active, now.settled = kept, 0
