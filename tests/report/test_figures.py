from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from simstudy import InputError, load_draws, plot_study, run_study
from tests.projects import write_study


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
