import io
from itertools import pairwise
from pathlib import Path

import matplotlib as mpl
import pytest
from matplotlib.backends.backend_pdf import PdfPages

from simstudy import plot_study, run_study
from tests.report.studies import caption, legend, write_methods

HOSTILE = {
    "text.usetex": True,
    "text.latex.preamble": r"\usepackage{no-such-package}",
    "text.parse_math": False,
    "text.color": "white",
    "font.size": 40,
    "xtick.labelsize": 30,
    "axes.facecolor": "black",
    "figure.autolayout": True,
    "errorbar.capsize": 9,
    "pdf.fonttype": 3,
}


def drawn(**figure):
    figures = {"measures": "bias"} | figure
    run_study(write_methods(title="50% of $a_b$ & #1", figures=figures), jobs=1)
    return plot_study("study")["summary"]


def saved(figure, kind):
    figure.savefig(output := io.BytesIO(), format=kind)
    return output.getvalue()


@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
def test_a_users_settings_change_no_byte_when_they_save(kind, monkeypatch):
    usual = saved(drawn(), kind)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")  # another day
    with mpl.rc_context(HOSTILE):
        assert saved(drawn(), kind) == usual
        assert mpl.rcParams["text.usetex"]


def test_nor_when_we_save():
    drawn()
    plot_study("study", figures="usual")
    with mpl.rc_context(HOSTILE | {"savefig.bbox": "tight", "savefig.transparent": True}):
        plot_study("study", figures="hostile")
    for name in ("summary.png", "summary.pdf"):
        assert Path("hostile/study", name).read_bytes() == Path("usual/study", name).read_bytes()


def test_a_saved_figure_embeds_truetype_fonts():
    drawn().savefig("mine.pdf", bbox_inches="tight")
    assert b"/FontFile2" in Path("mine.pdf").read_bytes()
    assert b"/Type3" not in Path("mine.pdf").read_bytes()


def test_in_a_book_of_figures_the_text_is_encoded_for_the_fonts_that_it_embeds():
    with mpl.rc_context({"pdf.compression": 0}), PdfPages("book.pdf") as book:
        book.savefig(drawn(title="QQQQ"))
    assert b"/Type3" in Path("book.pdf").read_bytes()
    assert b"\0Q" not in Path("book.pdf").read_bytes()  # two bytes a letter is TrueType's


def test_a_figure_takes_a_title_labels_and_a_size():
    labels = {"n": "Sample size", "mine:exact": "Ours", "bias": "Error"}
    figure = drawn(title="Figure 2", labels=labels, size=[4, 3.5], nominal={"bias": 0.5})
    assert figure.get_suptitle() == "Figure 2"
    assert list(figure.get_size_inches()) == [4, 3.5]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("Sample size", "Error")
    assert legend(figure) == ["Ours", "narrow", "shaky", "Nominal"]
    assert "200 replications" in caption(figure)
    assert not drawn(title="", caption="").texts


@pytest.mark.parametrize("inches", [(3.3, 3), (7, 9)])
def test_caption_legend_and_panels_stay_apart_and_on_the_page(inches):
    figure = drawn(size=[inches[0], 5])
    figure.set_size_inches(inches)
    figure.draw_without_rendering()
    parts = [figure.texts[-1], figure.legends[0], figure.axes[0], figure.texts[0]]
    boxes = [part.get_tightbbox() for part in parts]
    assert all(low.y1 <= high.y0 + 1 for low, high in pairwise(boxes))
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)
