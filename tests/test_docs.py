"""Run what the README and the docs tell a reader to run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def blocks(page):
    return re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", page.read_text())


def cases():
    for page in PAGES:
        marks = {mark for language, mark, _ in blocks(page) if language in ("sh", "python")}
        for mark in sorted(marks & {"", "data"}):
            yield pytest.param(page, mark, id=f"{page.name} {mark}".strip())


@pytest.mark.parametrize(("page", "wanted"), list(cases()))
def test_snippets_run_and_print_what_is_shown(page, wanted, request, capsys):
    for file in request.getfixturevalue("public_data").iterdir() if wanted else ():
        Path(file.name).symlink_to(file)
    names, output = {}, None
    for language, mark, body in blocks(page):
        if mark.startswith("file="):
            Path(mark.removeprefix("file=")).write_text(body)
        elif language == "text" and not mark:
            assert output is None or body in output
        elif mark != wanted:
            output = None
        elif language == "python":
            exec(body, names)
            output = capsys.readouterr().out
        elif language == "sh":
            done = subprocess.run(
                ["sh", "-ec", body], env=ENVIRONMENT, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            output = done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = path or page.name
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / path).read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_findings_quote_the_results():
    tables = "".join(path.read_text() for path in ROOT.glob("results/*/table.md"))
    quoted = re.findall(r"\d[\d.e-]* ± [\d.e-]*\d", (ROOT / "docs/findings.md").read_text())
    assert quoted
    assert [value for value in quoted if f" {value} " not in tables] == []
