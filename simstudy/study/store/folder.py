"""The folder that holds a study's draws: its format, its lock, and replacing cells whole."""

import errno
import json
import logging
import os
import shutil
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from simstudy.errors import InputError
from simstudy.files import cannot_write, write_whole
from simstudy.study.store import draws_file

log = logging.getLogger("simstudy")

# Network file systems answer so where they have no flock. For ENOSYS, filelock falls back itself.
_NO_FLOCK = (errno.ENOLCK, errno.EOPNOTSUPP)


class Store:
    def __init__(self, results: Path, study_name: str) -> None:
        self.folder = results / study_name / "draws"
        self.replaced = self.folder / "replaced"  # cells as they were before a forced run
        self._marker, self._leaving = self.folder / "store.json", self.folder / "replacing.json"
        self._marked = False
        try:
            for folder in (results, self.folder.parent, self.folder):
                if folder.exists() and not folder.is_dir():
                    raise InputError(f"{folder} is a file, not a folder. Choose another --results.")
            with suppress(FileNotFoundError, NotADirectoryError):
                self._marker.stat()
        except OSError as error:
            raise InputError(
                f"{self.folder} cannot be opened: {error.strerror}. Choose another --results."
            ) from None
        self._refuse_newer()

    def _refuse_newer(self) -> None:
        draws_file.refuse_newer(read_json(self._marker).get("format"), self._marker)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the study's folder. The system frees the lock however its holder ends."""
        holder = self.folder / "holder.json"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock = self._acquire(FileLock(self.folder / "lock"), holder)
            except OSError as error:
                if error.errno not in _NO_FLOCK:
                    raise
                lock = self._acquire(SoftFileLock(self.folder / "lock.pid"), holder)
        except OSError as error:
            raise cannot_write(self.folder, error) from error
        try:
            self.write(holder, json.dumps({"process": os.getpid(), "host": socket.gethostname()}))
            self._refuse_newer()
            self._finish_replacing()
            yield
        finally:
            with suppress(OSError):
                holder.unlink()
            lock.release()

    def _acquire(self, lock: BaseFileLock, holder: Path) -> BaseFileLock:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            who = read_json(holder)
            log.warning(
                f"Waiting for process {who.get('process', '?')} on {who.get('host', '?')}, which "
                f"holds {self.folder.parent}. Ctrl-C stops the wait. If that process is gone, "
                f"delete {lock.lock_file}."
            )
            lock.acquire()
        return lock

    def write(self, path: Path, content: bytes | str) -> None:
        """Only the lock's holder writes, so one scratch file serves and kills leave no litter."""
        write_whole(path, content, via=self.folder / "incoming.tmp")

    def mark_format(self) -> None:
        """Before the first new draws, so that a store that is only read keeps its old format."""
        if not self._marked and read_json(self._marker).get("format") != draws_file.FORMAT:
            self.write(self._marker, json.dumps({"format": draws_file.FORMAT}))
        self._marked = True

    def replace(self, folders: Iterable[Path]) -> None:
        """Move cells out of use, all or none: new draws must never be mixed with theirs."""
        if names := [folder.name for folder in folders if folder.is_dir()]:
            self.write(self._leaving, json.dumps(dict.fromkeys(names)))
            self._finish_replacing()

    def _finish_replacing(self) -> None:
        names = read_json(self._leaving)
        try:
            for folder in self.cell_folders() if names else ():
                if folder.name in names:
                    self.replaced.mkdir(exist_ok=True)
                    shutil.rmtree(self.replaced / folder.name, ignore_errors=True)
                    folder.rename(self.replaced / folder.name)
            self._leaving.unlink(missing_ok=True)
        except OSError as error:
            raise cannot_write(self.replaced, error) from error

    def cell_folders(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*-*") if path.is_dir())


def read_json(path: Path) -> dict[str, Any]:
    """The store's small files only describe it, so one that is missing or damaged is empty."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
