"""What is recorded about each step of a path, and the tolerances that all routines share."""

import numpy as np

ENDED, ENTER, DROP = 0, 1, 2

TIE = 1e-9  # knots this close, relatively, are equal; so are slopes this close to zero
# The path works on X'X, where squaring has cost half the digits. Ranks and fits do not use this.
SPANNED = 1e-10  # a column with less than this share of its squared length left cannot enter
PATH_FLOOR = 1e-10  # the path ends under this share of its first knot
NO_RESIDUAL = 1e-24  # a fit that leaves less than this share of a sum of squares is exact

# An entry stays on the path while its knot lies between both floors and both ceilings.
STEP = np.dtype(
    [
        ("action", "i4"),
        ("variable", "i4"),
        ("n_active", "i4"),  # before the step
        ("sign", "i4"),  # of the coefficient that enters or leaves
        ("knot", "f8"),  # in forward stepwise, the root of the drop in RSS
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
