"""The commands that write a file to start from."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument

from simstudy.errors import InputError, nearest
from simstudy.files import write_whole

_EXAMPLES = Path(__file__).parents[1] / "examples"


def init(
    name: Annotated[
        str, Argument(help="A bundled study to copy, or a name for a new one.")
    ] = "my_study",
) -> None:
    """Write a commented study file here, to edit."""
    from simstudy.study.spec.finding import BUNDLED, bundled_names

    target = Path(name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")
    if target.stem in bundled_names():
        copies = {target: BUNDLED / f"{target.stem}.yaml"}
        published = BUNDLED.glob(f"{target.stem}_published.csv")
        copies |= {target.with_name(path.name): path for path in published}
    else:
        copies = {target: _EXAMPLES / "my_study.yaml"}
        logging.getLogger("simstudy").info(
            f"Starting from the template.{nearest(target.stem, bundled_names())} To copy a bundled "
            f"study, name one of {', '.join(bundled_names())}."
        )
    _copy(copies)
    print(f"Edit it, then: simstudy run {target}")


def example() -> None:
    """Write clinic.csv here: synthetic data to try `simstudy test` on."""
    _copy({Path("clinic.csv"): _EXAMPLES / "clinic.csv"})
    print("Try: simstudy test clinic.csv --response pressure")


def _copy(copies: dict[Path, Path]) -> None:
    for target in copies:
        if target.exists():
            raise InputError(f"{target} already exists. Move it away first; nothing was written.")
    for target, source in copies.items():
        write_whole(target, source.read_bytes())
        print(f"Wrote {target}")
