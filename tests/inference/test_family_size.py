"""The default test's size where the likelihood's own law is wrong.

Run as a module, with a number of replications, this prints the table in docs/families.md.
"""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from simstudy.inference import next_entry
from simstudy.inference.family_tests import FamilyPath
from simstudy.lasso.span import standardise
from tests.families import draw_outcome

HARD_CASES = [
    "binomial: 10% prevalence",
    "binomial: 10% prevalence, rare columns",
    "binomial: 25 unequal clusters",
    "poisson: overdispersed, rare columns",
    "poisson: overdispersed, two true predictors",
    "poisson: 25 unequal clusters",
    "cox: 70% censored",
    "cox: 70% censored, rare columns",
    "cox: 25 unequal clusters",
    "binomial: 20 covariates",
    "poisson: mildly overdispersed, 20 covariates",
    "cox: 20 covariates",
    "binomial: a separating column",
    "poisson: a separating column",
    "cox: a separating column",
    "cox: heavy ties",
]
OTHER_CASES = [
    "binomial: plain",
    "poisson: plain",
    "poisson: overdispersed",
    "poisson: mildly overdispersed, two true predictors",
    "cox: plain",
    "binomial: eight true predictors",
    "cox: heavy ties, two true predictors",
]


def null_tests(case, replications, design=None):
    """Return log p by [replication, first or second null entry, model or flips]; NaN if none."""
    family, trouble = case.split(": ")
    rng = np.random.default_rng(0)
    true = set(range(2 if "two true" in trouble else 8 if "eight true" in trouble else 0))
    found = np.full((replications, 2, 2), np.nan)
    for replication, row in enumerate(found):
        X = rng.normal(size=(120, 20)) if design is None else design
        eta, clusters = 0.6 * X[:, : len(true)].sum(axis=1), None
        covariates = rng.normal(size=(len(X), 20 * ("20 covariates" in trouble)))
        eta += covariates[:, :1].sum(axis=1) * (0.3 if family == "poisson" else 1)
        if "rare columns" in trouble:
            X = 1.0 * (rng.random(X.shape) < np.geomspace(1 / 120, 0.5, 20))
        if "clusters" in trouble:
            shares = np.geomspace(1, 10, 25)
            clusters = rng.choice(25, len(X), p=shares / shares.sum())
            X = X + 2 * rng.normal(size=(25, 20))[clusters]
            eta += rng.normal(size=25)[clusters] * (2 if family == "binomial" else 1)
        if "10% prevalence" in trouble:
            eta += np.log(1 / 9)
        if "overdispersed" in trouble:  # negative binomial, with mean 3
            shape = 5 if "mildly" in trouble else 1
            eta += np.log(rng.gamma(shape, 3 / shape, len(X)))
        y, event = draw_outcome(family, eta, rng, 0.7 if "70% censored" in trouble else 0.3)
        missing = set(true)
        if "heavy ties" in trouble:
            y = np.ceil(y)
        if "separating" in trouble:  # its 20 carriers have no events
            X[:, 0], missing = np.arange(len(X)) < 20, {0}
            (event if family == "cox" else y)[:20] = 0
        testing = next_entry.Testing(replication, clusters=clusters, error=0.15)
        entries = FamilyPath(standardise(X), family, covariates).tests(y, event, testing)
        while missing and (entry := next(entries, None)):
            missing.discard(entry.variable)
        for cell, entry in zip(row, entries, strict=False):
            cell[:] = entry.model.log_p, entry.flips.log_p
    return found


def assert_size_holds(found, level=0.05):
    tested = found[~np.isnan(found[..., 0])].max(axis=1)
    assert len(tested) > len(found)
    # Null tests are independent. A test that never rejects would be no test.
    assert 0 < np.sum(tested <= np.log(level)) <= binom.ppf(0.99, len(tested), level)


@pytest.mark.parametrize("case", HARD_CASES)
def test_size_holds(case):
    assert_size_holds(null_tests(case, 400))


@pytest.mark.parametrize(
    "case", ["binomial: plain", "poisson: plain", "cox: plain", "cox: heavy ties"]
)
def test_model_p_values_are_near_uniform_where_the_model_is_true(case):
    p_values = np.exp(null_tests(case, 150)[..., 0])
    assert abs(np.nanmean(p_values) - 0.5) < 3.5 * np.sqrt(1 / 12 / 300)


@pytest.mark.parametrize(
    ("file", "unused", "case"),
    [
        ("SAheart.data", ["row.names", "chd"], "binomial: 10% prevalence"),
        ("solder.csv", ["skips"], "poisson: overdispersed"),
        ("lung.csv", ["inst", "time", "status"], "cox: 70% censored"),
    ],
)
def test_size_holds_on_real_columns(public_data, file, unused, case):
    frame = pd.read_csv(public_data / file).drop(columns=unused).dropna()
    assert_size_holds(null_tests(case, 200, pd.get_dummies(frame, drop_first=True).to_numpy(float)))


if __name__ == "__main__":
    for case in sorted(HARD_CASES + OTHER_CASES):
        found = null_tests(case, int(sys.argv[1]))
        rejected, tested = found <= np.log(0.05), (~np.isnan(found[..., 0])).sum(axis=0)
        sizes = [rejected[:, 0, 0].sum() / tested[0], *(rejected.all(axis=2).sum(axis=0) / tested)]
        print(
            "|",
            " | ".join([*case.split(": "), *(f"{size:.3f}" for size in sizes)]),
            "|",
            flush=True,
        )
