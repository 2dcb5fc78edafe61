"""A user's editor, on pytest-lsp's client."""

import asyncio
import os
import re
from pathlib import Path

import pytest_lsp
from lsprotocol import types

from tests.samples import SPVGUARD

PATIENCE_SECONDS = 60
NEWLINE = r"\r\n?|\n"


class Editor:
    def __init__(self, client):
        self.client = client
        self.texts = {}
        self._version = 0

    @classmethod
    async def start(
        cls, kind="visual-studio-code", encoding="utf-16", env=None, program=SPVGUARD, folder=None
    ):
        config = pytest_lsp.ClientServerConfig([*program, "server"], server_env=env or os.environ)
        client = await config.start()
        capabilities = pytest_lsp.client_capabilities(kind)
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        root = Path.cwd().as_uri()
        folders = folder and [types.WorkspaceFolder(folder.as_uri(), folder.name)]
        await client.initialize_session(
            types.InitializeParams(capabilities, root_uri=root, workspace_folders=folders)
        )
        return cls(client)

    async def stop(self):
        await self.client.shutdown_session()
        await self.client.stop()

    def uri(self, name):
        return Path(name).absolute().as_uri()

    def _id(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def type(self, name, text=None):
        """Opens the file if need be, and replaces its unsaved text."""
        text = Path(name).read_bytes().decode("utf-8-sig") if text is None else text
        self._version += 1
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(self.uri(name), "", self._version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self._id(name)))

    async def until(self, condition):
        for _ in range(PATIENCE_SECONDS * 100):
            if condition():
                return
            await asyncio.sleep(0.01)
        raise AssertionError(f"waited in vain: {self.client.diagnostics} {self.messages}")

    async def shows(self, name, *codes):
        """Waits until the file has diagnostics with just these codes, or their ends."""

        def fits():
            found = self.client.diagnostics.get(self.uri(name))
            names = sorted(str(diagnostic.code)[-5:] for diagnostic in found or ())
            return found is not None and names == sorted(str(code)[-5:] for code in codes)

        await self.settle()
        await self.until(fits)
        return self.client.diagnostics[self.uri(name)]

    async def settle(self):
        """A hover is answered only after the diagnostics of what has been typed were sent."""
        nowhere = types.HoverParams(self._id("no-such-file"), types.Position(0, 0))
        await asyncio.wait_for(self.client.text_document_hover_async(nowhere), PATIENCE_SECONDS)

    async def diagnostics(self, name):
        await self.settle()
        return self.client.diagnostics[self.uri(name)]

    @property
    def messages(self):
        return [message.message for message in self.client.messages]

    def _position(self, name, before):
        """Where `before` ends, less one character."""
        text = self.texts[name]
        lines = re.split(NEWLINE, text[: text.index(before) + len(before) - 1])
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    async def hover(self, name, before):
        params = types.HoverParams(self._id(name), self._position(name, before))
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents.value

    async def actions(self, name, before):
        cursor = self._position(name, before)
        context = types.CodeActionContext([])
        params = types.CodeActionParams(self._id(name), types.Range(cursor, cursor), context)
        return {a.title: a for a in await self.client.text_document_code_action_async(params)}

    def apply(self, action, name):
        [edit] = action.edit.changes[self.uri(name)]
        text = self.texts.get(name) or Path(name).read_bytes().decode()
        starts = [0, *(newline.end() for newline in re.finditer(NEWLINE, text))]
        start, end = (
            starts[place.line] + place.character for place in (edit.range.start, edit.range.end)
        )
        self.type(name, text[:start] + edit.new_text + text[end:])
