"""One sheet of a workbook as a table."""

from collections.abc import Sequence
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from simstudy.datafiles.grid import read_grid
from simstudy.datafiles.options import ReadOptions
from simstudy.datafiles.spelling import is_number, number_text
from simstudy.datafiles.table import Table
from simstudy.errors import InputError, nearest


def read_workbook(file: IO[bytes], options: ReadOptions) -> Table:
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            sheet = (
                _only_sheet(book) if options.sheet is None else _named_sheet(book, options.sheet)
            )
    except CalamineError as error:
        raise InputError(
            f"it cannot be read as a workbook ({error}). "
            "Save it again as xlsx or CSV, without a password."
        ) from None
    first, mark = sheet.start[0] + 1 if sheet.start else 1, options.decimal or "."
    # Without preserve_errors, #DIV/0! would pass for an empty cell.
    values: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    rows = (
        (number, [_cell_text(cell, mark) for cell in cells])
        for number, cells in enumerate(values, first)
        if number > (options.skip_rows or 0)
    )
    notes = [f"The data are from sheet {sheet.name!r}."] if options.sheet is None else []
    return read_grid(rows, None, options, notes)


def _cell_text(cell: object, decimal_mark: str = ".") -> str:
    if isinstance(cell, float):
        return number_text(cell).replace(".", decimal_mark)
    if isinstance(cell, bool):
        return str(cell).upper()  # as the spreadsheet shows it, and saves it in a CSV
    return cell.value if isinstance(cell, CellError) else str(cell)


def _named_sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    for known in book.sheet_names:
        if known.strip().casefold() == name.strip().casefold():
            return book.get_sheet_by_name(known, load_merged_cells=False)
    raise InputError(
        f"--sheet {name!r} is not among its sheets, {', '.join(map(repr, book.sheet_names))}."
        + nearest(name, book.sheet_names)
    )


def _only_sheet(book: CalamineWorkbook) -> CalamineSheet:
    visible = (
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    )
    filled = [sheet for sheet in visible if sheet.start is not None]
    # A cover or a page of notes has no numbers.
    with_data = filled if len(filled) == 1 else list(filter(_has_numbers, filled)) or filled
    if not with_data:
        raise InputError("its sheets are empty or hidden. Save the data in it, or give --sheet.")
    if len(with_data) > 1:
        names = ", ".join(repr(sheet.name) for sheet in with_data)
        raise InputError(f"several sheets hold data: {names}. Choose one with --sheet.")
    return with_data[0]


def _has_numbers(sheet: CalamineSheet) -> bool:
    from_top = sheet.to_python(nrows=200)
    return any(is_number(_cell_text(cell)) for row in from_top for cell in row)
