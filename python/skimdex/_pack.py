"""Packs, which store many small files in a few containers."""

import os
from dataclasses import dataclass

from . import _core
from ._errors import warn
from ._inputs import FilePath, Names, Paths, texts
from ._run import Run


@dataclass(frozen=True)
class PackReport:
    """`faults` has the cause for each file or container that was left out, or is damaged."""

    files: int
    bytes: int
    faults: dict[str, str]


def warn_of(faults: list[tuple[str, str]]) -> None:
    if faults:
        warn(": ".join(faults[0]) + (f"; and {len(faults) - 1} more" if len(faults) > 1 else ""))


def report_of(result: tuple[int, int, list[tuple[str, str]]]) -> PackReport:
    warn_of(result[2])
    return PackReport(result[0], result[1], dict(result[2]))


class Pack:
    """A store in a folder or at s3://. The first `add` makes it. A pattern is a name, a folder or a glob."""

    def __init__(self, store: FilePath, *, cache: bool = True) -> None:
        address = os.fspath(store)
        self._store = address if "://" in address or not address else os.path.abspath(address)
        self._run = Run(cache=cache)
        self._opened: _core.Pack | None = None

    def _latest(self) -> _core.Pack:
        self._opened = _core.open_pack(self._store, self._run)
        return self._opened

    def read(self, name: FilePath) -> bytes:
        """Returns a file's bytes. Another process's changes may go unseen until another method is called."""
        return (self._opened or self._latest()).read(os.fspath(name))

    def sizes(self, patterns: Names = ()) -> dict[str, int]:
        """Returns the size in bytes of each file, sorted by name."""
        files, faults = self._latest().list(texts(patterns), self._run)
        warn_of(faults)
        return dict(files)

    def extract(self, folder: FilePath, patterns: Names = (), *, force: bool = False) -> PackReport:
        """Writes files below `folder`. An existing file is replaced only with `force`."""
        return report_of(self._latest().extract(os.fspath(folder), texts(patterns), force, self._run))

    def check(self) -> PackReport:
        """Verifies every file, and the look-up tables."""
        return report_of(self._latest().check(self._run))

    def add(self, paths: Paths, *, container_bytes: int = 0, remove_source: bool = False) -> PackReport:
        """Adds files and folders, named relative to each path's parent. A file of the same name is replaced."""
        self._opened = None
        return report_of(_core.add_to_pack(self._store, texts(paths), container_bytes, remove_source, self._run))

    def remove(self, patterns: Names) -> PackReport:
        """Removes the files that match. Their space is freed by `compact`."""
        self._opened = None
        return report_of(_core.remove_from_pack(self._store, texts(patterns), self._run))

    def compact(self) -> int:
        """Deletes what has been replaced or removed, and returns the bytes freed."""
        self._opened = None
        return _core.compact_pack(self._store, self._run)
