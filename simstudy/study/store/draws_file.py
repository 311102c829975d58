"""One file of draws: a NumPy .npz archive that says what it holds."""

import io
import json
import zipfile
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simstudy.core.records import Message, Records
from simstudy.core.scenario import Series
from simstudy.errors import InputError

FORMAT = 2
_REPETITIVE = ("target", "selected", "relevant")  # as vectors, these shrink to almost nothing


class DamagedFile(Exception):
    def __init__(self, path: Path, what: str = "is damaged") -> None:
        super().__init__(f"{path} {what}")


class Contents(NamedTuple):
    records: Records
    names: list[str]  # of all its arrays, read or not
    versions: dict[str, str]  # of the packages that made it
    format: int


def least_bytes(series: Series) -> int:
    """For one replication: its status, and a statistic's value."""
    return 1 if series.step is None else 9


def refuse_newer(found: object, path: Path) -> None:
    if isinstance(found, int) and found > FORMAT:
        raise InputError(
            f"{path} has store format {found}, and this simstudy reads up to format {FORMAT}. "
            "Upgrade simstudy, or choose another folder with --results. Nothing was changed."
        )


def encode(records: Records, holds: str, versions: dict[str, str]) -> bytes:
    members = {
        name: name if name.isidentifier() and name != "status" else f"array-{i}"
        for i, name in enumerate(records.arrays)
    }
    about = {
        "format": FORMAT,
        "holds": holds,
        "arrays": members,
        "versions": versions,
        "messages": records.messages,
    }
    arrays = {members[name]: array for name, array in records.arrays.items()}
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for member, array in (arrays | {"status": records.status}).items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            shrinks = member in _REPETITIVE and array.ndim > 1
            method = zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(f"{member}.npy"), content.getvalue(), method, 1)
        archive.writestr(zipfile.ZipInfo("about.json"), json.dumps(about))
    return output.getvalue()


def _array(content: bytes) -> np.ndarray:
    """`np.load`, without its copy, and without parsing equal headers again and again."""
    start = content.index(b"\n", 10) + 1
    shape, fortran_order, dtype = _header(content[:start])
    return np.frombuffer(content, dtype, offset=start).reshape(
        shape, order="F" if fortran_order else "C"
    )


@lru_cache(maxsize=256)
def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)


def decode(path: Path, holds: str, count: int, only: Collection[str] | None = None) -> Contents:
    """Read its statuses, and all its arrays or `only` some."""
    try:
        # Reading a member whole checks its CRC, which np.load does not promise.
        with zipfile.ZipFile(path) as archive:
            about = json.loads(archive.read("about.json"))
            refuse_newer(about["format"], path)
            members = about["arrays"]
            if about["format"] == 1:
                members, only = {name: name for name in members if name != "status"}, None

            def read(member: str) -> np.ndarray:
                return _array(archive.read(f"{member}.npy"))

            arrays = {k: read(v) for k, v in members.items() if only is None or k in only}
            records = Records(arrays, read("status"), [Message(*m) for m in about["messages"]])
    except (InputError, MemoryError):
        raise
    except PermissionError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except Exception as error:  # a changed byte can make zipfile raise almost anything
        raise DamagedFile(path) from error
    if about["holds"] != holds or {len(records), *map(len, arrays.values())} != {count}:
        raise DamagedFile(path)
    return Contents(records, list(members), about["versions"], about["format"])
