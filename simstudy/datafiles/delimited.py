"""Rows of a text file with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, TextIO

from simstudy.datafiles.table import Row
from simstudy.errors import InputError

MAX_LINE_CHARACTERS = 10**8

# In order of preference. A table has too few words to tell one code page from another:
# given a free choice, charset-normalizer reads a Western "µg" as Chinese.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_NOT_TEXT = (
    "it is not a text table, a workbook, or a Parquet or Stata file. Save it as CSV or xlsx; "
    "if it is text, name its encoding with --encoding."
)


def open_text(file: IO[bytes], encoding: str | None) -> TextIO:
    if encoding is None:
        from charset_normalizer import from_bytes

        sample = bytearray(file.read(2**22))
        while sample[-1] > 127 and (more := file.read(4)):  # end on a whole character
            sample += more
        file.seek(0)
        # No threshold: columns of symbols are not the prose that it is meant for.
        matches = from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
        )
        if not matches:
            raise InputError(_NOT_TEXT)
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index)
        encoding = encoding.replace("ascii", "utf_8")  # accents may come after the sample
    return io.TextIOWrapper(file, encoding)


def detect_separator(file: TextIO, skipped: int) -> str:
    starts = (line[:300].rstrip(" ") for _, line in _lines(file, skipped, None))
    sample = "\n".join(islice(filter(str.strip, starts), 25))
    file.seek(0)
    present = [sep for sep in ",;\t| " if sep in sample] or [","]
    if len(present) == 1:  # nothing to choose, and importing CleverCSV takes a tenth of a second
        return present[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None:
        raise InputError("the separator between its cells is not clear. Name it with --sep.")
    return dialect.delimiter or ","  # a single column has none


def text_rows(file: TextIO, skipped: int, sep: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = _lines(file, skipped, sep)
    for number, line in lines:
        if '"' not in line:  # three times as fast as the csv module, on long numbers
            yield number, line.split(None if sep == " " else sep)
            continue
        # A quoted cell may go on over further lines, which the reader then takes.
        source = chain([line + "\n"], (later + "\n" for _, later in lines))
        try:
            yield (
                number,
                next(csv.reader(source, delimiter=sep, skipinitialspace=True, strict=True)),
            )
        except csv.Error:
            raise InputError(
                f"line {number} has a quotation mark that does not close at the end of its cell. "
                f"Mend the quotes or, if {sep!r} is not the separator, give --sep."
            ) from None


def _lines(file: TextIO, skipped: int, sep: str | None) -> Iterator[tuple[int, str]]:
    # A spreadsheet that took the file for another kind of CSV pads lines with its own separator.
    padding = " \n" + ",;".replace(sep or ",;", "")
    lines = enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1)
    for number, line in islice(lines, skipped, None):
        if "\0" in line:
            raise InputError(_NOT_TEXT)
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(
                f"line {number} has {MAX_LINE_CHARACTERS:,} characters or more. "
                "Split the columns among several files."
            )
        line = line.removeprefix("\ufeff")  # the byte-order mark
        yield number, (line.replace("\t", " ") if sep == " " else line).rstrip(padding)
