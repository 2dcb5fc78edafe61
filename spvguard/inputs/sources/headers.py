"""Finds, reads and scans each header once, however many sources of a run include it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Final, NamedTuple, TypeVar

from spvguard.inputs.sources.directives import Directives, scan
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.snapshot import ReadError, Snapshot

LARGEST_SOURCE: Final = 32 << 20

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class ScannedFile(NamedTuple):
    content: bytes
    directives: Directives
    digest: bytes


class Resolution(NamedTuple):
    """Where the name of an include leads from one folder."""

    #: The folder is free of links, but the file itself may be one. None if there is no such file.
    file: Path | None
    #: The folders on the way, such as `a` for `a/../b.h`.
    folders: tuple[Path, ...] = ()
    #: The links on the way, with their final targets.
    links: tuple[tuple[Path, Path], ...] = ()
    #: Whether a `..` stays at the root. From a copy, it would lead on to the real files.
    passes_root: bool = False


def scanned(content: bytes) -> ScannedFile:
    return ScannedFile(content, scan(content), hashlib.sha256(content).digest())


class Headers:
    """For one run: the snapshot of a watcher outlives the files that it has read."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._texts: dict[Path, tuple[ScannedFile, Dependencies]] = {}
        self._lookups: dict[tuple[Path, str], tuple[Resolution, Dependencies]] = {}

    def text(self, real: Path) -> ScannedFile:
        """Raises ReadError."""
        return self._once(self._texts, real, self._read)

    def find(self, folder: Path, name: str) -> Resolution:
        """Raises ReadError if the name leads to a pipe or a device."""
        return self._once(self._lookups, (folder, name), self._walk)

    def _once(
        self,
        known: dict[_Key, tuple[_Value, Dependencies]],
        key: _Key,
        compute: Callable[[_Key], _Value],
    ) -> _Value:
        # With `Remembered`, an edit to a header would make the watcher start over.
        if (found := known.get(key)) is not None:
            self._snapshot.replay(found[1])
            return found[0]
        with self._snapshot.recording() as dependencies:
            value = compute(key)
        known[key] = value, dependencies
        return value

    def _read(self, file: Path) -> ScannedFile:
        try:
            return scanned(self._snapshot.read(file, LARGEST_SOURCE))
        except ReadError as problem:
            raise ReadError(f"it includes {paths.display(file)}: {problem}") from None

    def _walk(self, wanted: tuple[Path, str]) -> Resolution:
        """Follows the name step by step, as the system does for the compiler."""
        folder, name = wanted
        snapshot = self._snapshot
        relative = Path(os.path.normpath(name) if os.name == "nt" else name)
        # For a network path, Windows would log in to the server.
        if not relative.name or relative.drive.startswith("\\\\"):
            return Resolution(None)
        folders, links, passes_root = [], [], False
        for part in relative.parts[:-1]:
            step = folder.parent if part == os.pardir else folder / part
            passes_root |= part == os.pardir and step == folder
            if not snapshot.is_folder(step):
                return Resolution(None, passes_root=passes_root)
            folder = snapshot.real(step)
            folders.append(folder)
            if folder != step:
                links.append((step, folder))
        file = folder / relative.name
        real = snapshot.real(file)
        if not snapshot.is_file(file):
            if snapshot.exists(real) and not snapshot.is_folder(file):
                # The compiler could read a device without end. Reading it here names the cause.
                self._read(file)
            return Resolution(None, passes_root=passes_root)
        if real != file:
            links.append((file, real))
        return Resolution(file, tuple(folders), tuple(links), passes_root)
