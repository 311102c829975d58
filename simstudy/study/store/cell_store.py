"""The stored draws of one scenario: which replications are there, and reading and adding them."""

import json
import logging
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simstudy.core.records import Records
from simstudy.core.scenario import Scenario, Series, short_hash
from simstudy.errors import InputError
from simstudy.study.store import draws_file
from simstudy.study.store.draws_file import Contents, DamagedFile
from simstudy.study.store.folder import Store

_FILE_NAME = re.compile(r"(.+)\.(\d+)-(\d+)\.npz")


class Piece(NamedTuple):
    """A file with replications start to stop - 1."""

    start: int
    stop: int
    path: Path


def _list_pieces(folder: Path) -> dict[str, set[Piece]]:
    found = defaultdict(set)
    for path in folder.glob("*.npz"):
        if match := _FILE_NAME.fullmatch(path.name):
            found[match[1]].add(Piece(int(match[2]), int(match[3]), path))
    return found


class CellStore:
    def __init__(self, store: Store, scenario: Scenario) -> None:
        self._store, self.scenario = store, scenario
        self.identity = scenario.identity()
        # The first part finds a cell's draws under other identities.
        name = f"{short_hash(self.identity['cell'], 10)}-{short_hash(self.identity, 16)}"
        self.folder = store.folder / name
        self.versions: set[tuple[str, str]] = set()  # of the files read so far
        self.look_again()

    def look_again(self) -> None:
        """Forget the list of files, as a writer must once it has the lock."""
        self._listing: dict[str, set[Piece]] | None = None
        self._described = False

    @property
    def _pieces(self) -> dict[str, set[Piece]]:
        if self._listing is None:
            self._listing = _list_pieces(self.folder)
        return self._listing

    def stored_keys(self) -> set[str]:
        return {key for key, pieces in self._pieces.items() if pieces}

    def pieces(self, series: Series) -> list[Piece]:
        return sorted(self._pieces[self.scenario.key(series)])

    def gaps(self, series: Series, count: int) -> list[tuple[int, int]]:
        """The ranges missing from the first `count` replications."""
        gaps, reached = [], 0
        for start, stop, _ in self.pieces(series):
            if reached < min(start, count):
                gaps.append((reached, min(start, count)))
            reached = max(reached, stop)
        return [*gaps, (reached, count)] if reached < count else gaps

    def unbroken(self) -> int:
        """How many replications from the first are there for every series."""
        return min(self.gaps(series, 2**62)[0][0] for series in self.scenario.series)

    def write(self, series: Series, start: int, records: Records, versions: dict[str, str]) -> None:
        if not self._described:
            self._store.mark_format()
            self._store.write(self.folder / "cell.json", json.dumps(self.identity, indent=1))
            self._described = True
        key, stop = self.scenario.key(series), start + len(records)
        path = self.folder / f"{key}.{start}-{stop}.npz"
        self._store.write(path, draws_file.encode(records, self._holds(path), versions))
        self._pieces[key].add(Piece(start, stop, path))

    def read(
        self, series: Series, count: int, only: Collection[str] | None = None
    ) -> Iterator[Records]:
        """Yield the first `count` replications a file at a time, with all or `only` some arrays."""
        reached = 0
        for piece in self.pieces(series):
            start, stop = piece.start, min(piece.stop, count)
            if start <= reached < stop:
                yield self._decode(series, piece, only).records[reached - start : stop - start]
                reached = stop
        if reached < count:
            raise InputError(
                f"Only {reached:,} of {count:,} replications of {self.scenario.label()} "
                f"are stored in {self._store.folder}. Draw them with `simstudy run`."
            )

    def array_names(self, series: Series, count: int) -> set[str]:
        """All that a method returned, in the files that hold its first `count` replications."""
        pieces = [piece for piece in self.pieces(series) if piece.start < count]
        return {name for piece in pieces for name in self._decode(series, piece, ()).names}

    def _decode(self, series: Series, piece: Piece, only: Collection[str] | None) -> Contents:
        start, stop, path = piece
        found = draws_file.decode(path, self._holds(path), stop - start, only)
        if found.format == 1:
            if (records := self.scenario.from_format_1(series, start, found.records)) is None:
                raise DamagedFile(path, "was drawn wrongly by an earlier simstudy")
            found = found._replace(records=records)
        self.versions.update(found.versions.items())
        return found

    def set_aside_damaged(self, count: int) -> None:
        """Rename each damaged file among the first `count` replications, which leaves a gap."""
        for series in self.scenario.series:
            for piece in self.pieces(series):
                try:
                    if piece.start < count:
                        self._decode(series, piece, None)
                except DamagedFile as damage:
                    logging.getLogger("simstudy").warning(
                        f"{damage}: it is set aside and will be redrawn."
                    )
                    with suppress(FileNotFoundError):
                        piece.path.replace(piece.path.with_suffix(".damaged"))
                    self._pieces[self.scenario.key(series)].remove(piece)

    @property
    def was_replaced(self) -> bool:
        """Whether results that were saved earlier may come from draws since replaced."""
        return (self._store.replaced / self.folder.name).is_dir()

    def drop_replaced(self) -> None:
        """Delete the draws that a forced run replaced, once each has its successor."""
        earlier = self._store.replaced / self.folder.name
        reach = {key: max(p.stop for p in own) for key, own in _list_pieces(earlier).items()}
        current = {self.scenario.key(series): series for series in self.scenario.series}
        if all(key in current and not self.gaps(current[key], reach[key]) for key in reach):
            shutil.rmtree(earlier, ignore_errors=True)
            with suppress(OSError):
                earlier.parent.rmdir()

    def _holds(self, path: Path) -> str:
        """Written inside each file, so that one copied from elsewhere is not taken for ours."""
        return f"{self.folder.name}/{path.name}"
