"""What the hook is to judge: a commit that is being made, a push, or files of the working tree."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.storage.dependencies import ABSENT, CONTENT, FOUND, LINK, LISTING, Changes, Read
from spvguard.storage.git import Repository
from spvguard.storage.git_tree import GitTree, TrackedFiles
from spvguard.storage.snapshot import Snapshot
from spvguard.storage.working_tree import WorkingTree


class Commit(NamedTuple):
    repository: Repository
    #: The files after the change.
    snapshot: WorkingTree
    #: The id of the tree before it.
    before: str
    #: Git's status letter for each changed file that the hook is to heed.
    changed: Mapping[Path, str]

    def changes(self) -> Changes:
        return Changes(
            read
            for path, status in self.changed.items()
            for read in _outdated_reads(self.snapshot, path, status)
        )


@contextmanager
def under_review(repository: Repository, names: Sequence[str]) -> Iterator[Commit]:
    """`names` are those that pre-commit passes. The environment tells the rest."""
    disk = WorkingTree()
    named = {disk.real(path.parent) / path.name for path in map(paths.absolute, names)}
    trees = _trees(repository)
    if trees is None:
        before = repository.tree("HEAD") or repository.empty_tree()
        changed = dict.fromkeys(named, "M") | _heeded(repository.difference(before), named)
        yield Commit(repository, TrackedFiles(repository, named, MODULE_SUFFIXES), before, changed)
        return
    changed = repository.difference(*trees)
    with GitTree(repository, trees[1]) as snapshot:
        if names and (os.environ.get("PRE_COMMIT_FROM_REF") or not _pushed_branch()):
            named = set(map(snapshot.spelled, named))
            changed = dict.fromkeys(named, "M") | _heeded(changed, named)
        yield Commit(repository, snapshot, trees[0], changed)


def _trees(repository: Repository) -> tuple[str, str] | None:
    """Those before and after the change; None if the working tree is to be judged."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        base = repository.merge_base(start, end) or start
        return _tree(repository, base), _tree(repository, end)
    if branch := _pushed_branch():
        # The remote has none of its commits, so pre-commit gives no range.
        return repository.empty_tree(), _tree(repository, branch)
    # Git sets this for the hooks of a commit. `pre-commit run` by hand does not.
    if os.environ.get("GIT_INDEX_FILE"):
        return repository.tree("HEAD") or repository.empty_tree(), repository.staged_tree()
    return None


def _pushed_branch() -> str | None:
    return os.environ.get("PRE_COMMIT_LOCAL_BRANCH")


def _tree(repository: Repository, revision: str) -> str:
    tree = repository.tree(revision)
    if tree is None:
        raise SetupError(f"git knows no revision '{revision}'; fetch it first")
    return tree


def _heeded(changed: Mapping[Path, str], named: set[Path]) -> dict[Path, str]:
    """pre-commit names no file that is deleted or not on disk. Others it leaves out on purpose."""
    return {
        path: status
        for path, status in changed.items()
        if path in named or status == "D" or not (os.path.isfile(path) or os.path.islink(path))
    }


def _outdated_reads(snapshot: Snapshot, path: Path, status: str) -> Iterator[Read]:
    """The reads of the new snapshot that the old one may have answered differently."""
    yield from ((what, str(path)) for what in (CONTENT, LINK))
    if status == "M":
        return
    yield from ((what, str(path)) for what in (FOUND, ABSENT))
    for folder in path.parents:
        yield LISTING, str(folder)
        if snapshot.is_folder(folder):
            return
        yield ABSENT, str(folder)
