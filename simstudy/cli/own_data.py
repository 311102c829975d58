"""The command that tests a user's own data."""

import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from simstudy.errors import InputError


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def _names(help: str) -> Any:
    return Option(metavar="A,B", help=help)


def test(
    file: Annotated[Path, Argument(help="Delimited text, xlsx, Parquet or Stata.")],
    response: Annotated[list[str] | None, _names("The column to explain.")] = None,
    responses: Annotated[
        Path | None, Option(metavar="FILE", help="Many outcomes: a column each, the same rows.")
    ] = None,
    predictors: Annotated[list[str] | None, _names("The columns to test.  [default: all]")] = None,
    exclude: Annotated[list[str] | None, _names("Columns to leave out.")] = None,
    covariates: Annotated[list[str] | None, _names("Columns to adjust for, not test.")] = None,
    sigma: Annotated[
        str | None,
        Option(metavar="S", help="The noise's standard deviation; full, cv or cv_refit."),
    ] = None,
    steps: Annotated[int | None, Option(metavar="K", help="Stop after K steps.")] = None,
    fdr: Annotated[float, Option(metavar="Q", help="The rate that ForwardStop holds.")] = 0.1,
    penalty: Annotated[
        str | None, Option(metavar="LAMBDA", help="Give intervals at this penalty, or auto.")
    ] = None,
    confidence: Annotated[float, Option(metavar="C", help="Of those intervals.")] = 0.9,
    intercept: Annotated[bool, Option(help="Centre the data.")] = True,
    scale: Annotated[bool, Option(help="Scale the predictors to unit length.")] = True,
    seed: Annotated[int, Option(metavar="N", help="For folds and Monte-Carlo parts.")] = 0,
    format: Annotated[Format, Option(case_sensitive=False, help="Of the output.")] = Format.table,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Save a figure: .png, .pdf or .svg.")
    ] = None,
    plot_step: Annotated[
        int | None, Option(metavar="K", help="Also draw the two fits that step K compares.")
    ] = None,
    sep: Annotated[str | None, Option(help="The separator, if it is ambiguous.")] = None,
    encoding: Annotated[str | None, Option(help="The text encoding, likewise.")] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="The decimal mark, likewise: point or comma.")
    ] = None,
    missing: Annotated[
        list[str] | None, _names("More values that mean missing; none keeps NA and -999 as data.")
    ] = None,
    skip_rows: Annotated[
        int | None, Option(metavar="N", help="The number of rows above the header.")
    ] = None,
    complete_rows: Annotated[
        bool, Option("--complete-rows", help="Leave out incomplete rows, even if most are.")
    ] = False,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
) -> None:
    """Give p-values for the predictors in a data file."""
    from simstudy.analysis import export, options
    from simstudy.analysis.columns import read_columns

    options.proportion("--fdr", fdr)
    if penalty is not None and (steps is not None or plot_step is not None):
        raise InputError("--penalty gives one model, so it has no steps. Leave one of them out.")
    if plot_step is not None and plot is None:
        raise InputError("--plot-step needs --plot FILE.")
    if plot is not None:
        from simstudy import style

        style.check_format(plot)
        if plot.exists() and any(f and f.exists() and plot.samefile(f) for f in (file, responses)):
            raise InputError(f"--plot {plot} would overwrite the data. Choose another name.")
    typed = {
        "--exclude": exclude,
        "--response": response,
        "--covariates": covariates,
        "--predictors": predictors,
    }
    reading = {
        "sep": sep,
        "encoding": encoding,
        "decimal": decimal,
        "missing": missing,
        "skip_rows": skip_rows,
        "sheet": sheet,
    }
    X, y, others = read_columns(file, responses, typed, reading, complete_rows=complete_rows)
    adjusted = others.get("--covariates")
    shared: dict[str, Any] = {"intercept": intercept, "scale": scale, "seed": seed}
    if plot is not None and y.ndim == 2:
        raise InputError("--plot draws one outcome. Name it with --response.")
    if penalty is None:
        from simstudy.analysis.covariance import covariance_test

        result = covariance_test(X, y, sigma, steps, adjusted, **shared)
        figure = result.plot(plot_step) if plot else None
        table, about = result.table, result.about()
        text, extras = (lambda: result.summary(fdr)), (lambda: export.path_extras(result, fdr))
    else:
        from simstudy.analysis.inference import lasso_inference

        model = lasso_inference(X, y, penalty, sigma, confidence, adjusted, **shared)
        figure = model.plot() if plot else None
        table, about = model.table, model.about()
        text, extras = model.summary, (lambda: export.model_extras(model))
    if format == Format.table:
        print(text())
    else:
        for line in about:
            logging.getLogger("simstudy").info(line)
        if format == Format.csv:
            export.write_csv(table, sys.stdout)
        else:
            export.write_json(table, extras(), sys.stdout)
    if plot and figure:
        style.save(figure, plot)
        logging.getLogger("simstudy").info(f"Wrote {plot}")
