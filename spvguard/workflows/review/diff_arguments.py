"""Parses the arguments of `spvguard diff` into its two sides."""

from __future__ import annotations

import re
import sys
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Final

from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.errors import SetupError, naming
from spvguard.runs.discovery import STANDARD_INPUT
from spvguard.storage import paths
from spvguard.storage.git import GitError, Repository
from spvguard.storage.git_tree import GitTree
from spvguard.storage.snapshot import ReadError
from spvguard.workflows.review import inspection_format
from spvguard.workflows.review.diff_sides import DiffSide, ProjectSide, RevisionSide, SavedSide

_JSON_OBJECT: Final = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
_RANGE: Final = re.compile(r"([^:]*?)(\.\.\.?)([^:]*)")


class SideOpener(ExitStack):
    """Use it in a `with` block. Leaving that removes the files checked out for revisions."""

    def __init__(self, overrides: Overrides) -> None:
        super().__init__()
        self._on_disk = Project(overrides)

    def open(self, old: str, new: str | None) -> tuple[DiffSide, DiffSide]:
        """Raises SetupError."""
        if "" in (old, new):
            raise SetupError("a side is empty; the working directory is written '.'")
        if old == new == STANDARD_INPUT:
            raise SetupError("only one side can be standard input")
        if new is None:
            return self._range(old) or self._with_working_tree(old)
        first = self._known_side(old)
        if isinstance(first, RevisionSide) and first.holds(paths.absolute(new)):
            # If it is not on disk, it was deleted.
            return first, self._side(new) or ProjectSide(new, [paths.absolute(new)], self._on_disk)
        return first, self._known_side(new)

    def _with_working_tree(self, text: str) -> tuple[DiffSide, DiffSide]:
        old = self._known_side(text)
        head = self._revision("HEAD") if type(old) is ProjectSide else None
        if head and head.holds(old.scope[0]):
            raise SetupError(
                f"{text} is part of the working tree; to compare it with the last commit, run "
                f"`spvguard diff HEAD {text}`"
            )
        return old, ProjectSide("the working tree", (), self._on_disk)

    def _known_side(self, text: str) -> DiffSide:
        if side := self._side(text):
            return side
        absent = f"{text}: there is no such file or folder"
        if isinstance(self._repository, GitError):
            raise SetupError(f"{absent}; if it is a revision, {self._repository}")
        raise SetupError(f"{absent}, and git knows no such revision")

    def _side(self, text: str) -> DiffSide | None:
        path, snapshot = paths.absolute(text), self._on_disk.snapshot
        if text == STANDARD_INPUT:
            snapshot.lay_over(path, sys.stdin.buffer.read(LARGEST_FILE + 1))
        if not snapshot.exists(path):
            return self._revision(text) or self._path_in_revision(text)
        if self._tree(text):
            raise SetupError(
                f"'{text}' is both a path and a git revision; write './{text}' or '{text}^0'"
            )
        return self._saved_or(ProjectSide(text, [path], self._on_disk))

    def _saved_or(self, side: ProjectSide) -> DiffSide:
        """The saved inspection in the side's file if that is JSON, and otherwise the side."""
        [path], snapshot = side.scope, side.project.snapshot
        if not snapshot.is_file(path):
            return side
        with naming(side.name):
            is_json = path.suffix.lower() == ".json"
            with suppress(ReadError):
                is_json = is_json or bool(_JSON_OBJECT.match(snapshot.read(path, LARGEST_FILE)))
            if not is_json:
                return side
            saved = inspection_format.parse(snapshot.read_text(path, LARGEST_FILE))
        return SavedSide(side.name, saved, self._on_disk.folder(paths.absolute(".")).root)

    def _revision(self, text: str) -> RevisionSide | None:
        repository, tree = self._repository, self._tree(text)
        if tree is None or isinstance(repository, GitError):
            return None
        overrides = self._on_disk.overrides
        snapshot = self.enter_context(GitTree(repository, tree))
        if overrides.config and not snapshot.exists(overrides.config):
            with naming(paths.display(overrides.config)):
                config = self._on_disk.snapshot.read(overrides.config, LARGEST_FILE)
            snapshot.lay_over(overrides.config, config)
        return RevisionSide(text, Project(overrides, snapshot), snapshot, repository)

    def _path_in_revision(self, text: str) -> DiffSide | None:
        """`main:shaders`. As in git, the path starts at the top unless it starts with a dot."""
        revision, colon, name = text.partition(":")
        side = self._revision(revision) if colon else None
        if side is None or isinstance(self._repository, GitError):
            return None
        start = paths.absolute(".") if name.startswith(("./", "../")) else self._repository.top
        side.name, side.scope = text, [paths.absolute(start / name)]
        if not side.holds(side.scope[0]):
            raise SetupError(f"{text}: {revision} has no such file or folder")
        return self._saved_or(side)

    def _range(self, text: str) -> tuple[DiffSide, DiffSide] | None:
        """`A..B` and `A...B`, as `git diff` takes them."""
        found = _RANGE.fullmatch(text)
        if not found or self._on_disk.snapshot.exists(paths.absolute(text)):
            return None
        start, end = found[1] or "HEAD", found[3] or "HEAD"
        if found[2] == "..." and self._tree(start) and self._tree(end):
            start = self._merge_base(start, end)
        old, new = self._revision(start), self._revision(end)
        return (old, new) if old and new else None

    def _merge_base(self, first: str, second: str) -> str:
        if base := Repository().merge_base(first, second):
            return base
        raise SetupError(f"{first} and {second} have no merge base; is this a shallow clone?")

    def _tree(self, revision: str) -> str | None:
        repository = self._repository
        return None if isinstance(repository, GitError) else repository.tree(revision)

    @cached_property
    def _repository(self) -> Repository | GitError:
        """The repository, or the error that says why there is none."""
        try:
            return Repository()
        except GitError as problem:
            return problem
