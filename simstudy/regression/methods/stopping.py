"""Methods that test along the path and select the variables up to a stop."""

import math
from collections.abc import Iterator
from itertools import islice, tee
from typing import Any, NamedTuple

import numpy as np

from simstudy.inference.p_values import SumsOfSquares, exact_log_p
from simstudy.inference.stopping import RULES
from simstudy.lasso.records import ENTER
from simstudy.lasso.span import least_squares
from simstudy.lasso.trace import Predictors
from simstudy.regression.methods.model import Model


class Step(NamedTuple):
    variable: int
    enters: bool
    p_value: float


def stop_by(
    rule: str,
    X: Any,
    y: Any,
    rng: np.random.Generator,
    truth: Any = None,
    event: Any = None,
    family: str | None = None,
    sigma: Any = None,
    ridge: float = 0,
    test: str = "next_entry",
    path: str = "lasso",
    rate: float = 0.1,
    robust: bool = True,
) -> dict[str, Any]:
    """The next-entry test selects all that have entered; the spacing test, the active set."""
    model = Model(X, y, event, family, sigma, keep_copies=ridge > 0)
    if test == "spacing":  # it tests re-entries too, so nothing bounds their number
        steps = _up_to_stop(_spacing_steps(model), rule, rate, math.inf)
    else:
        steps = entries_to_stop(model, rng, rule, rate, path, ridge, robust)
    true = None if truth is None else set(np.flatnonzero(np.nan_to_num(truth)).tolist())
    selected, false_steps = set[int](), 0
    for step in steps:
        variable = int(model.kept[step.variable])
        if step.enters:
            false_steps += true is not None and true <= selected
            selected.add(variable)
        else:
            selected.remove(variable)
    found = {"selected": np.isin(np.arange(model.p), list(selected)), "nothing_selected": not steps}
    if true is None:
        return found
    entries = max(1, sum(step.enters for step in steps))
    return found | {"false_steps": false_steps / entries, "any_false_step": false_steps > 0}


def entries_to_stop(
    model: Model,
    rng: np.random.Generator,
    rule: str,
    rate: float,
    path: str,
    ridge: float,
    robust: bool,
) -> list[Step]:
    tests = model.entry_tests(rng, path, ridge, robust)
    steps = (Step(test.variable, True, test.p_value) for test in tests)
    return _up_to_stop(steps, rule, rate, model.most_tests)


def _up_to_stop(steps: Iterator[Step], rule: str, rate: float, most: float) -> list[Step]:
    """The rule reads the tests one at a time, so those that it does not need are never made."""
    steps, read = tee(steps)
    return list(islice(steps, RULES[rule]((step.p_value for step in read), rate, most)))


def _spacing_steps(model: Model) -> Iterator[Step]:
    model.require_linear("The spacing test")
    X, y, dimension = model.X, model.y, model.dimension
    steps = Predictors(X, dimension, model.most_tests).trace_to_end((y @ X)[None])
    noise: float | SumsOfSquares | None = model.sigma
    if noise is None:
        rss, rank = least_squares(X, y)
        noise = SumsOfSquares(np.array([y @ y]), np.array([rss]), dimension - rank, dimension)
    log_p, _ = exact_log_p(steps, noise)
    taken = steps["action"].nonzero()
    entering = steps["action"][taken] == ENTER
    return map(Step, steps["variable"][taken], entering.tolist(), np.exp(log_p[taken]).tolist())
