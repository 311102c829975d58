"""The next-entry test (Fithian, Taylor, Tibshirani and Tibshirani 2015), for any kind of path.

Given the fit on the variables that have entered, the path so far stays as it is until another
column's score is extreme enough to enter sooner. So it confines the scores to a box, and the test
asks how often null scores that pass the previous entry would have entered by this one.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.inference.gaussian_law import GaussianLaw
from simstudy.inference.sign_flips import SignFlips, flip_groups, sum_by_group
from simstudy.inference.slabs import TARGET_ERROR, Chance, chance_of_leaving
from simstudy.lasso.records import TIE

NOISE = "noise"  # the note of the entry at which testing ends, far past the last signal
UNTESTED = Chance(math.nan, math.nan)


class EntryTest(NamedTuple):
    """A variable's first entry, and its test under each law."""

    step: int  # from 1, drops included
    variable: int
    sign: int
    model: Chance = UNTESTED
    flips: Chance = UNTESTED
    note: str = ""

    @property
    def reported(self) -> Chance:
        """The larger, which is valid whenever either is."""
        return self.flips if self.flips.log_p > self.model.log_p else self.model

    @property
    def p_value(self) -> float:
        return math.exp(self.reported.log_p)


class Testing(NamedTuple):
    """How the entries of a path are to be tested."""

    seed: int | np.random.SeedSequence = 0
    robust: bool = True  # whether to flip signs too
    clusters: np.ndarray | None = None  # each row's, as a number from 0
    error: float = TARGET_ERROR


class EntryTester:
    """Follows one path: tell it of each point on the way, and ask it at each first entry."""

    def __init__(self, n: int, p: int, testing: Testing) -> None:
        # A stream for each law, so that leaving out the flips changes nothing else.
        seeds = np.random.default_rng(testing.seed).integers(2**63, size=2)
        self._model_rng, self._flips_rng = (np.random.Generator(np.random.SFC64(s)) for s in seeds)
        self._testing = testing
        self._groups = flip_groups(n, testing.clusters, self._flips_rng) if testing.robust else None
        # How far each score could rise (first row) or fall without entering sooner.
        self._room = self._at_last_entry = self._outer = np.full((2, p), np.inf)

    def pass_point(self, penalty: float | np.ndarray, correlation: np.ndarray) -> None:
        """Note the penalty at a point of the path, and X'(the penalised fit's score) there."""
        self._room = np.minimum(self._room, [penalty - correlation, penalty + correlation])
        self._penalty = np.max(penalty)

    def test(
        self,
        entry: EntryTest,
        columns: np.ndarray,
        score: np.ndarray,
        model: GaussianLaw,
        contributions: np.ndarray | None,
    ) -> EntryTest:
        """Test the entry at the latest point. A `NOISE` note means that no later one can be.

        `columns` are those outside the span of the earlier entries. `score`, `model` and
        `contributions` (rows by columns; None unless robust) are for these alone.
        """
        # A tie would leave no space between the boxes, so tied entries share their outer box.
        tied = self._at_last_entry[:, entry.variable].min() <= TIE * self._penalty
        if not tied:
            self._outer = self._at_last_entry
        self._at_last_entry = self._room
        centre, error = np.array([score, -score]), self._testing.error
        inner, outer = centre + self._room[:, columns], centre + self._outer[:, columns]
        by_model = chance_of_leaving(model, inner, outer, self._model_rng, error)
        by_flips: Chance | None = UNTESTED
        if by_model and contributions is not None:
            grouped = sum_by_group(contributions, self._groups)
            by_flips = chance_by_flips(grouped, inner, outer, self._flips_rng, error)
        if not (by_model and by_flips):
            return entry._replace(note=NOISE)
        entry = entry._replace(model=by_model, flips=by_flips)
        bound = math.isnan(entry.reported.relative_error)
        return entry._replace(note="tie" if tied else "bound" if bound else "")


def chance_by_flips(
    contributions: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
    rng: np.random.Generator,
    error: float,
) -> Chance | None:
    """`chance_of_leaving` under random signs, but never under that of the observed ones."""
    found = chance_of_leaving(SignFlips(contributions), inner, outer, rng, error)
    least = (1 - len(contributions)) * math.log(2)
    return found and found._replace(log_p=max(found.log_p, least))
