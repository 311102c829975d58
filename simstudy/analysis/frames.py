"""Columns of labels for result tables, which may repeat a few words millions of times."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd


def take_labels(labels: Sequence[Hashable], positions: np.ndarray) -> Any:
    """A column that keeps the labels' own type, which pandas infers once rather than row by row."""
    return pd.Index(labels, tupleize_cols=False).array.take(positions)
