"""One view of a project's files, which records every read."""

from __future__ import annotations

import io
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, Final, Generic, TypeVar

from spvguard.model.errors import SetupError
from spvguard.storage import evidence, paths, text
from spvguard.storage.dependencies import ABSENT, CONTENT, FOUND, LINK, LISTING, Dependencies

# The kinds of entry, besides LINK and ABSENT.
FILE: Final = "file"
FOLDER: Final = "folder"
SPECIAL: Final = "special"

_MOST_LINKS: Final = 40

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class ReadError(SetupError):
    """Says why a file or folder cannot be read, but does not name it."""


class Snapshot(ABC):
    """Takes absolute paths, and follows links as the system would. Not thread-safe."""

    def __init__(self) -> None:
        #: Every read so far.
        self.dependencies = Dependencies()
        #: The reads behind all that `Remembered` holds.
        self.remembered = Dependencies()
        self._recordings = [self.dependencies]
        #: Text that replaces a file, by the file's real path.
        self.overlay: dict[str, bytes] = {}
        #: The listings that lead to those files, since they need not be on disk.
        self._overlay_names: dict[str, dict[str, bool]] = {}
        #: False if its folders list only what git holds.
        self.lists_ignored_files = True
        self._links_followed = 0
        self._folders = Remembered(self, self._resolve)

    def lay_over(self, path: Path, data: bytes | None) -> None:
        """Replaces a file with unsaved text or standard input. None uncovers the file again."""
        real = self.real(path)
        had_text = self.overlay.pop(str(real), None) is not None
        if data is not None:
            self.overlay[str(real)] = data
        if had_text != (data is not None):
            self._folders = Remembered(self, self._resolve)
            self._overlay_names = {}
            for file in map(Path, self.overlay):
                for child, parent in pairwise((file, *file.parents)):
                    self._overlay_names.setdefault(str(parent), {})[child.name] = child != file

    def read(self, path: Path, largest: int) -> bytes:
        """Raises ReadError."""
        real = self._file(path)
        if (data := self.overlay.get(real)) is None:
            return self._content(real, largest)
        check_size(len(data), largest)
        return data

    def open(self, path: Path) -> BinaryIO:
        """For a file that may not fit in memory. Raises ReadError."""
        real = self._file(path)
        return io.BytesIO(self.overlay[real]) if real in self.overlay else self._stream(real)

    def _file(self, path: Path) -> str:
        """Records the read of a file, and gives its real path. Raises ReadError."""
        name = str(path)
        real, kind = self._resolve(name)
        if kind == ABSENT:
            if self._entry(real)[1] == LINK:
                raise ReadError("cannot be read: its links form a loop")
            is_link = self._entry(name)[1] == LINK
            raise ReadError("this link points at nothing" if is_link else self._why_absent(real))
        if kind != FILE:
            what = "a folder" if kind == FOLDER else "a pipe or a device"
            raise ReadError(f"this is {what}, not a file")
        if real in self.overlay:
            self._record(CONTENT, real)
        else:
            self._record_content(real)
        return real

    def read_text(self, path: Path, largest: int) -> str:
        """Raises SetupError with the cause, but without the file's name."""
        return text.decode(self.read(path, largest))

    def depend_on(self, path: Path) -> None:
        """Record what `read` would, without the cost of reading."""
        real, kind = self._resolve(str(path))
        if kind == FILE:
            self._record_content(real)

    def exists(self, path: Path) -> bool:
        """True for a link that points at nothing, too."""
        return self._entry(str(path))[1] != ABSENT

    def has(self, folder: Path, name: str) -> bool:
        """`exists(folder / name)`, at half the cost. The look-up asks it of every folder."""
        return self._entry_in(str(folder), name)[1] != ABSENT

    def is_file(self, path: Path) -> bool:
        return self._resolve(str(path))[1] == FILE

    def is_folder(self, path: Path) -> bool:
        return self._resolve(str(path))[1] == FOLDER

    def real(self, path: Path) -> Path:
        """The path with all links resolved."""
        return Path(self._resolve(str(path))[0])

    def resolved_folder(self, folder: str) -> tuple[str, str]:
        """Its path with all links resolved, and what is there."""
        return self._folders(folder)

    def assume_folder(self, folder: str, resolved: tuple[str, str]) -> None:
        """Takes an answer of `resolved_folder` from another snapshot, which has recorded it."""
        self._folders.assume(folder, resolved)

    def way_down(self, top: Path, folder: Path) -> str | None:
        """The path from `top` to a folder, with links resolved; None if it does not lie there."""
        above, below = (os.path.join(self._folders(str(path))[0], "") for path in (top, folder))
        is_inside = os.path.normcase(below).startswith(os.path.normcase(above))
        return below[len(above) :] if is_inside else None

    def spelled(self, path: Path) -> Path:
        """The path in the letter case that `listing` gives, on a case-insensitive file system."""
        return paths.absolute(path)

    def listing(self, folder: Path) -> Mapping[str, bool]:
        """The names in a folder, and whether each is a folder, not counting links to folders.

        Empty if there is no such folder. Raises ReadError.
        """
        real, kind = self._folders(str(folder))
        if kind != FOLDER:
            return {}
        self._record(LISTING, real)
        if (unsaved := self._overlay_names.get(real)) is None:
            return self._names(real)
        return {**(self._names(real) if self._kind(real) == FOLDER else {}), **unsaved}

    def prefetch(self, files: Iterable[Path]) -> None:  # noqa: B027
        """Announces reads, for a snapshot that is much faster at fetching many files at once."""

    def give_evidence(self) -> None:
        """Notes all that its answers so far have rested on."""
        evidence.doubt("a snapshot that keeps no answers")

    def recording(self, into: Dependencies | None = None) -> _Recording:
        """`with snapshot.recording() as dependencies:` collects the reads of its block."""
        return _Recording(self._recordings, into or Dependencies())

    def unrecorded(self) -> _Recording:
        """For a block whose reads no verdict depends on."""
        return _Recording(self._recordings, Dependencies(), is_part=False)

    def replay(self, dependencies: Dependencies) -> None:
        """Record the reads behind a result that is used again."""
        self._recordings[-1].parts.append(dependencies)

    @abstractmethod
    def _kind(self, real: str) -> str:
        """What is at a path. Like the next three, this is given no link among the folders."""

    @abstractmethod
    def _target(self, real: str) -> str: ...

    @abstractmethod
    def _content(self, real: str, largest: int) -> bytes: ...

    @abstractmethod
    def _names(self, real: str) -> Mapping[str, bool]: ...

    def _stream(self, real: str) -> BinaryIO:
        return io.BytesIO(self._content(real, sys.maxsize))

    def _why_absent(self, real: str) -> str:
        return "there is no such file"

    def _record(self, what: str, real: str) -> None:
        self._recordings[-1].reads.append((what, real))

    def _record_content(self, real: str) -> None:
        self._record(CONTENT, real)

    def _entry(self, path: str) -> tuple[str, str]:
        """The path with its folder resolved, and what is there."""
        folder, name = os.path.split(path)
        if not name:
            return (path, FOLDER) if folder == path else self._folders(folder)
        return self._entry_in(folder, name)

    def _entry_in(self, folder: str, name: str) -> tuple[str, str]:
        folder, kind = self._folders(folder)
        if kind != FOLDER:
            return os.path.join(folder, name), ABSENT
        if name in (os.curdir, os.pardir):
            return (folder if name == os.curdir else os.path.dirname(folder)), FOLDER
        real = folder + name if folder[-1] == os.sep else folder + os.sep + name
        kind = self._kind(real)
        if real in self.overlay:
            kind = FILE
        elif kind == ABSENT and real in self._overlay_names:
            kind = FOLDER
        self._recordings[-1].reads.append((kind if kind in (ABSENT, LINK) else FOUND, real))
        return real, kind

    def _resolve(self, path: str) -> tuple[str, str]:
        real, kind = self._entry(path)
        if kind != LINK:
            return real, kind
        if self._links_followed == _MOST_LINKS:
            return real, ABSENT
        self._links_followed += 1
        try:
            return self._resolve(os.path.join(os.path.dirname(real), self._target(real)))
        finally:
            self._links_followed -= 1


class _Recording:
    __slots__ = ("_into", "_is_part", "_recordings")

    def __init__(
        self, recordings: list[Dependencies], into: Dependencies, is_part: bool = True
    ) -> None:
        self._recordings = recordings
        self._is_part = is_part
        self._into = into

    def __enter__(self) -> Dependencies:
        if self._is_part:
            self._recordings[-1].parts.append(self._into)
        self._recordings.append(self._into)
        return self._into

    def __exit__(self, *_: object) -> None:
        self._recordings.pop()


class Remembered(Generic[_Key, _Value]):
    """A function of the files that is cached by its key, and replays its reads on every call."""

    def __init__(self, snapshot: Snapshot, compute: Callable[[_Key], _Value]) -> None:
        self._snapshot = snapshot
        self._compute = compute
        self._known: dict[_Key, tuple[_Value, Dependencies]] = {}

    def __call__(self, key: _Key) -> _Value:
        if (known := self._known.get(key)) is not None:
            self._snapshot.replay(known[1])
            return known[0]
        with self._snapshot.recording() as dependencies:
            self._snapshot.remembered.parts.append(dependencies)
            value = self._compute(key)
        self._known[key] = value, dependencies
        return value

    def assume(self, key: _Key, value: _Value) -> None:
        """Caches a value that depends on no read."""
        self._known[key] = value, Dependencies()

    def values(self) -> list[_Value]:
        """All cached results."""
        return [value for value, _ in self._known.values()]


def check_size(size: int, largest: int) -> None:
    if size > largest:
        raise ReadError(f"the file is larger than the limit of {largest >> 20} MiB")
