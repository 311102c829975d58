from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from simstudy import InputError, load_draws, plot_study, run_study
from tests.projects import write_study
from tests.report.studies import bars, legend, level_lines


def figures_of(grid=None, **keys):
    run_study(write_study(grid, **keys), jobs=1)
    return plot_study("study")


@pytest.mark.parametrize(
    ("grid", "keys", "names"),
    [
        ({"rho": 0}, {"replications": 1}, ["summary", "qq"]),
        ({"design": ["orthogonal", "ar1"]}, {"levels": [0.05, 0.001]}, ["summary", "qq", "size"]),
        ({"rho": 0, "k0": [0, 2], "signal": [0.1, 3]}, {"steps": [1, 2]}, ["summary"]),
        ({"p": 300, "k0": 4, "signal": 0}, {"replications": 20}, ["summary", "qq"]),
        ({"noise": ["t5", "normal"], "rho": 0, "x": "fixed"}, {"statistics": ["max_t"]}, ["qq"]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_any_grid_gets_figures(grid, keys, names):
    figures = figures_of(grid, **keys)
    assert set(names) <= {name.partition("_")[0] for name in figures}
    for figure in figures.values():
        figure.draw_without_rendering()
        assert any(axes.lines for axes in figure.axes)


def test_the_summary_figure_shows_the_estimates_and_the_published_values():
    Path("theirs.csv").write_text("rho,mean\n0,1.2\n0.5,0.9\n")
    published = {"file": "theirs.csv", "replications": 100}
    figure = figures_of(published=published)["summary"]
    summary = run_study("study")
    ours, theirs = figure.axes[0].containers[:2]
    for drawn, values, scale in ((ours, summary["mean"], 1), (theirs, [1.2, 0.9], 15**0.5)):
        low, high = np.array(drawn.lines[2][0].get_segments())[:, :, 1].T
        np.testing.assert_allclose((low + high) / 2, values)
        np.testing.assert_allclose((high - low) / 2, 1.959964 * scale * summary.mean_se, rtol=1e-6)


def test_a_qq_plot_has_few_points_on_the_right_law_with_a_band():
    grid = {"design": "orthogonal"}
    (axes,) = figures_of(grid, replications=200_000, null_steps=2, figures={"kind": "qq"})[
        "qq"
    ].axes
    expected, observed = axes.lines[0].get_data()
    assert len(observed) <= 150
    assert observed[0] == load_draws("study").value.max()
    assert expected[0] == pytest.approx(stats.expon(scale=1 / 2).isf(1 / 200_001))
    top_of_band = axes.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top_of_band == pytest.approx(stats.expon(scale=1 / 2).ppf(0.975 ** (1 / 200_000)))


def test_figures_are_saved_as_png_and_pdf_with_users_words_as_text():
    run_study(write_study(title=r"$\nonsense{$", figures={"kind": "summary", "name": "mine"}))
    plot_study("study", figures="out")
    assert Path("out/study/mine.png").read_bytes().startswith(b"\x89PNG")
    assert Path("out/study/mine.pdf").read_bytes().startswith(b"%PDF")


def test_results_of_another_seed_are_not_plotted():
    run_study(write_study())
    with pytest.raises(InputError, match="no results for this study as it stands"):
        plot_study(write_study(seed=3))


def test_stale_results_and_figures_are_pointed_out(caplog):
    run_study(write_study(figures={"kind": "qq", "name": "old"}))
    plot_study("study", figures="out")
    plot_study(write_study(replications=9000, figures={"kind": "qq"}), figures="out")
    assert "as few as 1,500 replications" in caplog.text
    assert "not drawn this time: old.png" in caplog.text


def test_a_figure_states_what_varies_along_with_x_and_no_wrong_law():
    grids = [{"n": 2 * p, "p": p, "design": "ar1", "sigma": "full"} for p in (5, 10)]
    figure = figures_of(grids, figures={"kind": "summary", "x": "p"})["summary"]
    assert "n in (10, 20)" in figure.texts[-1].get_text()
    assert [text.get_text() for text in figure.legends[0].texts] == ["F law / Nominal level"]


@pytest.mark.parametrize(
    ("signals", "scale"),
    [
        ([0, 0.5, 1, 2, 4, 8], "linear"),
        ([8, 0.5, 2, 1, 4], "log"),
        ([1, 2, 4, 7, 10], "linear"),
        ([0, 0.1, 1, 10, 100], "symlog"),
    ],
)
def test_a_numeric_key_sits_at_its_values(signals, scale):
    grid = {"rho": 0, "k0": 1, "signal": signals}
    keys = {"steps": 1, "statistics": ["covariance", "exact"], "figures": {"x": "signal"}}
    (axes,) = figures_of(grid, replications=50, **keys)["summary"].axes
    assert axes.get_xscale() == scale
    for curve in axes.containers:
        assert list(curve.lines[0].get_xdata()) == sorted(signals)
    assert [float(text.get_text()) for text in axes.get_xticklabels()] == list(axes.get_xticks())
    assert axes.get_xlim()[0] < min(signals) < max(signals) < axes.get_xlim()[1]


@pytest.mark.parametrize("null", [{"k0": 1, "signal": [0, 4]}, {"k0": [0, 1], "signal": 4}])
def test_true_size_is_drawn_only_where_the_steps_null_holds(null):
    figure = {"x": "signal", "panel": "step"}
    first, second = figures_of({"rho": 0} | null, steps=[1, 2], figures=figure)["summary"].axes
    size = run_study("study").query("step == 1")["tail"].iloc[0]
    assert level_lines(first, ":") == [size]
    assert level_lines(second, ":") == []
    assert list(second.containers[0].lines[0].get_xdata()) == [0, 4]


def test_an_estimated_sigma_is_held_against_the_f_law():
    figure = figures_of({"sigma": "full"}, figures={"kind": "summary"})["summary"]
    assert legend(figure) == ["F(2, 14) / Nominal level"]
    lines = [level_lines(axes)[0] for axes in figure.axes[:2]]
    np.testing.assert_allclose(lines, stats.f(2, 14).stats())


def test_bands_of_unlike_laws_are_outlines_that_do_not_merge():
    keys = {"statistics": ["covariance", "covariance_exp"], "figures": {"kind": "qq"}}
    (axes,) = figures_of({"rho": 0, "sigma": "full"}, **keys)["qq"].axes
    tops = [max(edge[:, 1].max() for edge in band.get_segments()) for band in axes.collections]
    expected = [law.ppf(0.975 ** (1 / 1500)) for law in (stats.f(2, 14), stats.expon())]
    np.testing.assert_allclose(tops, expected)


def test_a_qq_plot_says_what_happens_where_tests_are_made():
    figure = {"kind": "qq", "upto": 0.995}
    keys = {"statistics": "stepwise", "replications": 20_000, "figures": figure}
    (axes,) = figures_of({"design": "orthogonal", "p": 10, "rho": None}, **keys)["qq"].axes
    assert max(axes.lines[0].get_xdata()) == pytest.approx(stats.chi2(1).ppf(0.995), abs=1e-3)
    texts = {text.get_text(): text for text in axes.texts}
    assert texts["95%"].get_position()[0] == pytest.approx(3.8415, abs=1e-4)
    share = float(axes.texts[-1].get_text().partition("%")[0]) / 100
    assert abs(share - (1 - 0.95**10)) < 4 * np.sqrt(0.4 * 0.6 / 20_000)


@pytest.mark.filterwarnings("error")
def test_a_conditional_study_shows_tiny_tails_with_their_own_errors_and_no_qq_plot():
    figures = figures_of({"rho": 0}, estimator="conditional", levels=[0.05, 5e-8])
    assert list(figures) == ["summary", "size"]
    tiny = run_study("study").iloc[-1]
    ratios = figures["size"].axes[0]
    low, high = bars(ratios.containers[0])[:, 0] * 5e-8
    assert (high - low) / 2 == pytest.approx(1.96 * tiny.tail_se, rel=0.01)
    assert ratios.get_yscale() == "log"
    shown = Path("results/study/table.md").read_text().split("| 5e-08 |")[1].split("|")[2]
    value, error = map(float, shown.split("±"))
    assert len(shown) < 25
    assert (value, error) == pytest.approx((tiny["tail"], tiny.tail_se), abs=tiny.tail_se / 3)
