"""What a user may say about a file, in place of having it worked out."""

from collections.abc import Sequence

from simstudy.datafiles.missing import Missing
from simstudy.datafiles.table import folded
from simstudy.errors import InputError

_MARKS = {"comma": ",", "point": ".", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions:
    def __init__(
        self,
        sep: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        missing: Sequence[str] | None = None,
        skip_rows: int | None = None,
        sheet: str | None = None,
        as_text: Sequence[str] | None = None,
    ) -> None:
        # Labels that look like numbers: as floats, long IDs would merge, and so would 1.1 and 1.10.
        self._as_text = set(map(folded, as_text or ()))
        self.sep = sep and _MARKS.get(sep.lower(), sep)
        self.decimal = decimal and _MARKS.get(decimal.lower(), decimal)
        self.encoding, self.skip_rows, self.sheet = encoding, skip_rows, sheet
        self.missing = Missing(missing or ())
        if self.sep is not None and (
            len(self.sep) != 1 or self.sep.isalnum() or self.sep in '".\r\n\0'
        ):
            raise InputError(
                f"--sep {sep!r} is not a separator. Give one character, such as ';', "
                "or one of comma, semicolon, tab and space."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal {decimal!r} is not a decimal mark. Give point or comma.")
        if skip_rows is not None and not 0 <= skip_rows < 10**9:
            raise InputError(f"--skip-rows counts the rows above the header; {skip_rows} cannot.")
        try:
            "".encode("utf-8" if encoding is None else encoding)  # also refuses codecs such as hex
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding {encoding!r} is not a known encoding. Try utf-8, utf-16 or cp1252."
            ) from None

    def text_columns(self, names: Sequence[str]) -> list[int]:
        """The positions of the columns to keep as they are written."""
        wanted = self._as_text
        return [at for at, name in enumerate(names if wanted else ()) if folded(name) in wanted]
