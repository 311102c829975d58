import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simstudy import InputError, compare_study, run_study
from simstudy.study.spec.loading import load_study
from simstudy.study.spec.published import read_published
from tests.projects import ROOT, SUMMARY, write_study

# The exact test's value is Exp(1), so the laws of its mean and its tail count are known.
EXACT = {"statistics": "exact", "published": {"file": "theirs.csv", "replications": 130}}


def audit_of(text, grid=None, replications=200_000):
    Path("theirs.csv").write_text(text)
    run_study(write_study(grid or {"rho": 0}, replications=replications, **EXACT))
    return pd.read_csv("results/study/audit.csv").set_index("measure")


def test_percentiles_against_the_known_sampling_laws():
    found = audit_of("mean,variance,tail\n1.1,3.5,0.03\n")
    expected = {
        "mean": stats.gamma(130, scale=1 / 130).cdf(1.1),
        "tail": stats.binom(130, 0.05).cdf(0.03 * 130),
    }
    for measure, share in expected.items():
        # The pool holds about 1,500 independent studies of this size.
        error = np.sqrt(share * (1 - share) * (1 / 1500 + 1 / 10_000))
        assert abs(found.percentile[measure] / 100 - share) < 4 * error
    assert found.chance["variance"] < 0.0027
    assert "1 outside the central 99.7%" in Path("results/study/audit.md").read_text()


def test_a_changed_published_value_is_audited_again():
    assert audit_of("mean\n0.9\n").percentile["mean"] < 20
    assert audit_of("Title\n\nRho;Mean;Remarks\n0;1,1;table 2\n").percentile["mean"] > 80


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rho,meen\n0,1\n", "Did you mean 'mean'"),
        ("rho,tail\n0,5\n", "line 2: tail must be a proportion"),
        ("p,mean\n5,1\n", "fits 2 cells. Give its 'rho'"),
    ],
)
def test_a_bad_published_file_stops_the_run_before_any_work(text, message):
    with pytest.raises(InputError, match=message):
        audit_of(text, {"rho": [0, 0.5]})
    assert not Path("results").exists()


def test_compare_against_theory_and_reuses_draws(caplog):
    audit_of("mean\n1.1\n", replications=30_000)
    before = SUMMARY.read_bytes()
    table = compare_study("study", "100,1000", figures="figures")
    assert "drew 70,000" in caplog.text
    assert SUMMARY.read_bytes() == before
    assert Path("figures/study/compare.png").exists()
    assert table.repeats.min() >= 100
    for measure, variance in (("mean", 1), ("tail", 0.05 * 0.95)):
        rows = table[table.measure == measure]
        true_se = np.sqrt(variance / rows.replications)
        assert (abs(rows.observed_sd / true_se - 1) < 4 / np.sqrt(2 * rows.repeats)).all()
        np.testing.assert_allclose(rows.formula_se, true_se, rtol=0.03)
        np.testing.assert_allclose(rows.needed, variance / rows.target_se**2, rtol=0.15)
    assert list(table.published.dropna()) == [1.1, 1.1]


@pytest.mark.parametrize(
    ("old", "new", "audited"),
    [
        ("seed:", "levels: [0.01, 0.05]\nstatistics: [exact, covariance]\nseed:", 3),
        ("  n: 100", "  n: 100\n  k0: [2, 0]", 3),
        ("  n: 100", "  n: 100\n  sigma: cv", 0),
    ],
)
def test_the_papers_values_stay_tied_to_its_setting(old, new, audited):
    shutil.copy(ROOT / "configs/global_null_published.csv", ".")
    Path("edited.yaml").write_text(
        (ROOT / "configs/global_null.yaml").read_text().replace(old, new)
    )
    found = read_published(load_study("edited"))
    assert len(found) == 45 * audited
    assert all(
        (p.series, p.level, p.scenario.experiment.cell.k0) == (("covariance", 1), 0.05, 0)
        for p in found
    )


def test_rows_that_match_nothing_are_counted_and_every_row_is_named(caplog):
    text = "design,rho,mean\northogonal,0,1\nar1,0.5,1\nar1,0.4,1.5\n"
    assert len(audit_of(text, {"design": ["ar1", "orthogonal"]}, 1000)) == 2
    assert "1 of 3 rows match no result" in caplog.text
    compare_study("study", (5, 10))
    for name in ("audit", "compare"):
        assert "Orthogonal" in Path(f"results/study/{name}.md").read_text()
