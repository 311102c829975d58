"""Numbers and users' words as text, safe in each place that they are written to."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SMALL, _LARGE = 1e-4, 1e9  # numbers beyond these are written with a power of ten
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "₀₁₂₃₄₅₆₇₈₉"
_MINUS, _TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"
_TO_RAISED = str.maketrans("0123456789-", _RAISED)
_TO_LEVEL = str.maketrans(_RAISED + _LOWERED, "0123456789-0123456789")
_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the \\ that ends a line, these two would be read as its options
    "*": "{*}",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATH = (
    dict(
        zip(
            "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
            (f"\\{name}" for name in _GREEK.split()),
            strict=True,
        )
    )
    | {"<": "<", ">": ">", "±": r"\pm", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "∞": r"\infty"}
    | {_MINUS: "-", _TIMES: r"\times"}
    | {chr(ord("\N{MATHEMATICAL ITALIC SMALL A}") + i): chr(ord("a") + i) for i in range(26)}
    | {chr(ord("\N{MATHEMATICAL ITALIC CAPITAL A}") + i): chr(ord("A") + i) for i in range(26)}
)


def one_line(text: object) -> str:
    """Spell out line breaks and terminal controls."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def for_markdown(text: object) -> str:
    return re.sub(r"([\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", one_line(text))


def for_latex(text: object) -> str:
    """Symbols, which pdfLaTeX cannot read as they are, become mathematics. Nothing else does."""

    def escaped(match: re.Match[str]) -> str:
        found = match[0]
        if match["raised"] or match["lowered"]:
            return f"${'^' if match['raised'] else '_'}{{{found.translate(_TO_LEVEL)}}}$"
        return f"${_MATH[found]}$" if found in _MATH else _LATEX.get(found, found)

    pattern = f"(?P<raised>[{_RAISED}]+)|(?P<lowered>[{_LOWERED}]+)|."
    return re.sub("-(?=-)", "-{}", re.sub(pattern, escaped, one_line(text)))


def typeset(numbers: str) -> str:
    """Our own numbers with true minus signs, infinities and powers of ten."""

    def power(match: re.Match[str]) -> str:
        return f"{_TIMES}10{str(int(match[1])).translate(_TO_RAISED)}"

    return re.sub(r"(?<=\d)e([-+]?\d+)", power, numbers).replace("-", _MINUS).replace("inf", "∞")


def for_spreadsheet(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Floats keep every digit; None and NaN are blank."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows([None if v != v else for_spreadsheet(v) for v in row] for row in rows)
    return output.getvalue()


def aligned(rows: Sequence[Sequence[str]], left: Iterable[int] = ()) -> str:
    """Plain-text columns, flush right but for those in `left`."""
    widths, flush_left = [max(map(len, column)) for column in zip(*rows, strict=True)], set(left)
    return "\n".join(
        "  ".join(
            text.ljust(width) if i in flush_left else text.rjust(width)
            for i, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def with_error(value: float, error: float) -> tuple[str, str]:
    """Round to the error's first digit, or its second where the first is a 1."""
    if math.isnan(value):
        return "-", ""
    if not 1e-13 * abs(value) < error < math.inf:  # a smaller one is rounding alone
        return f"{value:z.4g}", ""
    if not _SMALL <= (size := max(abs(value), error)) < _LARGE:
        power = math.floor(math.log10(size))
        shown, its_error = _to_error(value / 10.0**power, error / 10.0**power)
        return f"{shown}e{power}" if float(shown) else "0", f"{its_error}e{power}"
    return _to_error(value, error)


def _to_error(value: float, error: float) -> tuple[str, str]:
    digits = -math.floor(math.log10(error / 1.95))
    shown = max(digits, 0)
    return f"{round(value, digits):z.{shown}f}", f"{round(error, digits):.{shown}f}"


def p_value_text(log10_p: float) -> str:
    """Three digits, however small: from the logarithm, so never 0."""
    if math.isnan(log10_p):
        return ""
    if log10_p >= -3:
        return f"{10**log10_p:#.3g}"
    if log10_p < -1e12:
        return f"10^({log10_p:.3g})"
    exponent = math.floor(log10_p)
    mantissa, carry = f"{10 ** (log10_p - exponent):.2e}".split("e")
    return f"{mantissa}e{exponent + int(carry):03d}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def counted_range(counts: Sequence[int], noun: str) -> str:
    least = f"{min(counts):,} to " if min(counts) < max(counts) else ""
    return least + counted(max(counts), noun)


def listed(names: Sequence[object], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(one_line, names[:most])) + more


def in_words(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
