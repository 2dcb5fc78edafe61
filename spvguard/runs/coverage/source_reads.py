"""The files that go into the compilations of a source."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path

from spvguard.config.project import Job
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.errors import SetupError
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage.dependencies import CONTENT
from spvguard.storage.snapshot import ReadError, Snapshot


def files_read(snapshot: Snapshot, source: Job) -> set[Path]:
    """The source and its headers, with links resolved. Compiles nothing."""
    with snapshot.recording() as reads, suppress(SetupError):
        Loader(snapshot, Scheduler()).trace([source])
    found = {Path(path) for what, path in reads if what == CONTENT}
    return {path for path in found if path.name != ".gitattributes" and snapshot.is_file(path)}


def source_digest(snapshot: Snapshot, source: Job) -> str:
    """A SHA-256 of a source, its macros and its headers in the project. Any clone gets the same."""
    root, own = snapshot.real(source.folder.root), snapshot.real(source.path)
    parts = {ascii(sorted(compilation.defines.items())) for compilation in source.compilations}
    for path in files_read(snapshot, source):
        if path == own or path.is_relative_to(root):
            parts.add(file_digest(snapshot, path))
    return hashlib.sha256(ascii(sorted(parts - {"[]"})).encode()).hexdigest()


def file_digest(snapshot: Snapshot, path: Path) -> str:
    """Empty if the file cannot be read."""
    with suppress(ReadError):
        # Git may convert the line ends of text.
        data = snapshot.read(path, LARGEST_FILE).replace(b"\r\n", b"\n")
        return hashlib.sha256(data).hexdigest()
    return ""
