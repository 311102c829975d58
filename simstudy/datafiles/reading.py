"""Read a table from a file as it was saved, and find the columns that a user names."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from simstudy.datafiles import delimited
from simstudy.datafiles.grid import read_grid
from simstudy.datafiles.options import ReadOptions
from simstudy.datafiles.table import Table, folded
from simstudy.datafiles.typed import read_typed
from simstudy.errors import InputError, nearest
from simstudy.text import listed

__all__ = ["Table", "find_columns", "read_table"]

MAX_FILE_BYTES = 16 * 10**9
MAX_WORKBOOK_BYTES = 200 * 10**6

# How each format starts. PAR1 is also a gene, and so may start a header; text has no such bytes.
_STARTS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1.{0,60}[\0-\x08]",
    "Feather": rb"ARROW1\0",
    "Stata": rb"<stata_dta>|[\x66-\x73][\0-\x02]\x01\0",
    "an R data file": rb"RD[XAB][23]\n|X\n\0\0\0",
    "an SPSS file": rb"\$FL[23]@",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "a tar, Zstandard or 7-Zip archive": rb".{257}ustar[\0 ][0 ][0\0]|\x28\xb5\x2f\xfd|7z\xbc\xaf",
}
_DECOMPRESSORS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}


def read_table(path: Path, **options: Any) -> Table:
    """Read a data file. Its content decides how, not its name.

    Parameters
    ----------
    path
        Delimited text, which may be compressed; a workbook; or a Parquet, Feather or Stata file.
    **options
        `sep`, `encoding`, `decimal`, `missing` (a list), `skip_rows` and `sheet`, as on the
        command line; and `as_text`, the columns that hold labels even if they look like numbers.
    """
    try:
        with ExitStack() as stack:
            return _read(path, ReadOptions(**options), stack)
    except InputError as error:
        problem = str(error)
    except FileNotFoundError:
        neighbours = (other.name for other in path.parent.glob("*"))
        problem = f"there is no such file.{nearest(path.name, neighbours) or ' Check the path.'}"
    except UnicodeError:
        problem = (
            f"it is not valid {options.get('encoding') or 'UTF-8'} text. "
            "Name its encoding with --encoding, such as --encoding cp1252."
        )
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if reason := getattr(error, "strerror", None):
            problem = f"it cannot be read ({reason}). Check the path and its permissions."
        else:
            problem = f"it cannot be unpacked ({error}). Copy or save it again."
    raise InputError(f"{path}: {problem}")


def _read(path: Path, options: ReadOptions, stack: ExitStack) -> Table:
    size = path.stat().st_size
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise InputError(f"it is {kind}. Name a file that holds the table.")
    file: IO[bytes] = stack.enter_context(path.open("rb"))
    format = _format(file)
    if format in _DECOMPRESSORS or (format == "zip" and zipfile.is_zipfile(path)):
        file = stack.enter_context(_DECOMPRESSORS.get(format, _only_member)(file))
        format = _format(file)
    is_workbook = format in ("zip", "workbook")
    if size > (limit := MAX_WORKBOOK_BYTES if is_workbook else MAX_FILE_BYTES):
        remedy = "Save it as CSV" if is_workbook else "Split its columns among several files"
        raise InputError(f"it has {size:,} bytes, and the limit is {limit:,}. {remedy}.")
    if is_workbook:
        from simstudy.datafiles.workbook import read_workbook

        return read_workbook(file, options)
    if options.sheet is not None:
        raise InputError("it is not a workbook, so it has no sheets. Leave out --sheet.")
    if format in ("Parquet", "Feather", "Stata"):
        return read_typed(file, format, options)
    if format != "text":
        raise InputError(f"it is {format}, which is not read. Save the table from it as CSV.")
    text, skipped = delimited.open_text(file, options.encoding), options.skip_rows or 0
    stack.enter_context(text)
    sep = options.sep or delimited.detect_separator(text, skipped)
    notes = []
    if text.encoding == "cp1252" and not options.encoding:
        notes.append("The text is read as Windows-1252; if names look wrong, give --encoding.")
    return read_grid(delimited.text_rows(text, skipped, sep), sep, options, notes)


def _format(file: IO[bytes]) -> str:
    file.seek(0)
    if not (start := file.read(512)):
        raise InputError("it is empty. Save a table in it, with a header row of column names.")
    file.seek(0)
    return next((name for name in _STARTS if re.match(_STARTS[name], start, re.DOTALL)), "text")


def _only_member(file: IO[bytes]) -> IO[bytes]:
    """The one file in a zip archive, or the archive itself if it is a workbook."""
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not re.match(r"__MACOSX/|.*/$", name)]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return file
    if len(names) != 1:
        raise InputError(f"it is an archive of {listed(names)}. Unpack it, and name one file.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a rare kind of compression
        raise zipfile.BadZipFile(error) from None


def find_columns(known: list[str], names: Sequence[str], option: str) -> list[str]:
    """The columns' own names for `names`, which the user typed after `option`."""
    exact = set(known)
    alike = defaultdict(list)
    if not exact.issuperset(names):
        for column in known:
            alike[folded(str(column))].append(column)
    found: list[str] = []
    for name in names:
        matches = [name] if name in exact else alike[folded(name)]
        if len(matches) > 1:
            raise InputError(
                f"{option}: {name!r} could be {' or '.join(map(repr, matches))}. Type one exactly."
            )
        if not matches:
            hint = nearest(name, known) or f" The columns are {listed(list(map(repr, known)))}."
            raise InputError(f"{option}: there is no column {name!r}.{hint}")
        found += matches
    return found
