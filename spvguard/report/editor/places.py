"""Turns lines and columns into the editor's URIs and ranges."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from spvguard.analysis.positions.declarations import without_comments
from spvguard.analysis.positions.numbering import written_lines
from spvguard.config.project import Job
from spvguard.inputs.kind import LARGEST_QUOTED_SOURCE
from spvguard.inputs.sources.directives import is_path, text_of
from spvguard.model.diagnostic import SourcePosition
from spvguard.model.errors import SetupError
from spvguard.report.editor.uris import is_on_another_share
from spvguard.runs.coverage.source_reads import headers_of
from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot
from spvguard.workflows.server.worker import Document


class EditorPlaces:
    """For one state of the files. Lines and columns count characters from 1."""

    def __init__(
        self, snapshot: Snapshot, documents: Mapping[Path, Document], codec: PositionCodec
    ) -> None:
        self.snapshot = snapshot
        self._open = {snapshot.real(path): document for path, document in documents.items()}
        self._codec = codec
        self._lines: dict[Path, list[str]] = {}

    def document(self, path: Path) -> Document | None:
        """A file can be open under another name, through a link."""
        return self._open.get(self.snapshot.real(path))

    def uri(self, path: Path) -> str:
        document = self.document(path)
        return document.uri if document else path.as_uri()

    def lines(self, path: Path) -> list[str]:
        if path not in self._lines:
            self._lines[path] = [""]
            with suppress(SetupError):
                data = self.snapshot.read(path, LARGEST_QUOTED_SOURCE)
                self._lines[path] = text_of(data).split("\n")
        return self._lines[path]

    def written_at(self, job: Job, source: SourcePosition, quote: str) -> tuple[Path, int] | None:
        """A compiler's file and line follow `#line`, and an editor's do not.

        Of several lines that may have the number, it is the one that starts with `quote`.
        """
        named = self._file(job, source.path)
        found = self.numbered(job.path, source.line, source.path)
        if named:
            found += self.numbered(named, source.line) or [(named, source.line)]
        elif not found:
            for header in sorted(headers_of(self.snapshot, [job])):
                found += self.numbered(header, source.line, source.path)
        start = quote.removesuffix("...")
        quoted = [(path, n) for path, n in found if self._line(path, n).startswith(start)]
        return next(iter(quoted + found), None)

    def _file(self, job: Job, name: str) -> Path | None:
        """A name that `#line` or a binary gives may be anything."""
        if not is_path(name) or is_on_another_share(name, job.path):
            return None
        path = paths.absolute(name)
        return path if self.snapshot.is_file(path) else None

    def numbered(self, path: Path, number: int, name: str = "") -> list[tuple[Path, int]]:
        """The lines that a compiler may give this number, in the file that `#line` names so."""
        return [(path, n) for n in written_lines("\n".join(self.lines(path)), number, name)]

    def _line(self, path: Path, number: int) -> str:
        return "".join(self.lines(path)[number - 1 : number])

    def newline(self, path: Path) -> str:
        with suppress(SetupError):
            data = self.snapshot.read(path, LARGEST_QUOTED_SOURCE)
            # Without the zeros, UTF-16 has the same line ends.
            if found := re.search(rb"\r?\n|\r", data.replace(b"\0", b"")):
                return found[0].decode()
        return "\n"

    def range(
        self, path: Path, line: int, column: int | None = None, end: int | None = None
    ) -> types.Range:
        """The column and the end default to those of the line's code."""
        lines = self.lines(path)
        index = min(max(line, 1), len(lines)) - 1
        text = lines[index]
        start = column - 1 if column else len(text) - len(text.lstrip())
        if end is None:
            code = text if '"' in text else without_comments(text)
            end = len(code.rstrip() or text) + 1
        first, last = (self._codec.client_num_units(text[:n]) for n in (start, max(start, end - 1)))
        return types.Range(types.Position(index, first), types.Position(index, last))

    def column(self, path: Path, position: types.Position) -> int:
        # The codec may change the position that it is given.
        copy = types.Position(position.line, position.character)
        return self._codec.position_from_client_units(self.lines(path), copy).character + 1


def overlap(one: types.Range, other: types.Range) -> bool:
    return one.start <= other.end and other.start <= one.end
