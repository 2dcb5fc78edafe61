"""Keeps keystrokes from filling the cache, where they would push out the results of saved files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from spvguard.runs.work.cache import Cache


class DraftCache(Cache):
    """What is stored while the user types is a draft, and is deleted once it is no longer used."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._is_typing = False
        self._edits = 0
        #: For each draft, the number of the last edit that used it.
        self._drafts: dict[str, int] = {}

    def note_edit(self, is_typing: bool) -> None:
        """Opening, saving and closing a file are not typing."""
        self._is_typing = is_typing
        self._edits += is_typing

    def get(self, key: str) -> Any:
        if key in self._drafts:
            self._drafts[key] = self._edits
        return super().get(key)

    def put(self, key: str, result: object) -> None:
        if self._is_typing:
            self._drafts[key] = self._edits
        super().put(key, result)

    def delete_drafts(self, kept_edits: int) -> None:
        """Keeps those that one of the last edits has used."""
        for key, edit in list(self._drafts.items()):
            if edit <= self._edits - kept_edits:
                self.delete(key)
                del self._drafts[key]
