"""Tables as LaTeX to \\input, with booktabs rules and their notes beneath."""

from collections.abc import Iterator

from simstudy.report.sheet import Sheet, Table, lines_of, without_repeats
from simstudy.text import for_latex, one_line

_MOST_LINES = 44  # a longer table goes on in another tabular, so that a page can end between

_OPENING = r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}"
# A tabular is set in a box, so that one wider than the text can be scaled to it.
_PLACING = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
    r"\noindent\makebox[\linewidth]{\usebox0}\par\medskip",
)


def as_latex(sheet: Sheet) -> str:
    output = [
        f"% {one_line(sheet.title)}",
        r"% Needs \usepackage{booktabs}. With graphicx too, a wide table is scaled to fit.",
        _OPENING,
    ]
    for table in sheet.tables:
        for body in _bodies(table):
            output += [r"\sbox0{%", *_head(table), *body, r"\bottomrule", r"\end{tabular}}"]
            output += _PLACING
    notes = "\n".join(map(for_latex, sheet.notes))
    output += [rf"\noindent\parbox{{\linewidth}}{{{notes}}}\par", r"\endgroup", ""]
    return "\n".join(output)


def _line(cells: list[str]) -> str:
    return " & ".join(map(for_latex, cells)) + r" \\"


def _across(table: Table, text: str, face: str) -> str:
    return rf"\multicolumn{{{len(table.header)}}}{{l}}{{\{face}{{{for_latex(text)}}}}} \\"


def _head(table: Table) -> list[str]:
    first, size = len(table.stub), len(table.measures)
    lines = [rf"\begin{{tabular}}{{{'l' * first}{'r' * size * len(table.groups)}}}"]
    if table.heading:
        lines.append(_across(table, table.heading, "textbf"))
    lines.append(r"\toprule")
    if any(table.groups):
        spans = [rf"\multicolumn{{{size}}}{{c}}{{{for_latex(group)}}}" for group in table.groups]
        starts = range(first + 1, len(table.header) + 1, size)
        lines.append(" & ".join([*[""] * first, *spans]) + r" \\")
        lines.append(" ".join(rf"\cmidrule(lr){{{at}-{at + size - 1}}}" for at in starts))
    return [*lines, _line(table.header)]


def _bodies(table: Table) -> Iterator[list[str]]:
    """The lines of each tabular. A section is split only if it is too long for one of its own."""
    body: list[str] = []
    for title, rows in table.sections.items():
        each = max(len(lines_of(row)) for row in rows)
        pieces = -(-len(rows) * each // _MOST_LINES)
        size = -(-len(rows) // pieces)
        for start in range(0, len(rows), size):
            lines = [r"\midrule", *([_across(table, title, "textit")] if title else [])]
            for row in without_repeats(rows[start : start + size], len(table.stub)):
                lines += map(_line, lines_of(row))
            if body and len(body) + len(lines) > _MOST_LINES:
                yield body
                body = []
            body += lines
    yield body
