from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simstudy import InputError, compare_study, plot_study, run_study
from simstudy.report.estimates import ShownEstimate
from simstudy.report.status_table import status_text
from simstudy.study.spec.loading import load_study
from simstudy.study.summaries.results import Results
from simstudy.text import with_error
from tests.report.studies import bars, caption, legend, level_lines, write_methods


def run(*grid, **keys):
    found = run_study(write_methods(*grid, **keys), jobs=1)
    return found.set_index(["method", "measure"]).sort_index(kind="stable")


def markdown():
    return Path("results/study/table.md").read_text()


def test_the_table_has_estimates_differences_failures_and_infinite_intervals():
    found = run([{"n": 4}], reference="mine:exact", measures=["bias", "median_length", "infinite"])
    estimates, differences = markdown().split("## Paired differences: each method minus mine:exact")
    assert "| method | Bias | Median length | Infinite | Failed |" in estimates
    shaky = found.loc["mine:shaky", "bias"]
    bias = " ± ".join(with_error(shaky.estimate, shaky.se))
    assert shaky.failed > 0
    limit = shaky.used / (shaky.used + 1.96**2)
    assert rf"| mine:shaky | {bias} | inf | \>{limit:.3f} | {shaky.failed:.0f} |" in estimates
    assert "| mine:narrow | 1 | -0.678" in differences  # (1.282 - 1.960) * 2 / sqrt(4)
    assert "| mine:exact |" not in differences


def test_no_choice_of_columns_hides_failures_or_infinite_intervals(caplog):
    run(columns=["rmse", "covrage"])
    assert "| n | method | RMSE | Infinite | Failed |" in markdown()
    assert "Did you mean 'coverage'" in caplog.text
    run(methods=["mine:exact"], columns=["rmse"])
    assert "| n | method | RMSE |\n" in markdown()
    assert "No replication failed." in markdown()
    assert "No interval was infinite." in markdown()


def test_methods_that_agree_differ_by_zero_and_not_by_rounding():
    run(methods=["mine:exact", "mine:shaky"], reference="mine:exact", measures=["empirical_se"])
    assert markdown().split("## Paired")[1].count("| mine:shaky | 0 |") == 3


@pytest.mark.filterwarnings("error")
def test_default_figures_show_each_measure_with_intervals_and_nominal_values():
    found = run(reference="mine:exact")
    figures = plot_study("study")
    families = ["estimates", "intervals"]
    assert list(figures) == [f"{k}_{f}" for k in ("summary", "difference") for f in families]
    intervals = figures["summary_intervals"]
    assert legend(intervals) == ["exact", "narrow", "shaky", "Infinite", "Nominal"]
    assert f"shaky {found.failed.max() / 2:.3g}%" in caption(intervals)
    coverage, length, _ = intervals.axes
    assert level_lines(coverage) == [0.8, 0.95]
    hits = (found.loc["mine:narrow", "coverage"].estimate * 200).round().astype(int)
    expected = [stats.binomtest(k, 200).proportion_ci(method="wilson") for k in hits]
    np.testing.assert_allclose(bars(coverage.containers[1]).T, expected, rtol=1e-6)
    assert [list(line.get_xdata()) for line in length.lines if "infty" in line.get_marker()] == [
        [4]
    ]
    bias = figures["difference_estimates"].axes[0]
    np.testing.assert_allclose(bias.containers[0].lines[0].get_ydata().astype(float), 1)


def test_a_union_of_unlike_grids_is_one_figure_that_names_each_setting():
    pairs = [(10, 0), (10, 1), (10, 2), (20, 0), (30, 3), (40, 4), (40, 5)]
    grids = [{"n": n, "shift": shift} for n, shift in pairs]
    found = run(grids, methods=["mine:exact", "mine:narrow"], measures=["rmse"])
    ((axes,),) = [figure.axes for figure in plot_study("study").values()]
    names = [text.get_text() for text in axes.get_yticklabels()]
    assert names == [f"n = {n}, shift = {shift}" for n, shift in pairs]
    np.testing.assert_allclose(
        bars(axes.containers[0], 0).mean(0), found.loc["mine:exact"].estimate
    )


def test_one_cell_sets_the_methods_side_by_side():
    run([{"n": 9}], measures=["bias"])
    (axes,) = plot_study("study")["summary"].axes
    assert [text.get_text() for text in axes.get_xticklabels()] == ["exact", "narrow", "shaky"]


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"kind": "qq"}, "needs the draws of a statistic"),
        ({"kind": "difference"}, "needs `methods` and a `reference`"),
        ({"measures": "covrage"}, "Did you mean 'coverage'"),
        ({"size": [700, 400]}, "size is in inches"),
        ({"labels": "Mine"}, "labels must be `name: value` pairs"),
        ({"x": ["n", "method"], "colour": "method"}, "must be different keys"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused(figure, message):
    with pytest.raises(InputError, match=message):
        run([{"n": 9}], methods=["mine:exact"], figures=figure)
        plot_study("study")


def test_compare_the_audit_and_status_name_methods_and_measures():
    Path("theirs.csv").write_text("method,coverage,bias\nmine:exact,0.95,0\nmine:narrow,0.5,1\n")
    keys = {"published": {"file": "theirs.csv", "replications": 100}, "replications": 2000}
    run([{"n": 9}], methods=["mine:exact", "mine:narrow"], **keys)
    coverage = Path("results/study/audit.md").read_text().split("## Coverage")[1]
    assert "| mine:narrow | 0.5 |" in coverage
    assert "1 outside the central" in coverage
    assert "Published, with the error of 100 replications" in legend(
        plot_study("study")["summary_intervals"]
    )
    compare_study("study", [10, 20], figures="figures", jobs=1)
    assert Path("figures/study/compare.png").exists()
    assert "| Coverage | 20 |" in Path("results/study/compare.md").read_text()
    assert len(pd.read_csv("results/study/compare.csv").measure.unique()) > 4
    later = Results(load_study(write_methods([{"n": 9}], **keys)), Path("results"))
    assert status_text(later).splitlines()[1].endswith("mine:shaky")


def test_a_precise_proportion_has_the_interval_of_its_error_and_not_of_its_count():
    low, high = ShownEstimate(5e-8, 1e-10, 1000, is_proportion=True).interval()
    assert (high - low) / 2 == pytest.approx(1.96e-10, rel=1e-3)
