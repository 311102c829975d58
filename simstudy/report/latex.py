"""Tables as LaTeX to \\input, with booktabs rules and their notes beneath."""

import math
from collections.abc import Iterator

from simstudy.report.sheet import BLANK, Entry, Sheet, SheetTable, lines_of
from simstudy.text import for_latex, one_line

_MOST_LINES = 46  # a longer table goes on in another tabular, so that a page can end between
_LETTERS_ACROSS = 84  # about what fits in the text of an article

_OPENING = r"\begingroup\footnotesize\setlength{\tabcolsep}{4pt}"
# A tabular is set in a box, so that one wider than the text can be scaled to it.
_PLACING = (
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
    r"\smallskip\noindent\makebox[\linewidth]{\usebox0}\par",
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
    output.append(rf"\nobreak\smallskip\noindent\parbox{{\linewidth}}{{{notes}}}\par")
    return "\n".join([*output, r"\endgroup", ""])


def _line(cells: list[str]) -> str:
    return " & ".join(map(for_latex, cells)) + r" \\"


def _across(table: SheetTable, text: str, face: str) -> str:
    return rf"\multicolumn{{{len(table.header)}}}{{l}}{{\{face}{{{for_latex(text)}}}}} \\"


def _head(table: SheetTable) -> list[str]:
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


def _bodies(table: SheetTable) -> Iterator[list[str]]:
    """The lines of each tabular. A section is split only if it is too long for one of its own."""
    lay_out = _beside if _has_room_beside(table) else lines_of
    body: list[str] = []
    for title, rows in table.sections.items():
        pieces = math.ceil(sum(len(lay_out(row)) for row in rows) / _MOST_LINES)
        size = math.ceil(len(rows) / pieces)
        for start in range(0, len(rows), size):
            lines = [r"\midrule", *([_across(table, title, "textit")] if title else [])]
            for row in _without_repeats(rows[start : start + size], len(table.stub)):
                lines += map(_line, lay_out(row))
            if body and len(body) + len(lines) > _MOST_LINES:
                yield body
                body = []
            body += lines
    yield body


def _beside(row: list[Entry]) -> list[list[str]]:
    return [[f"{value} ({error})" if error else value for value, error in row]]


def _has_room_beside(table: SheetTable) -> bool:
    """For each error to stand beside its value, and not beneath it."""
    lines = [_beside(row)[0] for rows in table.sections.values() for row in rows]
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *lines, strict=True)]
    return sum(widths) <= _LETTERS_ACROSS


def _without_repeats(rows: list[list[Entry]], stub: int) -> list[list[Entry]]:
    """Leading keys are left blank until they change. One that does not apply is a dash."""
    found, previous = [], None
    for row in rows:
        keys = [entry if entry[0] else ("\N{EN DASH}", "") for entry in row[:stub]]
        same = next((i for i in range(stub) if not previous or keys[i] != previous[i]), 0)
        found.append([*[BLANK] * same, *keys[same:], *row[stub:]])
        previous = keys
    return found
