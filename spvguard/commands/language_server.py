"""Speaks the Language Server Protocol for `spvguard server`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from spvguard.config.overrides import Overrides
from spvguard.report.editor.session import EditorSession
from spvguard.report.editor.uris import file_name
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.version import __version__
from spvguard.workflows.server.open_files import OpenFiles
from spvguard.workflows.server.worker import Document, EditorWorker


class ShaderServer:
    def __init__(self, overrides: Overrides, scheduler: Scheduler) -> None:
        self._overrides = overrides
        self._scheduler = scheduler
        # pygls applies partial changes by Python's line breaks, which include form feeds.
        self._server = LanguageServer(
            "spvguard", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full
        )
        self._worker: EditorWorker | None = None
        self._last_complaint = ""
        self._was_shut_down = False
        fixes = types.CodeActionOptions([types.CodeActionKind.QuickFix])
        for method, handler, options in (
            (types.INITIALIZE, self._initialize, None),
            (types.SHUTDOWN, self._shut_down, None),
            (types.TEXT_DOCUMENT_DID_OPEN, self._change, None),
            (types.TEXT_DOCUMENT_DID_CHANGE, self._change, None),
            (types.TEXT_DOCUMENT_DID_SAVE, self._save, None),
            (types.TEXT_DOCUMENT_DID_CLOSE, self._close, None),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._look, None),
            (types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._take_folders, None),
            (types.TEXT_DOCUMENT_HOVER, self._hover, None),
            (types.TEXT_DOCUMENT_CODE_ACTION, self._actions, fixes),
        ):
            # pygls sets attributes on a handler, which a bound method does not allow.
            self._server.feature(method, options)(partial(handler))

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> int:
        """The protocol wants the exit code 1 if the editor leaves without `shutdown`."""
        try:
            self._server.start_io(requests, replies)
        finally:
            if self._worker:
                self._worker.stop()
        return int(not self._was_shut_down)

    def _initialize(self, _: types.InitializeParams) -> None:
        self._loop = asyncio.get_running_loop()
        with paths.based_at(next(iter(self._folders()), paths.base())):
            files = OpenFiles(self._overrides, self._scheduler)
            self._worker = EditorWorker(files, self._show, self._complain)
        codec = self._server.workspace.position_codec
        self._session = EditorSession(files, self._worker.documents, codec)
        self._take_folders(None)

    def _shut_down(self, _: None) -> None:
        self._was_shut_down = True
        if self._worker:
            self._worker.stop()

    def _folders(self) -> list[Path]:
        workspace = self._server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        return [paths.absolute(name) for name in map(file_name, uris) if name]

    def _take_folders(self, _: object) -> None:
        if self._worker:
            self._worker.files.folders = self._folders()

    def _change(self, params: Any) -> None:
        """Text that has no file, such as a new buffer or an old revision, has no project either."""
        uri = params.text_document.uri
        if self._worker and (name := file_name(uri)):
            document = self._server.workspace.get_text_document(uri)
            self._worker.edit(name, Document(uri, document.version or 0, document.source))
        self._drop_finished_futures()

    def _drop_finished_futures(self) -> None:
        """pygls keeps one for each notification, with all of its text, for as long as it runs."""
        futures = getattr(self._server.protocol, "_request_futures", {})
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._change(params)
        self._look(None)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if self._worker and (name := file_name(params.text_document.uri)):
            self._worker.edit(name, None)

    def _look(self, _: object) -> None:
        if self._worker:
            self._worker.look_now()

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        if not (self._worker and (name := file_name(params.text_document.uri))):
            return None
        question = partial(self._session.hover, name, params.position)
        return await asyncio.wrap_future(self._worker.ask(question))

    async def _actions(self, params: types.CodeActionParams) -> Sequence[types.CodeAction]:
        if not (self._worker and (name := file_name(params.text_document.uri))):
            return []
        question = partial(self._session.actions, name, params.range)
        return await asyncio.wrap_future(self._worker.ask(question))

    def _show(self) -> None:
        for message in self._session.new_messages():
            self._tell(message)
        for diagnostics in self._session.new_diagnostics():
            self._send(self._server.text_document_publish_diagnostics, diagnostics)

    def _complain(self, problem: Exception) -> None:
        complaint = f"internal error, please report it: {problem!r}"
        if complaint != self._last_complaint:
            self._last_complaint = complaint
            self._tell(complaint)

    def _tell(self, problem: str) -> None:
        message = types.ShowMessageParams(types.MessageType.Error, f"spvguard: {problem}")
        self._send(self._server.window_show_message, message)

    def _send(self, notify: Callable[[Any], None], params: object) -> None:
        with suppress(RuntimeError):  # The editor has left, and the loop is closed.
            self._loop.call_soon_threadsafe(notify, params)
