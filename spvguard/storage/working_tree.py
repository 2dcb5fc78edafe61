"""The files on disk, with detection of changes since they were read."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Final

from spvguard.storage import evidence, paths
from spvguard.storage.dependencies import ABSENT, CONTENT, FOUND, LINK, LISTING, Changes, Read
from spvguard.storage.snapshot import (
    FILE,
    FOLDER,
    SPECIAL,
    ReadError,
    Remembered,
    Snapshot,
    check_size,
)

#: The coarsest clock of a file system. A file that is younger can change and keep its mtime.
_CLOCK_STEP_NS: Final = 2_000_000_000
#: The same for one that keeps fractions of a second, with room to spare.
_FINE_CLOCK_STEP_NS: Final = 50_000_000
_JUNCTION_TAG: Final = 0xA0000003
_VOLUME_PREFIX: Final = "\\\\?\\Volume{"

#: The mtime, ctime, size and inode of a file or folder.
_Signature = tuple[int, int, int, int]


class WorkingTree(Snapshot):
    def __init__(self) -> None:
        super().__init__()
        paths.forget_spellings()
        #: The first answer to each read. For content and listings, that is a signature.
        self.answers: dict[Read, object] = {}
        #: The checksum of each content that was modified too recently to trust its signature.
        self.young: dict[Read, int] = {}
        self._listings: dict[str, Mapping[str, bool]] = {}
        self._edited: set[Read] = set()

    def is_plain_disk(self) -> bool:
        """Whether a new snapshot in another process would see the same files."""
        return type(self) is WorkingTree and not self.overlay

    def adopt(self, answers: Mapping[Read, object], young: Mapping[Read, int]) -> None:
        """Takes over what a worker's snapshot has learnt of contents, entries and links.

        Nothing tells which of two different answers is the older, so that read counts as changed.
        """
        differing = _conflicts(self.answers, answers) | _conflicts(self.young, young)
        if differing:
            evidence.doubt("a change during the run")
            self._edited |= differing
        self.answers.update(answers)
        self.young.update(young)

    def edit(self, path: Path, text: bytes | None) -> None:
        """`lay_over` between runs: `changes` reports it like a change on disk."""
        real = self.real(path)
        if (before := self.overlay.get(str(real))) == text:
            return
        self.lay_over(path, text)
        self._edited.add((CONTENT, str(real)))
        if before is None or text is None:
            for entry in (real, *real.parents):
                if kind_on_disk(str(entry)) != ABSENT:
                    break
                self._edited |= {(FOUND, str(entry)), (ABSENT, str(entry))}
                self._edited.add((LISTING, str(entry.parent)))

    def changes(self, among: Iterable[Read] | None = None) -> Changes:
        """The reads, by default of all so far, that would now give another answer."""
        reads = [*self.answers, *self._edited] if among is None else among
        return Changes(read for read in reads if read in self._edited or self._has_changed(read))

    def new_or_lost_names(self, folder: str) -> set[str]:
        """How a folder differs from its first listing."""
        then, now = self._listings.get(folder, {}), _names_or_none(folder) or {}
        return {name for name, _ in then.items() ^ now.items()}

    def forget(self, changes: Changes) -> None:
        """Acknowledges these changes: the next read of each is the new reference."""
        self._edited -= changes.reads
        for read in changes.reads:
            self.answers.pop(read, None)
            self.young.pop(read, None)
            if read[0] == LISTING:
                self._listings.pop(read[1], None)
        self.dependencies.reads, self.dependencies.parts = [], []
        # Each run remembers some reads anew, which must not pile up in a long-lived process.
        self.remembered.reads, self.remembered.parts = list(set(self.remembered)), []

    def start_over(self) -> None:
        """Resolve all links afresh. Drop every `Remembered` that was made for this snapshot."""
        paths.forget_spellings()
        self.remembered.reads, self.remembered.parts = [], []
        self._folders = Remembered(self, self._resolve)

    def give_evidence(self) -> None:
        if self.overlay:
            evidence.doubt("text that is not on disk")
        for (what, real), answer in self.answers.items():
            if what == CONTENT:
                evidence.note(signature_of.__name__, real, answer)
            elif what == LISTING:
                # Not every file system gives a folder a new time when its names change.
                evidence.note(_names_or_none.__name__, real, self._listings.get(real))
            elif what == LINK:
                evidence.note(_target_on_disk.__name__, real, answer)
                evidence.note(kind_on_disk.__name__, real, LINK)
            elif not self._is_implied(what, real):
                evidence.note(kind_on_disk.__name__, real, answer)

    def _is_implied(self, what: str, real: str) -> bool:
        """Whether a file's signature or a listing already shows that it is there, or is not."""
        if what == FOUND:
            return (CONTENT, real) in self.answers
        folder, name = os.path.split(real)
        return name not in self._listings.get(folder, (name,))

    def _kind(self, real: str) -> str:
        kind = kind_on_disk(real)
        if kind != LINK:
            self.answers.setdefault((ABSENT if kind == ABSENT else FOUND, real), kind)
        else:
            self.answers.setdefault((LINK, real), _target_on_disk(real))
        return kind

    def _target(self, real: str) -> str:
        return _target_on_disk(real)

    def _content(self, real: str, largest: int) -> bytes:
        read, signature = (CONTENT, real), signature_of(real)
        is_first = self.answers.setdefault(read, signature) is signature
        data = content_on_disk(real, signature[2], largest)
        if is_first and _is_young(signature):
            self.young[read] = _checksum(data)
        return data

    def _stream(self, real: str) -> BinaryIO:
        # What is streamed grows as it is written, so its signature shows even a recent change.
        self.answers.setdefault((CONTENT, real), signature_of(real))
        return stream_on_disk(real)

    def _names(self, real: str) -> Mapping[str, bool]:
        signature = signature_of(real)
        self.answers.setdefault((LISTING, real), None if _is_young(signature) else signature)
        names = names_on_disk(real)
        self._listings.setdefault(real, names)
        return names

    def _has_changed(self, read: Read) -> bool:
        (what, real), answer = read, self.answers.get(read)
        if what == LINK:
            return _target_on_disk(real) != answer
        if what in (FOUND, ABSENT):
            return kind_on_disk(real) != answer
        signature = signature_of(real)
        if what == LISTING:
            return signature != answer and _names_or_none(real) != self._listings.get(real)
        if signature != answer or read not in self.young:
            return signature != answer
        digest = self.young[read] if _is_young(signature) else self.young.pop(read)
        with suppress(ReadError):
            return _checksum(content_on_disk(real, 0, 0)) != digest
        return True


def kind_on_disk(path: str) -> str:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return ABSENT
    except PermissionError:
        # Reading it then names the cause. Calling it absent would hide a config.
        return FILE
    except OSError:
        return ABSENT
    if stat.S_ISREG(status.st_mode):
        return FILE
    if stat.S_ISDIR(status.st_mode):
        return LINK if _is_junction(path, status) else FOLDER
    # /dev/stdin leads to a pipe through links whose targets are no paths.
    leads_to_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return LINK if stat.S_ISLNK(status.st_mode) and not leads_to_special else SPECIAL


def content_on_disk(path: str, size: int, largest: int) -> bytes:
    check_size(size, largest)
    try:
        with open(path, "rb", buffering=0) as file:
            # A file that still has this size takes one system call instead of four.
            data = file.read(size + 1)
            return data if len(data) == size else data + file.readall()
    except OSError as problem:
        evidence.doubt("a read that failed")
        raise ReadError(f"cannot be read: {problem.strerror}") from None


def stream_on_disk(path: str) -> BinaryIO:
    try:
        return open(path, "rb")
    except OSError as problem:
        evidence.doubt("a read that failed")
        raise ReadError(f"cannot be read: {problem.strerror}") from None


def names_on_disk(folder: str) -> dict[str, bool]:
    try:
        with os.scandir(folder) as listing:
            return {
                entry.name: entry.is_dir(follow_symlinks=False) and not _leads_elsewhere(entry)
                for entry in listing
            }
    except OSError as problem:
        raise ReadError(f"the folder cannot be listed: {problem.strerror}") from None


def _leads_elsewhere(folder: os.DirEntry[str]) -> bool:
    return os.name == "nt" and _is_junction(folder.path, folder.stat(follow_symlinks=False))


def _is_junction(path: str, status: os.stat_result) -> bool:
    """A volume that is mounted on a folder has the same tag, but is a folder like any other."""
    if getattr(status, "st_reparse_tag", 0) != _JUNCTION_TAG:
        return False
    target = _target_on_disk(path)
    return bool(target) and not target.startswith(_VOLUME_PREFIX)


def _names_or_none(folder: str) -> dict[str, bool] | None:
    with suppress(ReadError):
        return names_on_disk(folder)
    return None


def _target_on_disk(path: str) -> str:
    """Empty if it is no link."""
    with suppress(OSError, ValueError):
        return paths.without_device_prefix(os.readlink(path))
    return ""


def signature_of(path: str) -> _Signature:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0, 0, 0
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _conflicts(ours: Mapping[Read, object], theirs: Mapping[Read, object]) -> set[Read]:
    return {read for read in theirs.keys() & ours.keys() if theirs[read] != ours[read]}


def _checksum(data: bytes) -> int:
    """Unlike `hash`, it is the same in every process."""
    import zlib

    return zlib.crc32(data)


def _is_young(signature: _Signature) -> bool:
    return abs(time.time_ns() - signature[0]) < _CLOCK_STEP_NS


def was_settled(signature: _Signature, moment_ns: int) -> bool:
    """Whether any change to the file after that moment must give it another signature."""
    modified, changed = signature[:2]
    step = _FINE_CLOCK_STEP_NS if changed % 1_000_000_000 else _CLOCK_STEP_NS
    return max(modified, changed) + step < moment_ns


#: What `give_evidence` has asked, by name.
PROBES: Final[dict[str, Callable[[str], object]]] = {
    probe.__name__: probe for probe in (signature_of, kind_on_disk, _names_or_none, _target_on_disk)
}
