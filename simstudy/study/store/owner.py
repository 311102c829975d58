"""Which study a folder of results belongs to, so that a namesake cannot take it over."""

import json
import os
from pathlib import Path

from simstudy.errors import InputError
from simstudy.study.store.folder import Store, read_json

_A_DICT = ""


class Owner:
    """`draws` is a hash of what the study draws: an identical copy elsewhere is the same study."""

    def __init__(self, store: Store, path: Path | None, draws: str, yields: bool) -> None:
        self._store, self._path, self._record = store, path, store.folder / "owner.json"
        self._ours = {"study": self._relative(path), "draws": draws, "yields": yields}

    def _relative(self, path: Path | None) -> str:
        """So that the record survives moving the project, results and all."""
        try:
            return (
                os.path.relpath(path.resolve(), self._store.folder.resolve()) if path else _A_DICT
            )
        except ValueError:  # on another drive
            return str(path and path.resolve())

    def check(self) -> None:
        """A file that is gone was moved; a bundled study yields to the user's copy of it."""
        saved = read_json(self._record)
        if not saved or saved.get("yields") or saved.get("draws") == self._ours["draws"]:
            return
        if (recorded := str(saved.get("study"))) == self._ours["study"]:
            return
        other = (self._store.folder.resolve() / recorded).resolve()
        if recorded == _A_DICT or other.is_file():
            raise InputError(
                f"{self._store.folder.parent} holds the results of another study of that name: "
                f"{'a dict in Python' if recorded == _A_DICT else other}. Rename "
                f"{self._path or 'this study'}, or choose another --results. To hand the folder "
                f"over instead, delete {self._record}."
            )

    def claim(self) -> None:
        """The caller holds the store's lock."""
        self.check()
        if read_json(self._record) != self._ours:
            self._store.write(self._record, json.dumps(self._ours))
