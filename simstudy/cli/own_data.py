"""The command that tests a user's own data."""

import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import simstudy
from simstudy.errors import InputError

log = logging.getLogger("simstudy")

_PATH_ONLY = ("--steps", "--plot-step", "--test")
_UNUSED = {
    "--penalty": (*_PATH_ONLY, "--path", "--ridge", "--event"),
    "--entries": ("--plot-step", "--test"),
    "--split": (*_PATH_ONLY, "--path", "--sigma"),
}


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
    family: Annotated[
        str | None,
        Option(
            metavar="NAME", help="gaussian, binomial, poisson or cox; by default as y suggests."
        ),
    ] = None,
    event: Annotated[
        str | None,
        Option(metavar="COLUMN[=VALUE]", help="Tells events from censored times, for a Cox model."),
    ] = None,
    clusters: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows that share its value may be dependent.")
    ] = None,
    test: Annotated[
        str, Option(metavar="NAME", help="Which gives p_value: next_entry or spacing.")
    ] = "next_entry",
    robust: Annotated[bool, Option(help="Allow for noise of any shape and variance.")] = True,
    path: Annotated[str, Option(metavar="NAME", help="lasso or stepwise.")] = "lasso",
    ridge: Annotated[float, Option(metavar="R", help="The elastic net's second penalty.")] = 0.0,
    sigma: Annotated[
        str | None,
        Option(metavar="S", help="The noise's standard deviation; full, cv or cv_refit."),
    ] = None,
    steps: Annotated[int | None, Option(metavar="K", help="List K steps.")] = None,
    fdr: Annotated[float, Option(metavar="Q", help="ForwardStop's share of false steps.")] = 0.1,
    entries: Annotated[
        int | None, Option(metavar="K", help="Give intervals for the first K variables to enter.")
    ] = None,
    split: Annotated[
        bool, Option("--split", help="Give a p-value for each variable, by splitting the rows.")
    ] = False,
    splits: Annotated[
        int | None, Option(metavar="N", help="How many times to split.  [default: 50]")
    ] = None,
    penalty: Annotated[
        str | None, Option(metavar="LAMBDA", help="Give intervals at this penalty, or auto.")
    ] = None,
    confidence: Annotated[float, Option(metavar="C", help="Of the intervals.")] = 0.9,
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
    """Give p-values and effect sizes for the predictors in a data file."""
    from simstudy.analysis import export, options

    options.proportion("--fdr", fdr)
    options.proportion("--confidence", confidence)
    asked = {"--penalty": penalty, "--entries": entries, "--split": split or None}
    modes = [option for option, value in asked.items() if value is not None]
    _refuse_unused(
        modes,
        {
            "--steps": steps is not None,
            "--plot-step": plot_step is not None,
            "--path": path.strip().lower() != "lasso",
            "--test": test.strip().lower().replace("-", "_") != "next_entry",
            "--ridge": ridge != 0,
            "--sigma": sigma is not None,
            "--event": event is not None,
        },
    )
    if splits is not None and not split:
        raise InputError("--splits needs --split.")
    _check_plot(plot, plot_step, [file, responses])
    typed = {
        "--exclude": exclude,
        "--response": response,
        "--covariates": covariates,
        "--predictors": predictors,
        "--clusters": [clusters] if clusters else None,
    }
    reading = {
        "sep": sep,
        "encoding": encoding,
        "decimal": decimal,
        "missing": missing,
        "skip_rows": skip_rows,
        "sheet": sheet,
    }
    data = _read_data(file, responses, typed, reading, complete_rows, family, event)
    if plot is not None and data["y"].ndim == 2:
        raise InputError("--plot draws one outcome. Name it with --response.")
    data |= {"robust": robust, "intercept": intercept, "scale": scale, "seed": seed}
    result: Any
    if penalty is not None:
        result = simstudy.lasso_inference(
            **data, penalty=penalty, sigma=sigma, confidence=confidence
        )
    elif split:
        data |= {} if splits is None else {"splits": splits}
        result = simstudy.split_inference(**data, confidence=confidence, ridge=ridge)
    elif entries is not None:
        result = _entries(data, entries, sigma=sigma, confidence=confidence, path=path, ridge=ridge)
    else:
        result = simstudy.covariance_test(
            **data, sigma=sigma, steps=steps, test=test, path=path, ridge=ridge
        )
    figure = plot and (result.plot() if modes else result.plot(plot_step, alpha=fdr))
    if format == Format.table:
        print(result.summary() if modes else result.summary(fdr, confidence))
    else:
        table = result.table
        for line in result.about():
            log.info(line)
        if format == Format.csv:
            export.write_csv(table, sys.stdout)
        else:
            extras = result.extras() if modes else export.path_extras(result, fdr)
            export.write_json(table, extras, sys.stdout)
    if plot and figure:
        from simstudy import style

        style.save(figure, plot)
        log.info(f"Wrote {plot}")


def _refuse_unused(modes: list[str], given: dict[str, bool]) -> None:
    if len(modes) > 1:
        raise InputError(f"{modes[0]} and {modes[1]} are different analyses. Choose one.")
    for mode in modes:
        for option in _UNUSED[mode]:
            if given[option]:
                raise InputError(f"{mode} has no use for {option}. Leave one of them out.")


def _check_plot(plot: Path | None, step: int | None, inputs: list[Path | None]) -> None:
    if plot is None:
        if step is not None:
            raise InputError("--plot-step needs --plot FILE.")
        return
    from simstudy import style

    style.check_format(plot)
    if plot.exists() and any(file and file.exists() and plot.samefile(file) for file in inputs):
        raise InputError(f"--plot {plot} would overwrite the data. Choose another name.")


def _read_data(
    file: Path,
    responses: Path | None,
    typed: dict[str, list[str] | None],
    reading: dict[str, Any],
    complete_rows: bool,
    family: str | None,
    event: str | None,
) -> dict[str, Any]:
    """The arguments that every analysis takes for its data."""
    from simstudy.analysis.columns import read_columns
    from simstudy.analysis.events import split_event

    name, value = split_event(event)
    reading = reading | {"as_text": typed["--clusters"]}
    typed = typed | {"--event": [name] if name else None}
    X, y, others = read_columns(
        file, responses, typed, reading, complete_rows=complete_rows, family=family
    )
    data = {"X": X, "y": y, "family": family}
    data |= {role: others.get(f"--{role}") for role in ("covariates", "clusters")}
    if "--event" in others:
        # By name, so that a column called `censored` is read as one.
        events = others["--event"]
        if events.shape[1] > 1:
            raise InputError("--event takes one column.")
        data["X"] = X.assign(**{events.columns[0]: events.iloc[:, 0]})
        data["event"] = events.columns[0] + ("" if value is None else f"={value}")
    return data


def _entries(data: dict[str, Any], entries: int, sigma: str | None, path: str, **given: Any) -> Any:
    """`covariance_test(...).inference(entries)`, without the path's own tests."""
    from simstudy.analysis import options
    from simstudy.analysis.data import Data
    from simstudy.analysis.entries import entries_inference

    robust, _ = data.pop("robust"), data.pop("seed")
    rule = None if sigma is None else options.sigma(sigma, options.SIGMA_RULES)
    path = options.one_of("--path", path, options.PATHS)
    return entries_inference(Data(**data), entries, sigma=rule, path=path, robust=robust, **given)
