"""The look of every figure, and saving one."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.backend_bases import RendererBase

from simstudy.errors import InputError
from simstudy.files import write_whole
from simstudy.text import one_line

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>"
GREY = "0.4"

_STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
}
# These are read as a file is written. Journals refuse the default Type 3 fonts, and an SVG's ids
# are random without a salt.
_IN_FILES: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "simstudy"}
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_TYPEFACE = ("font.family", "font.sans-serif", "font.serif")
_OF_SAVING = ("savefig.", "pdf.", "ps.", "svg.", "pgf.")


class Figure(matplotlib.figure.Figure):
    """Keeps its look whoever draws or saves it, and shows itself in a notebook without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        with styled(keep=_OF_SAVING):  # ticks are made only now, from the settings in force
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        """As Matplotlib's, but with TrueType fonts and no date, so that equal figures are equal."""
        # A PdfPages embeds its fonts later, as it closes, and the two steps must agree on the type.
        is_book = hasattr(fname, "savefig")
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        kind = (options.get("format") or suffix).lower()
        if _UNDATED.get(kind):
            options["metadata"] = _UNDATED[kind] | (options.get("metadata") or {})
        with styled(keep=_OF_SAVING), mpl.rc_context({} if is_book else _IN_FILES):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=110)


@contextmanager
def styled(keep: tuple[str, ...] = ()) -> Iterator[None]:
    """Of the user's own settings, such as `text.usetex`, only the typeface and `keep` hold."""
    kept = {key: mpl.rcParams[key] for key in mpl.rcParams if key.startswith((*_TYPEFACE, *keep))}
    with mpl.style.context("default"), mpl.rc_context(_STYLE | kept):
        yield


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def look(index: int, count: int) -> dict[str, Any]:
    """A colour and a marker, so that series stay apart in black and white too."""
    many = mpl.colormaps["viridis"](np.linspace(0, 0.9, count))
    colour = COLOURS[index] if count <= len(COLOURS) else many[index]
    return {"color": colour, "marker": MARKERS[index % len(MARKERS)]}


def plain(text: object) -> str:
    """Keep users' words from being read as mathematics."""
    return one_line(text).replace("$", r"\$")


def check_format(path: Path) -> str:
    if (kind := path.suffix.lower().lstrip(".")) not in _UNDATED:
        raise InputError(f"{path}: a figure's name must end in .png, .pdf or .svg.")
    return kind


def save(figure: Figure, *paths: Path) -> None:
    """Save in each path's format. The layout is worked out once."""
    engine = figure.get_layout_engine()
    for path in paths:
        write_whole(path, render(figure, check_format(path)))
        figure.set_layout_engine("none")
    figure.set_layout_engine(engine)


def render(figure: Figure, kind: str, dpi: int = 170) -> bytes:
    output = io.BytesIO()
    with styled():
        figure.savefig(output, format=kind, dpi=dpi)
    return output.getvalue()
