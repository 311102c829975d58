"""Results as CSV and JSON, written in pieces so that a long table is never held as text."""

import json
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

import pandas as pd

from simstudy.text import as_csv

if TYPE_CHECKING:
    from simstudy.analysis.path_result import CovarianceResult

_ROWS = 20_000


def _pieces(table: pd.DataFrame) -> Iterator[Iterator[tuple]]:
    for start in range(0, len(table), _ROWS):
        part = table.iloc[start : start + _ROWS]
        yield zip(*(part[name].tolist() for name in table), strict=True)


def write_csv(table: pd.DataFrame, output: TextIO) -> None:
    output.write(as_csv([table.columns]))
    output.writelines(map(as_csv, _pieces(table)))


def write_json(table: pd.DataFrame, extras: dict[str, Any], output: TextIO) -> None:
    """One object, whose `table` is a list of rows. NaN and infinity, which JSON lacks, are null."""
    output.write(json.dumps(_plain(extras)).removesuffix("}") + ', "table": [')
    names, separator = table.columns.tolist(), "\n"
    for piece in _pieces(table):
        for row in piece:
            output.write(separator + json.dumps(dict(zip(names, map(_plain, row), strict=True))))
            separator = ",\n"
    output.write("\n]}\n")


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict | pd.Series):
        return {str(key): _plain(item) for key, item in value.items()}
    return value


def path_extras(result: "CovarianceResult", rate: float) -> dict[str, Any]:
    names = "n", "predictors", "set_aside", "sigma", "df", "sigma_source", "skipped", "family"
    return {name: getattr(result, name) for name in names} | {
        "forward_stop": result.forward_stop(rate),
        "global_p_value": result.global_p_value,
        "global_p_value_se": result.global_test.p_value_se,
        "global_log10_p_value": result.global_test.log10_p_value,
    }
