"""Turns lines and columns into the editor's URIs and ranges."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from spvguard.analysis.positions.declarations import without_comments
from spvguard.analysis.positions.numbering import written_line
from spvguard.inputs.kind import LARGEST_QUOTED_SOURCE
from spvguard.inputs.sources.directives import text_of
from spvguard.model.diagnostic import SourcePosition
from spvguard.model.errors import SetupError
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

    def line_of(self, path: Path, source: SourcePosition) -> int:
        """A compiler's numbers follow `#line`, and an editor's do not."""
        return written_line("\n".join(self.lines(path)), source.line, source.column)

    def newline(self, path: Path) -> str:
        with suppress(SetupError):
            return "\r\n" if b"\r\n" in self.snapshot.read(path, LARGEST_QUOTED_SOURCE) else "\n"
        return "\n"

    def range(
        self, path: Path, line: int, column: int | None = None, end: int | None = None
    ) -> types.Range:
        """The column and the end default to those of the line's code."""
        lines = self.lines(path)
        index = min(line, len(lines)) - 1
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
