"""Where a study's name leads."""

from pathlib import Path

from simstudy.errors import InputError, nearest

_PACKAGE = Path(__file__).parents[2]
# A wheel holds the studies inside the package; a checkout holds them beside it.
BUNDLED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def find_study(name: str | Path) -> Path:
    """A path as it is; a name in this folder, then in configs/, then among the bundled studies."""
    given = Path(name)
    folders = [Path(), Path("configs"), BUNDLED] if len(given.parts) == 1 else [Path()]
    for folder in folders:
        for suffix in ("", ".yaml", ".yml"):
            if (path := folder / f"{given}{suffix}").is_file():
                return path
    known = sorted({path.stem for folder in folders for path in folder.glob("*.y*ml")})
    raise InputError(
        f"There is no study {str(name)!r}.{nearest(given.stem, known)} Give the path of a YAML "
        f"file, or one of these names: {', '.join(known or bundled_names())}."
    )


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))
