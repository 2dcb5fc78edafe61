"""The sides of `spvguard diff`: files on disk, a git revision, or a saved inspection."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from spvguard.config.project import Project
from spvguard.runs.discovery import discover
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.storage.git import GitError, Repository
from spvguard.storage.git_tree import SUBMODULE_MODE, GitTree
from spvguard.workflows.review.inspection import PendingRecord, load_records
from spvguard.workflows.review.inspection_format import SavedInspection


class DiffSide(ABC):
    """OLD or NEW. All paths here are absolute."""

    def __init__(self, name: str, scope: Sequence[Path]) -> None:
        #: As the user wrote it.
        self.name = name
        #: The files and folders that it stands for. Empty if the other side decides that.
        self.scope = scope

    @abstractmethod
    def holds(self, path: Path) -> bool:
        """Whether it has a file or folder there."""

    @abstractmethod
    def files(self, scope: Sequence[Path]) -> list[Path]:
        """The side's files with modules, within the files and folders of `scope`."""

    @abstractmethod
    def load(
        self, files: Iterable[Path], scheduler: Scheduler
    ) -> Iterator[tuple[Path, PendingRecord]]: ...


class ProjectSide(DiffSide):
    """Files as they are on disk."""

    def __init__(self, name: str, scope: Sequence[Path], project: Project) -> None:
        super().__init__(name, scope)
        self.project = project

    def holds(self, path: Path) -> bool:
        return self.project.snapshot.exists(path)

    def files(self, scope: Sequence[Path]) -> list[Path]:
        found = []
        for path in filter(self.holds, scope):
            if self.project.snapshot.is_folder(path):
                jobs = discover(self.project, [str(path)], allow_empty=True)
                found += [job.path for job in jobs]
            else:
                found.append(path)
        return list(dict.fromkeys(found))

    def load(
        self, files: Iterable[Path], scheduler: Scheduler
    ) -> Iterator[tuple[Path, PendingRecord]]:
        jobs = [self.project.job(paths.display(path), path) for path in files]
        return ((job.path, pending) for job, pending in load_records(self.project, jobs, scheduler))

    def load_as(
        self, other: ProjectSide, files: Iterable[Path], scheduler: Scheduler
    ) -> Iterator[tuple[Path, PendingRecord]]:
        """As `load`, but under the configs of the other side."""
        jobs = [other.project.job(paths.display(path), path) for path in files]
        records = load_records(other.project, jobs, scheduler, self.project.snapshot)
        return ((job.path, pending) for job, pending in records)


class RevisionSide(ProjectSide):
    def __init__(self, name: str, project: Project, tree: GitTree, repository: Repository) -> None:
        super().__init__(name, (), project)
        self.tree = tree
        self._repository = repository
        self._committed = _with_folders(tree.files(), repository.top)
        self._left_out: Collection[Path] = ()

    def enter_submodules(self, left_out: Collection[Path]) -> None:
        self._left_out = left_out
        for top in self.tree.submodules():
            if top not in left_out:
                self.tree.list_submodule(top)
                files = self.tree.files_of_submodule(top) or ()
                self._committed |= _with_folders(files, self._repository.top)

    def holds(self, path: Path) -> bool:
        # The snapshot would answer from the disk for a build product.
        return self._real(path) in self._committed

    def could_hold(self, path: Path) -> bool:
        """False for what git ignores, and for what lies outside the repository."""
        return self.holds(path) or self._real(path) in self._committable

    @cached_property
    def _committable(self) -> set[Path]:
        files: list[Path] = []
        repositories = [self._repository]
        for repository in repositories:
            listed = repository.records(
                "ls-files", "-z", "--cached", "--others", "--exclude-standard"
            )
            files += [repository.top / name for name in listed]
            for entry in repository.records("ls-files", "-z", "--stage"):
                if entry.startswith(SUBMODULE_MODE):
                    top = repository.top / entry.partition("\t")[2]
                    # Without .git there, git would answer for the superproject.
                    if top not in self._left_out and os.path.lexists(top / ".git"):
                        with suppress(GitError):
                            if (nested := Repository(top)).top == top:
                                repositories.append(nested)
        return _with_folders(files, self._repository.top)

    def _real(self, path: Path) -> Path:
        snapshot = self.project.snapshot
        if snapshot.is_folder(path):
            return snapshot.real(path)
        return snapshot.real(path.parent) / path.name


def enter_submodules(*sides: DiffSide) -> list[Path]:
    """Lets the revisions hold the files of their submodules. Gives those that cannot be read.

    These are left out of every side, or all their modules would count as added or deleted.
    """
    revisions = [side for side in sides if isinstance(side, RevisionSide)]
    unreadable = {
        top
        for side in revisions
        for top in side.tree.submodules()
        if side.tree.files_of_submodule(top) is None
    }
    for side in revisions:
        side.enter_submodules(unreadable)
    return sorted(unreadable)


class SavedSide(DiffSide):
    def __init__(self, name: str, saved: SavedInspection, root: Path) -> None:
        """`root` is the top of the project."""

        def absolute(path: str) -> Path:
            return paths.absolute(os.path.normpath(root / saved.folder / path))

        super().__init__(name, [absolute(path) for path in saved.paths])
        self._records = [(absolute(module.path), PendingRecord(module)) for module in saved.modules]
        self._held = _with_folders((path for path, _ in self._records), Path(root.anchor))

    def holds(self, path: Path) -> bool:
        return path in self._held

    def files(self, scope: Sequence[Path]) -> list[Path]:
        wanted = set(scope)
        found = dict.fromkeys(path for path, _ in self._records)
        return [path for path in found if not wanted.isdisjoint([path, *path.parents])]

    def load(
        self, files: Iterable[Path], scheduler: Scheduler
    ) -> Iterator[tuple[Path, PendingRecord]]:
        wanted = set(files)
        return ((path, record) for path, record in self._records if path in wanted)


def _with_folders(files: Iterable[Path], top: Path) -> set[Path]:
    found = {top}
    for path in files:
        while path not in found:
            found.add(path)
            path = path.parent
    return found
