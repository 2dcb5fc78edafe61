"""Answers that hold until a file that was read for them changes."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Generic, TypeVar

from spvguard.storage.dependencies import Changes, Dependencies
from spvguard.storage.snapshot import Snapshot

_Answer = TypeVar("_Answer")


class KeptAnswers(Generic[_Answer]):
    """Unlike with `Remembered`, such a change does not make the whole project start over."""

    def __init__(self, snapshot: Snapshot, find: Callable[[Path], _Answer]) -> None:
        self._snapshot = snapshot
        self._find = find
        self._known: dict[Path, tuple[_Answer, Dependencies]] = {}

    def __call__(self, path: Path) -> _Answer:
        if path not in self._known:
            with self._snapshot.recording() as dependencies:
                self._known[path] = self._find(path), dependencies
        return self._known[path][0]

    def values(self) -> list[_Answer]:
        return [answer for answer, _ in self._known.values()]

    def forget(self, changes: Changes) -> None:
        self.keep_only(
            {path for path, known in self._known.items() if not changes.affect(known[1])}
        )

    def keep_only(self, paths: Collection[Path]) -> None:
        self._known = {path: known for path, known in self._known.items() if path in paths}
