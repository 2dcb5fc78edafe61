"""What the editor has been shown, and the answers to its questions. For the worker's thread."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from spvguard.report.editor import findings, hovers
from spvguard.report.editor.actions import actions_for
from spvguard.report.editor.findings import PlacedFinding
from spvguard.report.editor.places import EditorPlaces, overlap
from spvguard.storage import paths
from spvguard.workflows.server.open_files import OpenFiles
from spvguard.workflows.server.reflection import reflect
from spvguard.workflows.server.worker import Document


class EditorSession:
    def __init__(
        self, files: OpenFiles, documents: Mapping[Path, Document], codec: PositionCodec
    ) -> None:
        self._files = files
        self._documents = documents
        self._codec = codec
        self._findings: list[PlacedFinding] = []
        self._published: dict[str, types.PublishDiagnosticsParams] = {}
        #: The problems that have been told, and the configs that are known to be broken.
        self._told: set[str | Path] = set()

    def new_diagnostics(self) -> list[types.PublishDiagnosticsParams]:
        places = self._places()
        self._findings = findings.placed(self._files.checked, places)
        shown = findings.by_uri(self._findings, self._files, places)
        versions = {document.uri: document.version for document in self._documents.values()}
        before, now = (
            self._published,
            {
                uri: types.PublishDiagnosticsParams(uri, shown.get(uri, []), versions.get(uri))
                for uri in (*shown, *versions)
            },
        )
        self._published = now
        cleared = [types.PublishDiagnosticsParams(uri, []) for uri in before if uri not in now]
        return cleared + [new for uri, new in now.items() if new != before.get(uri)]

    def new_messages(self) -> Iterator[str]:
        """One for each problem, for as long as it lasts. An open config shows its own fault."""
        places, told = self._places(), self._told
        problems, faults = self._files.problems, self._files.config_faults
        self._told = {*problems, *(fault.path for fault in faults)}
        yield from (problem for cause, problem in problems.items() if cause not in told)
        for fault in faults:
            if fault.path not in told and not places.document(fault.path):
                yield fault.message

    def hover(self, name: str, position: types.Position) -> types.Hover | None:
        path, places = paths.absolute(name), self._places()
        text, column = "\n".join(places.lines(path)), places.column(path, position)
        parts = list(hovers.layouts(reflect(self._files, path, text, position.line + 1, column)))
        here = self._findings_in(path, types.Range(position, position), places)
        parts += dict.fromkeys(map(hovers.explanation, here))
        markdown = types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(parts))
        return types.Hover(markdown) if parts else None

    def actions(self, name: str, selection: types.Range) -> list[types.CodeAction]:
        """For all findings on the selected lines, since a cursor is seldom on the very name."""
        path, places = paths.absolute(name), self._places()
        end = places.range(path, selection.end.line + 1).end
        lines = types.Range(types.Position(selection.start.line, 0), end)
        actions = {
            (action.title, repr(action.edit)): action
            for finding in self._findings_in(path, lines, places)
            for action in actions_for(finding, self._files.project, places)
        }
        return list(actions.values())

    def _findings_in(
        self, path: Path, range: types.Range, places: EditorPlaces
    ) -> list[PlacedFinding]:
        return [
            finding
            for finding in self._findings
            if overlap(finding.range, range) and places.uri(finding.path) == places.uri(path)
        ]

    def _places(self) -> EditorPlaces:
        return EditorPlaces(self._files.snapshot, self._documents, self._codec)
