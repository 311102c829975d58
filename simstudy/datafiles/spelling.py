"""How numbers are written. The patterns suit both `re` and Arrow's RE2."""

import re

MINUS_SIGN = "\u2212"
GAPS = " '\u00a0\u202f\u2019"  # between thousands, with either decimal mark
OTHER_MARK = {".": ",", ",": "."}

_SIGN = f"[-+{MINUS_SIGN}]?"
_LEAD = "[1-9][0-9]{0,2}"


def _ungrouped(mark: str) -> str:
    digits = f"[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"{_SIGN}(?:(?:{digits})(?:[eE]{_SIGN}[0-9]+)?|(?i:inf|infinity))"


def number_pattern(mark: str) -> str:
    """Numbers with this decimal mark, such as 1.5 and 1,234.5, or 1,5 and 1.234,5."""
    grouped = f"{_SIGN}{_LEAD}(?:[{OTHER_MARK[mark]}{GAPS}][0-9]{{3}})+(?:[{mark}][0-9]+)?"
    return f"{_ungrouped(mark)}|{grouped}"


PLAIN = _ungrouped(".").replace(MINUS_SIGN, "")  # what `float` reads
ANY_NUMBER = f"{number_pattern('.')}|{number_pattern(',')}"
AMBIGUOUS = f"{_SIGN}{_LEAD}[.,][0-9]{{3}}"  # a little over one, or a little over a thousand

is_number = re.compile(ANY_NUMBER).fullmatch


def number_text(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(value).removesuffix(".0")
