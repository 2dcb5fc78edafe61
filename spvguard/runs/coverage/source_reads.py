"""The files that go into the compilations of a source."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spvguard.config.project import Job
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.errors import SetupError
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage.dependencies import CONTENT
from spvguard.storage.snapshot import ReadError, Snapshot


def headers_of(snapshot: Snapshot, sources: Sequence[Job]) -> set[Path]:
    """The other files that these sources read, with links resolved. Compiles nothing."""
    loader, found = Loader(snapshot, Scheduler()), set()
    snapshot.prefetch(source.path for source in sources)
    for source in sources:
        with snapshot.recording() as reads, suppress(SetupError):
            loader.trace([source])
        own = str(snapshot.real(source.path))
        found |= {path for what, path in reads if what == CONTENT and path != own}
    files = filter(snapshot.is_file, map(Path, found))
    return {path for path in files if path.name != ".gitattributes"}


def source_digest(snapshot: Snapshot, source: Job) -> str:
    """A SHA-256 of a source, its macros and its headers in the project. Any clone gets the same."""
    root = snapshot.real(source.folder.root)
    headers = [path for path in headers_of(snapshot, [source]) if path.is_relative_to(root)]
    parts = {ascii(sorted(compilation.defines.items())) for compilation in source.compilations}
    parts.update(file_digest(snapshot, path) for path in (source.path, *headers))
    return hashlib.sha256(ascii(sorted(parts - {"[]"})).encode()).hexdigest()


def file_digest(snapshot: Snapshot, path: Path) -> str:
    """Empty if the file cannot be read."""
    with suppress(ReadError):
        # Git may convert the line ends of text.
        data = snapshot.read(path, LARGEST_FILE).replace(b"\r\n", b"\n")
        return hashlib.sha256(data).hexdigest()
    return ""
