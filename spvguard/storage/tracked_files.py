"""The working tree, without the files that git does not know."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from spvguard.storage import evidence
from spvguard.storage.dependencies import ABSENT
from spvguard.storage.git import GitError, Repository
from spvguard.storage.git_tree import LINK_MODE, NOT_ADDED, SUBMODULE_MODE
from spvguard.storage.working_tree import WorkingTree


class TrackedFiles(WorkingTree):
    """Its folders list only the tracked files and the `named` ones."""

    is_on_disk = True

    def __init__(self, repository: Repository, named: Iterable[Path], hidden: tuple[str, ...]):
        """A file with a `hidden` suffix is absent if git neither tracks nor ignores it."""
        super().__init__()
        self.lists_ignored_files = False
        self._repository = repository
        self._top = repository.top
        self._named = set(named)
        self._index = repository.records("ls-files", "-z", "--stage")
        untracked = repository.records("ls-files", "-z", "--others", "--exclude-standard")
        paths = {self._top / name for name in untracked if name.lower().endswith(hidden)}
        self._hidden = set(map(str, paths - self._named))

    def tree_id(self) -> str | None:
        """Of the index. None if that has a conflict, or has changed since it was read."""
        with suppress(GitError):
            tree = self._repository.staged_tree()
            if self._repository.records("ls-files", "-z", "--stage") == self._index:
                return tree
        return None

    def give_evidence(self) -> None:
        super().give_evidence()
        if self._hidden and any(path in self._hidden for _, path in self.dependencies):
            evidence.doubt("what git knows beyond the index")

    def links(self) -> list[Path]:
        return [self._top / _name(entry) for entry in self._index if entry.startswith(LINK_MODE)]

    def submodules(self) -> list[Path]:
        entries = (entry for entry in self._index if entry.startswith(SUBMODULE_MODE))
        return [self._top / _name(entry) for entry in entries]

    def list_submodule(self, top: Path) -> None:
        """Lets a walk find the files that it tracks."""
        # Without .git there, git would answer for the superproject.
        if self.has(top, ".git"):
            names = Repository(top).records("ls-files", "-z", "--recurse-submodules")
            _add_to(self._listed, (str(top / name) for name in names))
            evidence.doubt("what git knows beyond the index")

    @cached_property
    def _listed(self) -> dict[str, set[str]]:
        listed: dict[str, set[str]] = {}
        inside = os.path.join(self._top, "")
        tracked = [inside + _name(entry).replace("/", os.sep) for entry in self._index]
        _add_to(listed, (*map(str, self._named), *tracked))
        return listed

    def _kind(self, real: str) -> str:
        return ABSENT if real in self._hidden else super()._kind(real)

    def _names(self, real: str) -> Mapping[str, bool]:
        names = super()._names(real)
        if not Path(real).is_relative_to(self._top):
            return names
        return {name: names[name] for name in self._listed.get(real, ()) if name in names}

    def _why_absent(self, real: str) -> str:
        return NOT_ADDED if real in self._hidden else super()._why_absent(real)


def _add_to(listed: dict[str, set[str]], files: Iterable[str]) -> None:
    for path in files:
        folder, name = os.path.split(path)
        while name and name not in (known := listed.setdefault(folder, set())):
            known.add(name)
            folder, name = os.path.split(folder)


def _name(entry: str) -> str:
    return entry.partition("\t")[2]
