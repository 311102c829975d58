"""What is recorded about each step of a path, and the tolerances that all routines share."""

import numpy as np

ENDED, ENTER, DROP = 0, 1, 2

TIE = 1e-9  # knots this close, relatively, are equal; so are slopes this close to zero
SPANNED = 1e-10  # a vector with less than this share of its squared length left is in the span
PATH_FLOOR = 1e-10  # the path ends under this share of its first knot

# An entry stays on the path while its knot lies between both floors and both ceilings.
STEP = np.dtype(
    [
        ("action", "i4"),
        ("variable", "i4"),
        ("n_active", "i8"),  # before the step
        ("knot", "f8"),
        ("covariance_drop", "f8"),  # T_k times sigma^2; in forward stepwise, the drop in RSS
        ("weight", "f8"),  # weight * knot is y's component along the new direction
        ("explained", "f8"),  # sum of squares of least squares on the set before the step
        ("entry_floor", "f8"),
        ("entry_ceiling", "f8"),
        ("sign_floor", "f8"),
        ("sign_ceiling", "f8"),
    ],
    align=True,
)
