"""Tables as text in cells, and those tables for a terminal and as Markdown."""

from dataclasses import dataclass, field

from simstudy.text import aligned, for_markdown, one_line

Entry = tuple[str, str]  # a value, and its standard error or nothing
BLANK = ("", "")


@dataclass
class SheetTable:
    """Each row has the `stub` columns, and then the `measures` for each of the `groups`."""

    stub: list[str]
    measures: list[str]
    sections: dict[str, list[list[Entry]]]
    groups: list[str] = field(default_factory=lambda: [""])
    heading: str = ""

    @property
    def header(self) -> list[str]:
        return [*self.stub, *self.measures * len(self.groups)]


@dataclass
class Sheet:
    """Tables that share a title and notes."""

    title: str
    tables: list[SheetTable]
    notes: list[str]


def lines_of(row: list[Entry]) -> list[list[str]]:
    """Errors go beneath their values, where ± would make a table too wide."""
    values, errors = [value for value, _ in row], [f"({e})" if e else "" for _, e in row]
    return [values, errors] if any(errors) else [values]


def as_text(sheet: Sheet) -> str:
    parts = [one_line(sheet.title), *map(_text_table, sheet.tables)]
    return "\n\n".join([*parts, "\n".join(map(one_line, sheet.notes))]).rstrip() + "\n"


def _text_table(table: SheetTable) -> str:
    body = {
        title: [list(map(one_line, line)) for row in rows for line in lines_of(row)]
        for title, rows in table.sections.items()
    }
    cells = [list(map(one_line, table.header)), *(line for part in body.values() for line in part)]
    size, first = len(table.measures), len(table.stub)
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    banner = " " * sum(widths[:first])
    for i, group in enumerate(map(one_line, table.groups) if any(table.groups) else ()):
        at = first + i * size
        room = max(sum(widths[at : at + size]), len(group) + 6)
        cells[0][at] = cells[0][at].rjust(room - 2 - sum(widths[at + 1 : at + size]))
        banner += f" {group} ".center(room - 2, "-") + "  "
    header, *lines = aligned(cells, left=range(first)).split("\n")
    output = [*filter(None, [one_line(table.heading), banner.rstrip()]), header]
    for title, part in body.items():
        output += ["", one_line(title)] if title else []
        output += lines[: len(part)]
        del lines[: len(part)]
    return "\n".join(output)


def as_markdown(sheet: Sheet) -> str:
    parts = [f"# {for_markdown(sheet.title)}"]
    for table in sheet.tables:
        if table.heading:
            parts.append(f"## {for_markdown(table.heading)}")
        for title, rows in table.sections.items():
            if title:
                parts.append(f"{'###' if table.heading else '##'} {for_markdown(title)}")
            parts.append(_markdown_table(table, rows))
    return "\n\n".join([*parts, *map(for_markdown, sheet.notes)]) + "\n"


def _markdown_table(table: SheetTable, rows: list[list[Entry]]) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(for_markdown, cells))} |"

    measures = [f"{group}: {m}" if group else m for group in table.groups for m in table.measures]
    rule = "|" + ":--|" * len(table.stub) + "--:|" * len(measures)
    body = [line([f"{v} ± {e}" if e else v for v, e in row]) for row in rows]
    return "\n".join([line([*table.stub, *measures]), rule, *body])
