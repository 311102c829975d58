"""A small study of methods whose measures are known, and ways to read a figure."""

from pathlib import Path

import numpy as np

from tests.projects import write_study

METHODS = """
import numpy as np

def sample(rng, size, *, n, shift=0):
    return {"z": shift + rng.normal(size=size) / n**0.5, "truth": np.full(size, float(shift))}

def exact(z, n, size):
    return {"estimate": z, "se": np.full(size, n**-0.5)}

def narrow(z, n, size, confidence=0.8):
    half = 1.281552 * n**-0.5
    return {"estimate": z + 1, "lower": z - half, "upper": z + half}

def shaky(z, n):
    if z * n**0.5 > 1:
        raise ValueError("<b>too large</b>")
    return {"estimate": z, "lower": z - 1, "upper": np.inf if n < 5 else z + 1}
"""


def write_methods(grid=None, methods=("mine:exact", "mine:narrow", "mine:shaky"), **keys):
    Path("mine.py").write_text(METHODS)
    grids = [{"data": "mine:sample"} | own for own in grid or [{"n": [4, 16, 64]}]]
    return write_study(grids, methods=list(methods), **({"replications": 200} | keys))


def legend(figure):
    return [text.get_text() for box in figure.legends for text in box.texts]


def caption(figure):
    return figure.texts[-1].get_text().replace("\n", " ")


def bars(container, axis=1):
    """The low and the high ends of the intervals that one curve has."""
    return np.array(container.lines[2][0].get_segments())[:, :, axis].T


def level_lines(axes, style="--"):
    return sorted(line.get_ydata()[0] for line in axes.lines if line.get_linestyle() == style)
