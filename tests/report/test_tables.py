import math
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstudy import InputError, plot_study, run_study
from simstudy.text import p_value_text, with_error
from tests.projects import SUMMARY, write_study
from tests.report.studies import write_methods


def table(suffix):
    return Path(f"results/study/table.{suffix}").read_text()


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (1.00637, 0.0037, ("1.006", "0.004")),
        (1.41234, 0.0171, ("1.412", "0.017")),
        (0.064149, 0.00078, ("0.0641", "0.0008")),
        (12345.6, 230, ("12300", "200")),
        (-0.0004, 0.03, ("0.00", "0.03")),
        (1.23456e-7, 1.2e-9, ("1.235e-7", "0.012e-7")),
        (1.0, 1e-17, ("1", "")),
        (math.inf, math.nan, ("inf", "")),
        (math.nan, math.nan, ("-", "")),
    ],
)
def test_values_are_rounded_to_their_errors(value, error, shown):
    assert with_error(value, error) == shown


@given(st.floats(-1e6, 0))
def test_a_p_value_keeps_three_digits_however_small(log10_p):
    mantissa, _, exponent = p_value_text(log10_p).partition("e")
    assert math.log10(float(mantissa)) + int(exponent or 0) == pytest.approx(log10_p, abs=0.003)


def test_the_layout_is_the_papers():
    designs = ["exchangeable", "ar1", "block"]
    summary = run_study(write_study({"p": [4, 6], "design": designs}))
    assert re.findall("## (.*)", table("md")) == ["n = 20, p = 4", "n = 20, p = 6"]
    last = table("md").split("| 0.5 | ")[-1].splitlines()[0].strip(" |").split(" | ")
    rows = summary.query("p == 6 and rho == 0.5").set_index("design").loc[designs]
    pairs = [
        with_error(row[m], row[f"{m}_se"])
        for _, row in rows.iterrows()
        for m in ("mean", "variance", "tail")
    ]
    assert last == [f"{value} ± {error}" for value, error in pairs]
    assert " & ".join(["0.5", *(value for value, _ in pairs)]) in table("tex")
    assert " & ".join(["", *(f"({error})" for _, error in pairs)]) in table("tex")


def test_the_summary_has_its_columns_in_order():
    run_study(write_study())
    assert SUMMARY.read_text().startswith(
        "n,p,rho,design,blocks,k0,signal,sigma,x,noise,statistic,step,level,replications,used,"
        "mean,mean_se,variance,variance_se,tail,tail_se,seed,sampler,"
    )


def test_no_hits_reads_as_a_limit_not_as_zero():
    run_study(write_study(levels=1e-12))
    assert "<0.0026" in table("md")


def test_users_words_stay_text():
    Path("mine.py").write_text("def test(X, y, *, word):\n    return abs(y[0]) % 1\n")
    grid = {"word": ["=1+1", r"$a_b|\input{x}"]}
    run_study(
        write_study(grid, statistics="mine:test", replications=3, title="<b>50% & up"), jobs=1
    )
    assert ",'=1+1," in SUMMARY.read_text()
    assert r"\$a_b\|\\input{x}" in table("md")
    assert r"# \<b\>50% \& up" in table("md")
    assert r"\$a\_b\textbar{}\textbackslash{}input\{x\}" in table("tex")


def test_cells_that_differ_only_in_a_blank_stay_apart():
    Path("mine.py").write_text("def test(X, y, *, size=0.25):\n    return size\n")
    grid = {"n": 9, "p": 2, "design": "ar1"}
    run_study(
        write_study([grid, grid | {"size": 0.75}], statistics="mine:test", replications=3), jobs=1
    )
    assert re.findall(r"\| (\S*) \| (0.\d5) \|", table("md")) == [("", "0.25"), ("0.75", "0.75")]
    assert "size =" not in table("md")
    assert len(plot_study("study")["qq"].axes[0].lines) == 3


@given(st.floats(-1e12, 1e12), st.floats(0, 1e12))
def test_a_rounded_value_is_near_the_true_one_and_never_minus_zero(value, error):
    shown, _ = with_error(value, error)
    assert abs(float(shown) - value) <= max(error / 3, 1e-3 * abs(value))
    assert float(shown) != 0 or not shown.startswith("-")


def test_a_table_of_power_has_no_moments_unless_it_asks():
    power = {"k0": 1, "signal": [0, 3], "rho": 0}
    run_study(write_study(power, steps=1))
    assert "| signal | Rejection rate |\n" in table("md")
    run_study(write_study(power, steps=1, columns=["Tail", "mean"], labels={"tail": "Power"}))
    assert "| signal | Power | Mean |\n" in table("md")
    with pytest.raises(InputError, match="columns must be one of mean"):
        run_study(write_study(columns="bias"))


def test_latex_has_booktabs_symbols_and_notes_that_print():
    run_study(write_study(levels=[0.05, 5e-8], columns="tail"))
    printed = "".join(line for line in table("tex").splitlines() if not line.startswith("%"))
    for part in (r"\toprule", r"$\rho$ & level", r"5$\times$10$^{-8}$", "$n$ = 20", "Monte-Carlo"):
        assert part in printed


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_whatever_users_call_things():
    names = [r"\undefined{ 50% #1 & a_b^c ~", "[Δβ ≤ 1] *é", "$x$ -- `y"]
    methods = [{"use": "mine:shaky", "name": name} for name in names]
    grid = [{"n": list(range(3, 13))}]
    study = write_methods(grid, methods, reference=names[0], title=names[0], replications=20)
    run_study(study, jobs=1)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(preamble + r"\input{results/study/table.tex}\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
