"""What the hook is to judge: a commit that is being made, a push, or files of the working tree."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.storage.dependencies import ABSENT, CONTENT, FOUND, LINK, LISTING, Changes, Read
from spvguard.storage.git import Repository
from spvguard.storage.git_tree import GitTree
from spvguard.storage.snapshot import FOLDER, Snapshot
from spvguard.storage.tracked_files import TrackedFiles
from spvguard.storage.working_tree import WorkingTree, kind_on_disk
from spvguard.workflows.hook import hook_caller


class Commit(NamedTuple):
    repository: Repository
    #: The files after the change.
    snapshot: GitTree | TrackedFiles
    #: The id of the tree before it.
    before: str
    #: Git's status letter for each changed file that the hook is to heed.
    changed: Mapping[Path, str]
    #: The files that the caller has named.
    named: Collection[Path] = ()
    #: For a merge with conflicts, all changes against our side and against theirs.
    sides: Sequence[Mapping[Path, str]] = ()

    def changes(self) -> Changes:
        return Changes(
            read
            for path, status in self.changed.items()
            for read in _outdated_reads(self.snapshot, path, status)
        )


@contextmanager
def under_review(repository: Repository, names: Sequence[str]) -> Iterator[Commit]:
    """`names` are those that pre-commit passes. The environment tells the rest."""
    named = _named_files(repository, names)
    is_selection = bool(names) or hook_caller.passes_names()
    if hook_caller.pushed_range() or hook_caller.pushed_branch():
        before, after = _pushed_trees(repository)
    else:
        before = repository.tree("HEAD") or repository.empty_tree()
        if is_selection and not hook_caller.is_committing():
            staged = repository.difference(before)
            if not _is_plain_run(repository, staged, named):
                files = TrackedFiles(repository, named, MODULE_SUFFIXES)
                yield Commit(repository, files, before, _heeded(staged, named), named)
                return
        after = repository.staged_tree()
    with GitTree(repository, after) as snapshot:
        commit = Commit(repository, snapshot, before, repository.difference(before, after))
        yield (
            _narrowed(commit, after, set(map(snapshot.spelled, named))) if is_selection else commit
        )


def _named_files(repository: Repository, names: Sequence[str]) -> set[Path]:
    """A folder stands for the tracked files in it."""
    disk = WorkingTree()
    named = {disk.real(path.parent) / path.name for path in map(paths.absolute, names)}
    if folders := {path for path in named if kind_on_disk(str(path)) == FOLDER}:
        tracked = _nameable(repository.tracked_files())
        named.update(path for path in tracked if not folders.isdisjoint(path.parents))
    return named


def _pushed_trees(repository: Repository) -> tuple[str, str]:
    if span := hook_caller.pushed_range():
        base = repository.merge_base(*span) or span[0]
        return _tree(repository, base), _tree(repository, span[1])
    # The remote has none of the branch's commits, so pre-commit gives no range.
    return repository.empty_tree(), _tree(repository, hook_caller.pushed_branch() or "HEAD")


def _tree(repository: Repository, revision: str) -> str:
    tree = repository.tree(revision)
    if tree is None:
        raise SetupError(f"git knows no revision '{revision}'; fetch it first")
    return tree


def _is_plain_run(repository: Repository, staged: Collection[Path], named: set[Path]) -> bool:
    """`pre-commit run` without options names the staged files, and sets other changes aside."""
    return (
        hook_caller.is_pre_commit()
        and named == _nameable(staged)
        and not hook_caller.has_asked_for_working_tree()
        and not repository.has_unstaged_changes()
    )


def _narrowed(commit: Commit, tree: str, named: set[Path]) -> Commit:
    """Without the files that the caller has left out on purpose."""
    repository, changed = commit.repository, commit.changed
    if hook_caller.pushed_range():
        return commit._replace(changed=_heeded(changed, named), named=named)
    if hook_caller.pushed_branch():
        # The names are those that are tracked now, which may be those of another branch.
        left_out = _nameable(repository.tracked_files() - named)
        return commit._replace(changed={p: s for p, s in changed.items() if p not in left_out})
    theirs = repository.tree("MERGE_HEAD")
    sides = (changed, repository.difference(theirs, tree)) if theirs else ()
    return commit._replace(changed=_heeded(changed, named), named=named, sides=sides)


def _heeded(changed: Mapping[Path, str], named: set[Path]) -> dict[Path, str]:
    """The named files, and the changes that the caller had no way to name."""
    left_out = _nameable(changed.keys() - named)
    heeded = {p: status for p, status in changed.items() if status == "D" or p not in left_out}
    return dict.fromkeys(named, "M") | heeded


def _nameable(changed: Iterable[Path]) -> set[Path]:
    """pre-commit names only files that are on disk. prek may run in one folder of a workspace."""
    here = paths.absolute(paths.real("."))
    below = (path for path in changed if path.is_relative_to(here))
    return {path for path in below if os.path.isfile(path) or os.path.islink(path)}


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
