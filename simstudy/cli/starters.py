"""The commands that write a file to start from."""

import logging
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simstudy.errors import InputError, nearest
from simstudy.files import write_whole

_EXAMPLES = Path(__file__).parents[1] / "examples"


def init(
    name: Annotated[
        str, Argument(help="A bundled study to copy, or a name for a new one.")
    ] = "my_study",
    methods: Annotated[
        bool, Option("--methods", help="A study of your own methods, with its Python file.")
    ] = False,
) -> None:
    """Write a commented study file here, to edit."""
    from simstudy.study.spec.finding import BUNDLED, bundled_names

    target = Path(name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")
    if methods or target.stem in ("methods", "my_methods"):
        module = re.sub(r"\W|^(?=\d)", "_", target.stem)
        copies = {
            path: (_EXAMPLES / f"my_methods{suffix}")
            .read_bytes()
            .replace(b"my_methods", module.encode())
            for path, suffix in ((target, ".yaml"), (target.with_name(f"{module}.py"), ".py"))
        }
    elif target.stem in bundled_names():
        copies = {target: (BUNDLED / f"{target.stem}.yaml").read_bytes()}
        published = BUNDLED.glob(f"{target.stem}_published.csv")
        copies |= {target.with_name(path.name): path.read_bytes() for path in published}
    else:
        copies = {target: (_EXAMPLES / "my_study.yaml").read_bytes()}
        logging.getLogger("simstudy").info(
            f"Starting from the template.{nearest(target.stem, bundled_names())} To copy a bundled "
            f"study, name one of {', '.join(bundled_names())}. For a study of your own data "
            "and methods, add --methods."
        )
    _copy(copies)
    print(f"Edit it, then: simstudy run {target}")


def example() -> None:
    """Write clinic.csv here: synthetic data to try `simstudy test` on."""
    _copy({Path("clinic.csv"): (_EXAMPLES / "clinic.csv").read_bytes()})
    print("Try: simstudy test clinic.csv --response pressure")


def _copy(copies: dict[Path, bytes]) -> None:
    for target in copies:
        if target.exists():
            raise InputError(f"{target} already exists. Move it away first; nothing was written.")
    for target, content in copies.items():
        write_whole(target, content)
        print(f"Wrote {target}")
