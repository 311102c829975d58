import base64
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from simstudy import InputError, plot_study, run_study
from simstudy.report.page import report_study
from simstudy.text import with_error
from tests.projects import STORE, contents, simstudy, write_study
from tests.report.studies import write_methods


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    @property
    def pictures(self):
        found = [link.partition("base64,")[2] for link in self.links if link.startswith("data:")]
        return [ElementTree.fromstring(base64.b64decode(item)) for item in found]


def audited_study(**keys):
    Path("theirs.csv").write_text("rho,mean\n0,1.25\n")
    return write_study(published={"file": "theirs.csv", "replications": 100}, **keys)


def test_a_report_has_every_part_and_needs_nothing_else():
    summary = run_study(audited_study(title="Mine"), jobs=1)
    page = Page(report_study("study"))
    value, error = with_error(summary["tail"][1], summary.tail_se[1])
    for words in (
        "20 observations; 5 predictors; a correlation of 0 or 0.5",
        f"{value} ±\N{NO-BREAK SPACE}{error}",
        "Of 1 published value",
        "No replication failed.",
        "numpy",
    ):
        assert words in page.text
    assert len(page.pictures) == len(page.links) == 2
    assert str(Path.cwd()) not in page.text
    assert (
        report_study("study", output="again.html").read_bytes() == Path("report.html").read_bytes()
    )


def test_users_words_and_error_messages_stay_text():
    title = "<script>alert(1)</script> {{ 7 * 7 }} $x$ \"'"
    methods = [{"use": "mine:shaky", "name": "<i>mine</i>"}]
    figure = {"measures": "bias", "title": '"><u>'}
    labels = {"n": "<em>"}
    run_study(write_methods(methods=methods, title=title, figures=figure, labels=labels), jobs=1)
    page = Page(report_study("study"))
    assert not page.tags & {"script", "i", "b", "u", "em"}
    for words in (title, "<i>mine</i>", "ValueError: <b>too large</b>", "<em> = 4, 16 or 64"):
        assert words in page.text


def test_shared_results_without_draws_lose_only_what_needs_them(caplog):
    run_study(audited_study(), jobs=1)
    whole = Page(report_study("study"))
    shutil.rmtree(STORE)
    before = contents("results")
    assert list(plot_study("study")) == ["summary"]
    assert "Left out, as QQ plots need draws" in caplog.text
    page = Page(report_study("study"))
    assert page.links == whole.links[:1]
    assert "Left out, as QQ plots need draws" in page.text
    assert page.text.split("Results")[-1] == whole.text.split("Results")[-1]
    assert contents("results") == before
    for name in ("audit.csv", "provenance.yaml"):
        Path("results/study", name).unlink()
    text = Page(report_study("study")).text
    assert "1 of 1 published values are not audited" in text
    assert "provenance is left out" in text


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("study.yaml", "is an input of study"),
        ("theirs.csv", "is an input of study"),
        ("link.html", "is an input of study"),
        ("results/study/summary.csv", "ends in .html"),
    ],
)
def test_a_report_overwrites_no_input_and_no_result(output, message):
    run_study(audited_study(), jobs=1)
    Path("link.html").symlink_to("theirs.csv")
    before = contents(".")
    with pytest.raises(InputError, match=message):
        report_study("study", output=output)
    assert contents(".") == before


def test_the_command_takes_several_studies_and_refuses_one_never_run():
    run_study(write_methods(name="first", figures={"measures": "bias"}), "kept", jobs=1)
    write_methods(name="second", title="The second", figures={"measures": "bias"})
    arguments = ["report", "first", "second", "--results", "kept", "--output", "out/both.html"]
    assert "simstudy run second.yaml" in simstudy(*arguments, status=2).stderr
    assert not Path("out").exists()
    run_study("second", "kept", jobs=1)
    simstudy(*arguments)
    page = Page("out/both.html")
    assert "2. The second" in page.text
    assert len(page.pictures) == 2
